package dataset

import (
	"cmp"
	"slices"

	"cfrlab/internal/holdout"
	"cfrlab/internal/seed"
)

// Split is a part of a set.
type Split string

// Unless a set marks its own, Validation is a tenth of the images that are not Test, or of their subjects.
// Train is the rest.
const (
	Train      Split = "train"
	Validation Split = "validation"
	Test       Split = "test"
)

// Select returns the numbers of n images of a split, or of all if n is 0 or too many.
// They are shuffled by name alone, so any n is a fair sample and contains every smaller one.
func Select(set Set, split Split, n int) []int {
	items := make([]Item, set.Len())
	for i := range items {
		items[i] = set.Item(i)
	}
	marked := set.Info().Validates
	if !marked && slices.ContainsFunc(items, func(item Item) bool { return item.Subject != "" }) {
		MarkValidationSubjects(items)
		marked = true
	}
	var chosen []int
	ranks := make([]uint64, len(items))
	for i, item := range items {
		rank, validates := drawByName(item.Name)
		if marked {
			validates = item.Validation
		}
		its := Train
		if item.Test {
			its = Test
		} else if validates {
			its = Validation
		}
		if its == split {
			chosen = append(chosen, i)
		}
		ranks[i] = rank
	}
	slices.SortFunc(chosen, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	if n > 0 && n < len(chosen) {
		chosen = chosen[:n]
	}
	return chosen
}

// MarkValidationSubjects sets the Validation of each item, as [Select] does for a set that has subjects and marks none.
// Of the items that are not Test, it marks all those of a tenth of the subjects. With one subject, it marks none.
// It leaves alone a subject that has test images too, since those are meant to test a person that the model knows.
func MarkValidationSubjects(items []Item) {
	tested := map[string]bool{}
	for _, item := range items {
		if item.Test && item.Subject != "" {
			tested[item.Subject] = true
		}
	}
	sizes := map[holdout.Group]int{}
	for _, item := range items {
		if !item.Test && !tested[item.Subject] {
			sizes[holdout.GroupOf(item.Subject, item.Name)]++
		}
	}
	chosen := holdout.Validation(sizes)
	for i, item := range items {
		items[i].Validation = !item.Test && chosen[holdout.GroupOf(item.Subject, item.Name)]
	}
}

// ValidatesByName reports whether an image that is not held out is for validation,
// in a set that marks none and has no subjects.
func ValidatesByName(name string) bool {
	_, validates := drawByName(name)
	return validates
}

// drawByName returns an image's place in the shuffle, and whether it falls in the validation tenth.
func drawByName(name string) (rank uint64, validates bool) {
	const validationOneIn = 10
	source := seed.Source(0, "select", name)
	rank = source.Uint64()
	return rank, source.Uint64()%validationOneIn == 0
}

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
	marksValidation := set.Info().Validates
	var validationGroups map[holdout.Group]bool // nil unless the validation images are chosen by subject
	if !marksValidation && split != Test && HasSubjects(set) {
		validationGroups = chooseValidationGroups(set.Len(), set.Item)
	}
	var chosen []int
	ranks := make([]uint64, set.Len())
	for i := range ranks {
		item := set.Item(i)
		rank, validates := drawByName(item.Name)
		switch {
		case marksValidation:
			validates = item.Validation
		case validationGroups != nil:
			validates = validationGroups[holdout.GroupOf(item.Subject, item.Name)]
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

// ChooseValidation reports which items are for validation, in a set that has subjects and marks none.
// They are all the images of a tenth of the subjects, leaving aside the Test images.
// If only one subject is left to train on, there are none.
func ChooseValidation(items []Item) []bool {
	groups := chooseValidationGroups(len(items), func(i int) Item { return items[i] })
	validates := make([]bool, len(items))
	for i, item := range items {
		validates[i] = !item.Test && groups[holdout.GroupOf(item.Subject, item.Name)]
	}
	return validates
}

func chooseValidationGroups(n int, itemOf func(i int) Item) map[holdout.Group]bool {
	sizes := map[holdout.Group]int{}
	for i := range n {
		if item := itemOf(i); !item.Test {
			sizes[holdout.GroupOf(item.Subject, item.Name)]++
		}
	}
	return holdout.Validation(sizes)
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

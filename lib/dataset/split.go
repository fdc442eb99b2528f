package dataset

import (
	"cmp"
	"slices"

	"cfrlab/internal/seed"
)

// Split is a part of a set.
type Split string

// Unless a set marks its own, Validation is a tenth of the images that are not Test. Train is the rest.
const (
	Train      Split = "train"
	Validation Split = "validation"
	Test       Split = "test"
)

// Select returns the numbers of n images of a split, or of all if n is 0 or too many.
// They are shuffled by name alone, so any n is a fair sample and contains every smaller one.
func Select(set Set, split Split, n int) []int {
	var chosen []int
	marksValidation := set.Info().Validates
	ranks := make([]uint64, set.Len())
	for i := range ranks {
		item := set.Item(i)
		rank, validates := drawByName(item.Name)
		if marksValidation {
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

// ValidatesByName reports whether an image that is not held out is for validation, in a set that marks none.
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

// Package split completes the division of a set into training, validation and test images, and keeps
// identical images, and the images of one subject, on one side of it. Start with [Complete] in split.go.
package split

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"cfrlab/internal/seed"
	"cfrlab/lib/dataset"
)

const (
	testOneIn = 5 // of a set that marks no test images, one in this many is held out
	minImages = 2 // to train on, and to test
)

// Complete fills in the Test and Validation of items, and returns the numbers of the items that are kept.
// digests[i] is the same for images with the same bytes. origin says where the marks that the items
// already have come from, such as `the column "split"`. It sets the Validates of info, and adds to its Notes.
//
// With no test images, the validation ones serve, or else a fifth is held out by name. Copies of an image
// go together wherever the choice is ours. Where the given marks part them, the test copies are kept
// before the validation ones, and those before the training ones: a model is never tested on what it has seen.
//
// If the items have subjects, the test and the validation images that we choose are those of whole subjects.
func Complete(items []dataset.Item, digests []string, origin string, info *dataset.Info) (kept []int, err error) {
	originals := findOriginals(digests)
	how := "The split is from " + origin + "."
	switch {
	case slices.ContainsFunc(items, func(item dataset.Item) bool { return item.Test }):
	case slices.ContainsFunc(items, func(item dataset.Item) bool { return item.Validation }):
		how += " No image is marked for testing, so the validation images serve."
		for i, item := range items {
			items[i].Test = item.Validation
			items[i].Validation = false
		}
	case hasSubjects(items):
		how = "No image is marked for testing, so a fifth of the subjects, chosen by name, is held out."
		if err := holdOutSubjects(info.Name, items); err != nil {
			return nil, err
		}
	default:
		how = "No image is marked for testing, so a fifth of them, chosen by name, is held out."
		holdOut(items, originals)
	}
	bySubject := hasSubjects(items)
	if bySubject && !slices.ContainsFunc(items, func(item dataset.Item) bool { return item.Validation }) {
		dataset.MarkValidationSubjects(items)
	}

	kept, leaked := dropLeaks(items, originals)
	info.Validates = slices.ContainsFunc(kept, func(i int) bool { return items[i].Validation })
	counts := count(items, kept)
	if min(counts[testSide], counts[trainSide]) < minImages {
		return nil, tooFew(info.Name, counts, originals)
	}
	if !info.Validates && !bySubject && validationPartsCopies(items, originals) {
		for _, i := range kept {
			items[i].Validation = !items[i].Test && dataset.ValidatesByName(items[originals[i]].Name)
		}
		info.Validates = true
		counts = count(items, kept)
	}

	info.Notes = append(info.Notes, how+" "+describe(counts, info.Validates || bySubject))
	if bySubject {
		info.Notes = append(info.Notes, describeSubjects(items, kept)...)
	}
	if len(leaked) > 0 {
		info.Notes = append(info.Notes, fmt.Sprintf("Images left out as exact copies of a test or validation image: "+
			"%d, such as %s.", len(leaked), leaked[0]))
	}
	return kept, nil
}

// findOriginals returns, for each image, the number of the first one with the same digest.
func findOriginals(digests []string) []int {
	originals := make([]int, len(digests))
	first := make(map[string]int, len(digests))
	for i, digest := range digests {
		if _, seen := first[digest]; !seen {
			first[digest] = i
		}
		originals[i] = first[digest]
	}
	return originals
}

// holdOut marks about a fifth of the images as Test, each by the name of its original.
func holdOut(items []dataset.Item, originals []int) {
	draws := map[int]uint64{} // of the originals
	heldOut := map[int]bool{}
	for i, original := range originals {
		if i != original {
			continue
		}
		draws[i] = seed.Source(0, "hold out", items[i].Name).Uint64()
		if draws[i]%testOneIn == 0 {
			heldOut[i] = true
		}
	}
	tests := 0
	for _, original := range originals {
		if heldOut[original] {
			tests++
		}
	}
	// In a small set, chance may leave a side nearly empty. The images with the lowest draws are then held out.
	if min(tests, len(items)-tests) < minImages {
		byDraw := slices.SortedFunc(maps.Keys(draws), func(a, b int) int { return cmp.Compare(draws[a], draws[b]) })
		clear(heldOut)
		for _, i := range byDraw[:min(len(byDraw), max(minImages, len(byDraw)/testOneIn))] {
			heldOut[i] = true
		}
	}
	for i, original := range originals {
		items[i].Test = heldOut[original]
	}
}

// side orders the splits by how far they are kept from training.
type side int

const (
	trainSide side = iota
	validationSide
	testSide
)

func sideOf(item dataset.Item) side {
	switch {
	case item.Test:
		return testSide
	case item.Validation:
		return validationSide
	}
	return trainSide
}

func count(items []dataset.Item, kept []int) map[side]int {
	counts := map[side]int{}
	for _, i := range kept {
		counts[sideOf(items[i])]++
	}
	return counts
}

// dropLeaks keeps the copies of each image that are on its furthest side, and describes the others.
func dropLeaks(items []dataset.Item, originals []int) (kept []int, leaked []string) {
	furthest := slices.Clone(originals) // indexed by the original
	for i, original := range originals {
		if sideOf(items[i]) > sideOf(items[furthest[original]]) {
			furthest[original] = i
		}
	}
	for i, original := range originals {
		heldOut := items[furthest[original]]
		if sideOf(items[i]) == sideOf(heldOut) {
			kept = append(kept, i)
		} else {
			leaked = append(leaked, items[i].Name+", which is the same as "+heldOut.Name)
		}
	}
	return kept, leaked
}

// validationPartsCopies reports whether a validation split chosen by name would part an image from its copy.
func validationPartsCopies(items []dataset.Item, originals []int) bool {
	for i, original := range originals {
		if i != original && !items[i].Test &&
			dataset.ValidatesByName(items[i].Name) != dataset.ValidatesByName(items[original].Name) {
			return true
		}
	}
	return false
}

func describe(counts map[side]int, validates bool) string {
	if validates {
		return fmt.Sprintf("Images: %d to train, %d to validate and %d to test.",
			counts[trainSide], counts[validationSide], counts[testSide])
	}
	return fmt.Sprintf("Images: %d to train, of which about a tenth validate, and %d to test.",
		counts[trainSide], counts[testSide])
}

func tooFew(name string, counts map[side]int, originals []int) error {
	err := fmt.Errorf("%s has %d images to train on and %d to test: each split needs at least two",
		name, counts[trainSide], counts[testSide])
	copies := 0
	for i, original := range originals {
		if i != original {
			copies++
		}
	}
	if copies > 0 {
		return fmt.Errorf("%w. %d of its %d images are exact copies of another, and copies stay on one side",
			err, copies, len(originals))
	}
	return err
}

// Keep returns the values of the items that [Complete] has kept.
func Keep[T any](values []T, kept []int) []T {
	if len(kept) == len(values) {
		return values
	}
	chosen := make([]T, len(kept))
	for k, i := range kept {
		chosen[k] = values[i]
	}
	return chosen
}

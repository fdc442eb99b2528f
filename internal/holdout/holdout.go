// Package holdout chooses whole subjects for a test or a validation split, so that no person is on both sides of it.
// It is all in holdout.go.
package holdout

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"cfrlab/internal/seed"
)

// minImages is the fewest images that a split is useful with.
const minImages = 2

// Group names the images that stay together: those of one subject, or else one image alone.
type Group struct{ Subject, Image string }

// GroupOf returns the group of an image, whose subject may be empty.
func GroupOf(subject, image string) Group {
	if subject != "" {
		return Group{Subject: subject}
	}
	return Group{Image: image}
}

// Test chooses a fifth of the groups. sizes has the number of images in each.
// Of five groups or more it chooses at least two, so that results can be compared between subjects.
func Test(sizes map[Group]int) map[Group]bool {
	const oneIn = 5
	count := share(len(sizes), oneIn)
	if len(sizes) >= oneIn {
		count = max(count, 2)
	}
	return choose("hold out subjects", sizes, count)
}

// Validation chooses a tenth of the groups. sizes has the number of images in each.
func Validation(sizes map[Group]int) map[Group]bool {
	const oneIn = 10
	return choose("validate subjects", sizes, share(len(sizes), oneIn))
}

// share is n / oneIn, rounded, and at least 1.
func share(n, oneIn int) int { return max(1, int(math.Round(float64(n)/float64(oneIn)))) }

// choose takes count groups in an order that follows from their names, and more if those have under two images.
// It passes over a group that would leave less than half of the images, so it never takes them all.
func choose(purpose string, sizes map[Group]int, count int) map[Group]bool {
	draws := make(map[Group]uint64, len(sizes))
	total := 0
	for group, size := range sizes {
		draws[group] = seed.Source(0, purpose, group.Subject, group.Image).Uint64()
		total += size
	}
	byDraw := slices.SortedFunc(maps.Keys(sizes), func(a, b Group) int { return cmp.Compare(draws[a], draws[b]) })
	chosen := map[Group]bool{}
	images := 0
	for _, group := range byDraw {
		if len(chosen) >= count && images >= minImages {
			break
		}
		if 2*(images+sizes[group]) <= total {
			chosen[group] = true
			images += sizes[group]
		}
	}
	return chosen
}

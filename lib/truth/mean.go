package truth

import (
	"context"
	"fmt"
	"slices"

	"cfrlab/internal/lists"
	"cfrlab/internal/parallel"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

const (
	// The mean image for some labels is that of the training images that have them, if there are fewestMatches.
	// It takes up to mostMatches of those. Otherwise it is the mean of the nearest neighbours.
	fewestMatches, mostMatches, neighbours = 4, 64, 16
	// mostSearched is the most training images that are searched for them.
	mostSearched = 5000
)

// MeanImages returns, for each row of normalised labels, the mean of the images at or near them that are not held
// out. A label that is NaN may have any value. It is the best that can be drawn without looking at the input.
func MeanImages(ctx context.Context, set dataset.Set, labels [][]float64) ([]*picture.Image, error) {
	for _, row := range labels {
		if info := set.Info(); len(row) != len(info.Variables) {
			return nil, fmt.Errorf("%d labels do not fit the %d variables of %s",
				len(row), len(info.Variables), info.Name)
		}
	}
	return meanImages(ctx, set, trainingImages(set, nil), labels)
}

// trainingImages lists the images that means are taken of. The validation images are among them,
// unless the sources may be validation images themselves.
func trainingImages(set dataset.Set, sources []int) []int {
	items := dataset.Select(set, dataset.Train, mostSearched)
	notHeldOut := func(i int) bool { return !set.Item(i).Test }
	if len(items) == mostSearched || slices.ContainsFunc(sources, notHeldOut) {
		return items
	}
	return append(items, dataset.Select(set, dataset.Validation, mostSearched-len(items))...)
}

func meanImages(ctx context.Context, set dataset.Set, training []int, targets [][]float64) ([]*picture.Image, error) {
	info := set.Info()
	if len(training) == 0 {
		return nil, fmt.Errorf("%s has no training images", info.Name)
	}
	labels := dataset.Labels(set, training)
	groups := groupEqual(targets)
	meanOfGroup, err := parallel.Map(ctx, len(groups), func(g int) (*picture.Image, error) {
		order, matches := byDistance(info.Variables, labels, targets[groups[g][0]])
		count := min(neighbours, len(order))
		if matches >= fewestMatches {
			count = min(matches, mostMatches)
		}
		images, err := dataset.Images(ctx, set, lists.Pick(training, order[:count]))
		if err != nil {
			return nil, err
		}
		return picture.Mean(images), nil
	})
	if err != nil {
		return nil, err
	}
	means := make([]*picture.Image, len(targets))
	for g, group := range groups {
		for _, k := range group {
			means[k] = meanOfGroup[g]
		}
	}
	return means, nil
}

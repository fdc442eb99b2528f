package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/parallel"
	"cfrlab/lib/picture"
)

const (
	// A simulator renders this many images, each at this many values of the variable.
	renderedImages, renderedValues = 100, 9
	// Any other set compares the means of the lowest and the highest quarter, of at most this many images each.
	meanImages = 256
	// visibleChange is the number of levels, of 255, by which a channel must change for its pixel to count.
	visibleChange = 16
)

// Importance is the spatial importance of each variable: the mean share of
// pixels that change visibly when it alone moves across its range, divided by
// the mean over the variables. A study's scaled score is distance × importance.
// A category has no range, so it moves between each two of its values.
func Importance(ctx context.Context, set Set) ([]float64, error) {
	train := Select(set, Train, 0)
	if len(train) < 2 {
		return nil, fmt.Errorf("%s has fewer than two training images", set.Info().Name)
	}
	shares, err := parallel.Map(ctx, len(set.Info().Variables), func(v int) (float64, error) {
		return movedShare(ctx, set, train, v)
	})
	if err != nil {
		return nil, err
	}
	if total := floats.Sum(shares); total > 0 {
		floats.Scale(float64(len(shares))/total, shares)
	}
	return shares, nil
}

// movedShare is the share of pixels that variable v changes, over the numbered images.
func movedShare(ctx context.Context, set Set, items []int, v int) (float64, error) {
	values := make([]float64, set.Len())
	for _, i := range items {
		values[i] = set.Item(i).Labels[v]
	}
	byValue := slices.Clone(items)
	slices.SortStableFunc(byValue, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	variable := set.Info().Variables[v]
	if simulator, ok := set.(Simulator); ok {
		drawn := rawValues(variable, values[byValue[0]], values[byValue[len(byValue)-1]])
		return renderedShare(simulator, items[:min(renderedImages, len(items))], v, drawn), nil
	}
	if variable.IsCategory() {
		return categoryShare(ctx, set, items, v)
	}
	quarter := (len(byValue) + 3) / 4 // rounded up
	n := min(meanImages, quarter)
	ends, err := Images(ctx, set, slices.Concat(byValue[:n], byValue[len(byValue)-n:]))
	if err != nil {
		return 0, err
	}
	return changedShare(picture.Mean(ends[:n]), picture.Mean(ends[n:])), nil
}

// categoryShare is the share of pixels that differ between the mean images of two values of category v,
// averaged over all pairs of the values that the numbered images have.
func categoryShare(ctx context.Context, set Set, items []int, v int) (float64, error) {
	byValue := make([][]int, len(set.Info().Variables[v].Words))
	for _, i := range items {
		value := int(set.Item(i).Labels[v])
		byValue[value] = append(byValue[value], i)
	}
	var means []*picture.Image
	sum, pairs := 0.0, 0
	for _, group := range byValue {
		if len(group) == 0 {
			continue
		}
		images, err := Images(ctx, set, group[:min(meanImages, len(group))])
		if err != nil {
			return 0, err
		}
		mean := picture.Mean(images)
		for _, other := range means {
			sum += changedShare(mean, other)
			pairs++
		}
		means = append(means, mean)
	}
	return sum / float64(max(1, pairs)), nil
}

// rawValues returns the labels that a variable is drawn at: even steps from low to high, or all that it can have.
func rawValues(variable Variable, low, high float64) []float64 {
	values := variable.Values()
	if values == nil {
		return floats.Span(make([]float64, renderedValues), low, high)
	}
	for k, c := range values {
		values[k] = variable.Raw(c)
	}
	return values
}

// renderedShare is the mean share of pixels that change when variable v alone is drawn at each of the raw values.
func renderedShare(set Simulator, items []int, v int, values []float64) float64 {
	sum := 0.0
	for _, i := range items {
		labels := slices.Clone(set.Item(i).Labels)
		factual := set.Render(i, labels)
		for _, value := range values {
			labels[v] = value
			sum += changedShare(factual, set.Render(i, labels))
		}
	}
	return sum / float64(len(items)*len(values))
}

// changedShare is the share of pixels that differ visibly between two images.
func changedShare(a, b *picture.Image) float64 {
	changed := 0
	for p := 0; p < len(a.Pix); p += channels {
		for c := p; c < p+channels; c++ {
			if max(a.Pix[c], b.Pix[c])-min(a.Pix[c], b.Pix[c]) > visibleChange {
				changed++
				break
			}
		}
	}
	return float64(changed) / float64(a.W*a.H)
}

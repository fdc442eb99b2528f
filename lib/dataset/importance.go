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

// Importance is the spatial importance of each variable: the mean share of
// pixels that change visibly when it alone moves across its range, divided by
// the mean over the variables. A study's scaled score is distance × importance.
func Importance(ctx context.Context, set Set) ([]float64, error) {
	train := Select(set, Train, 0)
	if len(train) < 2 {
		return nil, fmt.Errorf("%s has fewer than two training images", set.Info().Name)
	}
	shares, err := parallel.Map(ctx, len(set.Info().Variables), func(v int) (float64, error) {
		values := make([]float64, set.Len())
		for _, i := range train {
			values[i] = set.Item(i).Labels[v]
		}
		sorted := slices.SortedStableFunc(slices.Values(train), func(a, b int) int { return cmp.Compare(values[a], values[b]) })
		if simulator, ok := set.(Simulator); ok {
			return renderedShare(simulator, train[:min(100, len(train))], v, values[sorted[0]], values[sorted[len(sorted)-1]]), nil
		}
		n := min(256, (len(sorted)+3)/4)
		ends, err := Images(ctx, set, slices.Concat(sorted[:n], sorted[len(sorted)-n:]))
		if err != nil {
			return 0, err
		}
		return changedShare(picture.Mean(ends[:n]), picture.Mean(ends[n:])), nil
	})
	if err != nil {
		return nil, err
	}
	if total := floats.Sum(shares); total > 0 {
		floats.Scale(float64(len(shares))/total, shares)
	}
	return shares, nil
}

func renderedShare(set Simulator, items []int, v int, low, high float64) float64 {
	values := floats.Span(make([]float64, 9), low, high)
	sum := 0.0
	for _, i := range items {
		labels := slices.Clone(set.Item(i).Labels)
		factual := set.Render(i, labels)
		for _, labels[v] = range values {
			sum += changedShare(factual, set.Render(i, labels))
		}
	}
	return sum / float64(len(items)*len(values))
}

func changedShare(a, b *picture.Image) float64 {
	const visible = 16 // levels of 255, in any channel
	changed := 0
	for p := 0; p < len(a.Pix); p += 3 {
		for c := p; c < p+3; c++ {
			if max(a.Pix[c], b.Pix[c])-min(a.Pix[c], b.Pix[c]) > visible {
				changed++
				break
			}
		}
	}
	return float64(changed) / float64(a.W*a.H)
}

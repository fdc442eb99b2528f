package dataset

import (
	"context"
	"fmt"

	"cfrlab/internal/parallel"
	"cfrlab/lib/picture"
)

// Images reads the numbered images, and gives each its item's name.
func Images(ctx context.Context, set Set, items []int) ([]*picture.Image, error) {
	return parallel.Map(ctx, len(items), func(k int) (*picture.Image, error) {
		image, err := set.Image(items[k])
		if err != nil || image == nil {
			return nil, err
		}
		named := *image // the set may hand out the same image again
		named.Name = set.Item(items[k]).Name
		return &named, nil
	})
}

// MeanImage is the mean of up to 512 training images.
func MeanImage(ctx context.Context, set Set) (*picture.Image, error) {
	const sampleSize = 512
	items := Select(set, Train, sampleSize)
	if len(items) == 0 {
		return nil, fmt.Errorf("%s has no training images", set.Info().Name)
	}
	images, err := Images(ctx, set, items)
	if err != nil {
		return nil, err
	}
	return picture.Mean(images), nil
}

// Sample returns the first n test images, in the order of [Select].
func Sample(ctx context.Context, set Set, n int) ([]*picture.Image, error) {
	return Images(ctx, set, Select(set, Test, n))
}

// Labels returns the normalised labels of the numbered images, a row each.
func Labels(set Set, items []int) [][]float64 {
	variables := set.Info().Variables
	rows := make([][]float64, len(items))
	for k, i := range items {
		for v, raw := range set.Item(i).Labels {
			rows[k] = append(rows[k], variables[v].Normalise(raw))
		}
	}
	return rows
}

// Column returns the k-th value of each row.
func Column(rows [][]float64, k int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = row[k]
	}
	return values
}

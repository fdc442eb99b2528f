// Package features turns images into the vectors that a distance compares, and compares two sets of images.
//
// Read features.go first: it has the [Extractor] interface. choice.go opens the built-in extractors by name.
// evaluation.go is what the command cfrlab fid does.
package features

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/internal/parallel"
	"cfrlab/lib/picture"
)

// Extractor gives every image a vector of one length. Distances from different
// extractors are on different scales, and must never be compared.
type Extractor interface {
	Name() string
	// Key identifies a built-in extractor in the store: it changes whenever the features do.
	// The key of any other extractor is not relied on. See [UserDefined].
	Key() string
	// Size is the size that the extractor works at. A study gives it images at the data set's size.
	Size() (w, h int)
	// Extract returns the features of the first n images of a batch. The batch is 8-bit or
	// from 0 to 1, and may be on the device. Extract may be called concurrently.
	Extract(ctx context.Context, batch *tensors.Tensor, n int) ([][]float64, error)
}

// WeightsOf names the pretrained weights of an extractor, with their checksum. It is empty if there are none.
func WeightsOf(e Extractor) string {
	if pretrained, ok := e.(interface{ Weights() string }); ok {
		return pretrained.Weights()
	}
	return ""
}

// Of returns the features of images, a row each.
func Of(ctx context.Context, e Extractor, images []*picture.Image) ([][]float64, error) {
	return extractEach(ctx, e, len(images), func(i int) (*picture.Image, error) { return images[i], nil })
}

// imageReader returns image i of a set. It may be called concurrently.
type imageReader func(i int) (*picture.Image, error)

// extractEach returns the features of n images of any sizes. Each image is scaled as soon
// as it is read, in the way that the extractor's counterpart in Python scales it.
func extractEach(ctx context.Context, e Extractor, n int, read imageReader) ([][]float64, error) {
	switch e := e.(type) {
	case *Inception:
		return e.extractEach(ctx, n, read)
	case *backbone:
		return e.extractEach(ctx, n, read)
	}
	w, h := e.Size()
	images, err := parallel.Map(ctx, n, func(i int) (*picture.Image, error) {
		image, err := read(i)
		if err != nil {
			return nil, err
		}
		return image.Fit(w, h), nil
	})
	if err != nil {
		return nil, err
	}
	return engine.Apply(ctx, images, w, h, func(batch *tensors.Tensor, _, n int) ([][]float64, error) {
		return e.Extract(ctx, batch, n)
	})
}

// inCalls cuts n images into calls of at most perCall, runs those on all the cores, and joins their rows.
func inCalls(
	ctx context.Context, n, perCall int, call func(first, count int) ([][]float64, error),
) ([][]float64, error) {
	rows, err := parallel.Map(ctx, (n+perCall-1)/perCall, func(k int) ([][]float64, error) {
		first := k * perCall
		return call(first, min(perCall, n-first))
	})
	return slices.Concat(rows...), err
}

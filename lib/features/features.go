// Package features turns images into the vectors that a distance compares.
package features

import (
	"context"
	"errors"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/names"
	"cfrlab/internal/parallel"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// Extractor gives every image a vector of one length. Distances from different
// extractors are on different scales, and must never be compared.
type Extractor interface {
	Name() string
	// Key must change whenever the features do: stored results are found by it.
	Key() string
	// Size is the size that the extractor works at. A study hands it images at the data set's.
	Size() (w, h int)
	// Extract returns the features of the first n images of a batch, 8-bit or
	// from 0 to 1, which may be on the device. It may be called concurrently.
	Extract(ctx context.Context, batch *tensors.Tensor, n int) ([][]float64, error)
}

// Names lists the built-in extractors.
func Names() []string { return []string{"tuned", "inception", "inception-tuned"} }

// Choice names a built-in extractor.
type Choice struct {
	Name string // one of [Names]
	// Weights is a file or a Hugging Face repository for Inception; by default [inception.Default].
	Weights string
}

// Resolve checks the choice, without loading anything.
func (c Choice) Resolve() (Choice, error) {
	i, err := names.Find("feature extractor", c.Name, Names())
	if c.Name = Names()[i]; err == nil && c.Name == "tuned" && c.Weights != "" {
		err = errors.New("weights are for Inception, and the tuned features have none: choose inception or inception-tuned")
	}
	return c, err
}

// Open returns the extractor, training it on set if need be. Plain Inception needs no set.
func (c Choice) Open(ctx context.Context, set dataset.Set, on backend.Name) (Extractor, error) {
	switch c, err := c.Resolve(); {
	case err != nil:
		return nil, err
	case c.Name == "inception":
		return OpenInception(ctx, c.Weights, on)
	case c.Name == "inception-tuned":
		return TuneInception(ctx, c.Weights, set, on)
	}
	return Tune(ctx, set, on)
}

// WeightsOf names the pretrained weights of an extractor, and is empty if it has none.
func WeightsOf(e Extractor) string {
	if pretrained, ok := e.(interface{ Weights() string }); ok {
		return pretrained.Weights()
	}
	return ""
}

// Of returns the features of images, a row each.
func Of(ctx context.Context, e Extractor, images []*picture.Image) ([][]float64, error) {
	return of(ctx, e, len(images), func(i int) (*picture.Image, error) { return images[i], nil })
}

func of(ctx context.Context, e Extractor, n int, read func(i int) (*picture.Image, error)) ([][]float64, error) {
	if inception, ok := e.(*Inception); ok {
		return inception.of(ctx, n, read)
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
	return neural.Apply(ctx, images, w, h, func(batch *tensors.Tensor, _, n int) ([][]float64, error) { return e.Extract(ctx, batch, n) })
}

// ofFiles holds only a batch of the images in memory.
func ofFiles(ctx context.Context, e Extractor, files []picture.File, task *progress.Task) (all [][]float64, err error) {
	for chunk := range slices.Chunk(files, neural.BatchSize) {
		rows, err := of(ctx, e, len(chunk), func(i int) (*picture.Image, error) {
			defer task.Step()
			return picture.Read(chunk[i].Path)
		})
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

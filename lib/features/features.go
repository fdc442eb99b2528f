// Package features turns images into the vectors that a Fréchet distance compares.
package features

import (
	"context"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/names"
	"cfrlab/internal/store"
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
	// Size is the size that images are fitted to.
	Size() (w, h int)
	// Extract returns the features of the first n images of a batch, 8-bit or
	// from 0 to 1, which may be on the device. It may be called concurrently.
	Extract(ctx context.Context, batch *tensors.Tensor, n int) ([][]float64, error)
}

// Names lists the built-in extractors.
func Names() []string { return []string{"tuned"} }

// Open returns a built-in extractor, training it on set if need be.
func Open(ctx context.Context, name string, set dataset.Set, on backend.Name) (Extractor, error) {
	if _, err := names.Find("feature extractor", name, Names()); err != nil {
		return nil, err
	}
	return Tune(ctx, set, on)
}

// Of returns the features of images, a row each.
func Of(ctx context.Context, e Extractor, images []*picture.Image) ([][]float64, error) {
	w, h := e.Size()
	return neural.Apply(ctx, images, w, h, func(batch *tensors.Tensor, _, n int) ([][]float64, error) { return e.Extract(ctx, batch, n) })
}

// OfFiles is [Of] for files, of which it holds only a batch in memory.
func OfFiles(ctx context.Context, e Extractor, files []picture.File) ([][]float64, error) {
	w, h := e.Size()
	var all [][]float64
	task := progress.Start(ctx, fmt.Sprintf("extracting the features of %d images", len(files)), 0, (len(files)+neural.BatchSize-1)/neural.BatchSize)
	for chunk := range slices.Chunk(files, neural.BatchSize) {
		images, err := picture.ReadFitted(ctx, chunk, w, h)
		if err != nil {
			return nil, err
		}
		rows, err := Of(ctx, e, images)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
		task.Step()
	}
	return all, nil
}

// New makes an extractor of your own function on images of w×h. Its results are
// stored by the hash of the program.
func New(name string, w, h int, extract func(*picture.Image) []float64) (Extractor, error) {
	key, err := store.ProgramHash()
	return custom{name, fmt.Sprintf("%s %d×%d %s", name, w, h, key), w, h, extract}, err
}

type custom struct {
	name, key string
	w, h      int
	extract   func(*picture.Image) []float64
}

func (c custom) Name() string     { return c.name }
func (c custom) Key() string      { return c.key }
func (c custom) Size() (w, h int) { return c.w, c.h }

func (c custom) Extract(_ context.Context, batch *tensors.Tensor, n int) ([][]float64, error) {
	images, err := neural.Unpack(batch, n)
	if err != nil {
		return nil, err
	}
	rows := make([][]float64, n)
	for i, image := range images {
		rows[i] = c.extract(image.Fit(c.w, c.h))
	}
	return rows, nil
}

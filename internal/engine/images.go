package engine

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/parallel"
	"cfrlab/lib/picture"
)

// BatchSize is the number of images in every call of a trained network. One
// fixed shape compiles once, and gives an image the same bits whatever else is in its batch.
const BatchSize = 50

// Pack returns images, fitted to w×h, as 8-bit [rows, h, w, 3]. Spare rows are black.
func Pack(images []*picture.Image, rows, w, h int) *tensors.Tensor {
	batch := tensors.FromShape(shapes.Make(dtypes.Uint8, rows, h, w, 3))
	tensors.MustMutableFlatData(batch, func(flat []uint8) {
		for i, image := range images {
			copy(flat[3*w*h*i:], image.Fit(w, h).Pix)
		}
	})
	return batch
}

// Unpack returns the first n images of a batch, 8-bit or from 0 to 1.
func Unpack(batch *tensors.Tensor, n int) ([]*picture.Image, error) {
	images := make([]*picture.Image, n)
	finite := true
	err := batch.ConstFlatData(func(flat any) {
		for i := range images {
			images[i] = picture.New(batch.Shape().Dim(2), batch.Shape().Dim(1))
			pix := images[i].Pix
			switch flat := flat.(type) {
			case []uint8:
				copy(pix, flat[i*len(pix):])
			case []float32:
				for k, v := range flat[i*len(pix):][:len(pix)] {
					finite = finite && !math.IsNaN(float64(v))
					pix[k] = uint8(255*min(max(v, 0), 1) + 0.5)
				}
			}
		}
	})
	if err == nil && !finite {
		err = errors.New("the network drew pixels that are not numbers")
	}
	return images, err
}

// Rows returns the first n rows of a float matrix, and frees it.
func Rows(matrix *tensors.Tensor, n int) ([][]float64, error) {
	defer Free(matrix)
	rows := make([][]float64, n)
	return rows, tensors.ConstFlatData(matrix, func(flat []float32) {
		width := len(flat) / matrix.Shape().Dim(0)
		for i := range rows {
			rows[i] = make([]float64, width)
			for k, v := range flat[i*width:][:width] {
				rows[i][k] = float64(v)
			}
		}
	})
}

// Apply packs images into batches, and collects what run makes of each: n images, from the first on.
func Apply[T any](
	ctx context.Context, images []*picture.Image, w, h int,
	run func(batch *tensors.Tensor, first, n int) ([]T, error),
) ([]T, error) {
	chunks := slices.Collect(slices.Chunk(images, BatchSize))
	results, err := parallel.Map(ctx, len(chunks), func(i int) ([]T, error) {
		batch := Pack(chunks[i], BatchSize, w, h)
		defer Free(batch)
		return run(batch, i*BatchSize, len(chunks[i]))
	})
	return slices.Concat(results...), err
}

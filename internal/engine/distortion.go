package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/parallel"
	"cfrlab/internal/seed"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/picture"
)

// Distortion is what is done to a batch's images to make [neural.Batch.Distorted]. The zero value does nothing.
type Distortion struct {
	// Corruptions are drawn from, with a severity, for each image.
	Corruptions []corrupt.Kind
	// Noise is the deviation of Gaussian noise that is then added to each value, from 0 to 1. It is not clipped.
	Noise float64
}

// Active reports whether the distortion does anything.
func (d Distortion) Active() bool { return len(d.Corruptions) > 0 || d.Noise > 0 }

// rows is how many images of a batch are distorted. Corruptions take long, and half of the batch is enough.
func (d Distortion) rows(batch int) int {
	if len(d.Corruptions) > 0 {
		return (batch + 1) / 2
	}
	return batch
}

// distort returns distorted copies of the first of a step's images, as floats.
func (f *feed) distort(ctx context.Context, step int, images *tensors.Tensor) (*tensors.Tensor, error) {
	pictures, err := Unpack(images, f.job.Distortion.rows(f.job.Batch))
	if err != nil {
		return nil, err
	}
	inputs := tensors.FromShape(shapes.Make(dtypes.Float32, len(pictures), pictures[0].H, pictures[0].W, 3))
	size := len(pictures[0].Pix)
	pool := f.noisePool(size)
	tensors.MustMutableFlatData(inputs, func(flat []float32) {
		rows := slices.Collect(slices.Chunk(flat, size))
		err = parallel.For(ctx, len(rows), func(row int) error {
			return f.distortOne(ctx, fmt.Sprint(step, " ", row), pictures[row], pool, rows[row])
		})
	})
	return inputs, err
}

// noisePool returns the normal draws that noise for an image of the given size is copied from, if any is needed.
func (f *feed) noisePool(size int) []float32 {
	if f.job.Distortion.Noise > 0 && f.noise == nil {
		f.noise = make([]float32, poolSize+size)
		fillNormal(f.noise, seed.Rand(f.job.Seed, "input noise"))
	}
	return f.noise
}

// distortOne writes the distorted values of an image to out. All that is random follows from the name.
func (f *feed) distortOne(ctx context.Context, name string, m *picture.Image, pool, out []float32) (err error) {
	d := f.job.Distortion
	rng := seed.Rand(f.job.Seed, "distortion", name)
	if len(d.Corruptions) > 0 {
		kind := d.Corruptions[rng.IntN(len(d.Corruptions))]
		severity := 1 + rng.IntN(corrupt.Severities)
		m, err = kind.Apply(ctx, m, severity, f.job.Seed, "training "+name)
		if err != nil {
			return err
		}
	}
	for i, level := range m.Pix {
		out[i] = float32(level) * (1.0 / 255)
	}
	if d.Noise > 0 {
		deviation := float32(d.Noise)
		for i, draw := range pool[rng.IntN(poolSize):][:len(out)] {
			out[i] += deviation * draw
		}
	}
	return nil
}

package models

import (
	"context"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
)

// Noise is all that a model abducts of a batch of images. It stays on the device until Free.
type Noise struct {
	Eta *tensors.Tensor
	// Detail is a diffusion model's x_T, and nil for the others.
	Detail *tensors.Tensor
}

// Free releases the noise.
func (n Noise) Free() { neural.Free(n.Eta, n.Detail) }

// Encode abducts the noise of a batch of images, 8-bit or float.
func (m *Model) Encode(ctx context.Context, images *tensors.Tensor) (n Noise, err error) {
	if n.Eta, err = m.encode.Call(ctx, images); err != nil {
		return n, err
	}
	if d, stepwise := m.recipe.network.(diffusion); stepwise {
		// DDIM is inverted under the factual code, so that x_T holds what the code misses.
		z, err := m.Intervene(ctx, n.Eta, nil)
		if err != nil {
			return n, err
		}
		defer neural.Free(z)
		n.Detail, err = m.walk(ctx, d, images, z, false)
		return n, err
	}
	return n, nil
}

// Action returns the two inputs of a [causal.Do] for a batch: one intervention for all rows, or one each for the first rows.
func (m *Model) Action(rows int, dos ...dataset.Do) ([]*tensors.Tensor, error) {
	n := len(m.Config.Data.Info().Variables)
	set, value := make([]float32, rows*n), make([]float32, rows*n)
	for k, do := range dos[:min(len(dos), rows)] {
		resolved, err := m.Config.resolve(do)
		if err != nil {
			return nil, err
		}
		for i, c := range resolved {
			set[k*n+i], value[k*n+i] = 1, float32(c)
		}
	}
	if len(dos) == 1 {
		set, value = slices.Repeat(set[:n], rows), slices.Repeat(value[:n], rows)
	}
	return []*tensors.Tensor{tensors.FromFlatDataAndDimensions(set, rows, n), tensors.FromFlatDataAndDimensions(value, rows, n)}, nil
}

// Intervene returns the latents z of η under interventions as for [Model.Action].
func (m *Model) Intervene(ctx context.Context, eta *tensors.Tensor, dos ...dataset.Do) (*tensors.Tensor, error) {
	action, err := m.Action(eta.Shape().Dim(0), dos...)
	if err != nil {
		return nil, err
	}
	defer neural.Free(action...)
	return m.intervene.Call(ctx, eta, action[0], action[1])
}

// Draw intervenes and decodes. The images are floats, and stay on the device.
func (m *Model) Draw(ctx context.Context, n Noise, dos ...dataset.Do) (*tensors.Tensor, error) {
	z, err := m.Intervene(ctx, n.Eta, dos...)
	if err != nil {
		return nil, err
	}
	defer neural.Free(z)
	if d, stepwise := m.recipe.network.(diffusion); stepwise {
		return m.walk(ctx, d, n.Detail, z, true)
	}
	return m.decode.Call(ctx, z)
}

// walk takes images through DDIM's steps, up or down.
func (m *Model) walk(ctx context.Context, d diffusion, start, z *tensors.Tensor, down bool) (*tensors.Tensor, error) {
	images := start
	for strides := range slices.Chunk(d.strides(down), d.atOnce) {
		next, err := m.decode.Call(ctx, images, z, tensors.FromValue(strides))
		if images != start {
			neural.Free(images)
		}
		if images = next; err != nil {
			return nil, err
		}
	}
	return images, nil
}

// Counterfactual returns what each image would have been, at the data set's size:
// abduction, action, prediction. It takes one intervention for all images, or one each. An empty one reconstructs.
func (m *Model) Counterfactual(ctx context.Context, images []*picture.Image, dos ...dataset.Do) ([]*picture.Image, error) {
	return apply(ctx, m, images, dos, func(batch *tensors.Tensor, dos []dataset.Do, n int) ([]*picture.Image, error) {
		return m.Redraw(ctx, batch, n, dos...)
	})
}

// Redraw is [Model.Counterfactual] for the first n images of a batch.
func (m *Model) Redraw(ctx context.Context, batch *tensors.Tensor, n int, dos ...dataset.Do) ([]*picture.Image, error) {
	noise, err := m.Encode(ctx, batch)
	defer noise.Free()
	if err != nil {
		return nil, err
	}
	return m.pictures(ctx, noise, n, dos)
}

// pictures is [Model.Draw], with the first n images brought to the host.
func (m *Model) pictures(ctx context.Context, noise Noise, n int, dos []dataset.Do) ([]*picture.Image, error) {
	drawn, err := m.Draw(ctx, noise, dos...)
	if err != nil {
		return nil, err
	}
	defer neural.Free(drawn)
	return neural.Unpack(drawn, n)
}

// Sweep returns the counterfactuals of one image under each intervention, such as those of [dataset.Sweep].
func (m *Model) Sweep(ctx context.Context, image *picture.Image, dos []dataset.Do) ([]*picture.Image, error) {
	return m.Counterfactual(ctx, slices.Repeat([]*picture.Image{image}, len(dos)), dos...)
}

// Latents returns the z of each image, under interventions as for [Model.Counterfactual]:
// for each variable the mean of its block, and then any free numbers.
func (m *Model) Latents(ctx context.Context, images []*picture.Image, dos ...dataset.Do) ([][]float64, error) {
	return apply(ctx, m, images, dos, func(batch *tensors.Tensor, dos []dataset.Do, n int) ([][]float64, error) {
		eta, err := m.encode.Call(ctx, batch)
		if err != nil {
			return nil, err
		}
		defer neural.Free(eta)
		z, err := m.Intervene(ctx, eta, dos...)
		if err != nil {
			return nil, err
		}
		rows, err := neural.Rows(z, n)
		for i, row := range rows {
			var means []float64
			for ; len(means) < m.Graph.Len() && len(row) >= m.recipe.block; row = row[m.recipe.block:] {
				means = append(means, stat.Mean(row[:m.recipe.block], nil))
			}
			rows[i] = append(means, row...)
		}
		return rows, err
	})
}

// apply runs batches of images with their share of the interventions.
func apply[T any](
	ctx context.Context, m *Model, images []*picture.Image, dos []dataset.Do,
	run func(batch *tensors.Tensor, dos []dataset.Do, n int) ([]T, error),
) ([]T, error) {
	if len(dos) > 1 && len(dos) != len(images) {
		return nil, fmt.Errorf("%d interventions do not fit %d images", len(dos), len(images))
	}
	info := m.Config.Data.Info()
	return neural.Apply(ctx, images, info.W, info.H, func(batch *tensors.Tensor, first, n int) ([]T, error) {
		if len(dos) > 1 {
			return run(batch, dos[first:first+n], n)
		}
		return run(batch, dos, n)
	})
}

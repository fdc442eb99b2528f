package models

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/engine"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// Counterfactual returns what each image would have been, at the data set's size. It takes one intervention
// for all images, or one each. With none, or an empty one, it reconstructs.
func (m *Model) Counterfactual(
	ctx context.Context, images []*picture.Image, dos ...dataset.Do,
) ([]*picture.Image, error) {
	return inBatches(ctx, m, images, dos, func(b batch) ([]*picture.Image, error) {
		abducted, err := m.abduct(ctx, b.images)
		defer abducted.free()
		if err != nil {
			return nil, err
		}
		drawn, err := m.predict(ctx, abducted, b.dos...)
		if err != nil {
			return nil, err
		}
		defer engine.Free(drawn)
		return engine.Unpack(drawn, b.n)
	})
}

// Sweep returns the counterfactuals of one image under each intervention, such as those of [dataset.Sweep].
func (m *Model) Sweep(ctx context.Context, image *picture.Image, dos []dataset.Do) ([]*picture.Image, error) {
	return m.Counterfactual(ctx, slices.Repeat([]*picture.Image{image}, len(dos)), dos...)
}

// Latents returns the z of each image, under interventions as for [Model.Counterfactual]:
// for each variable the mean of its block, and then any free numbers.
func (m *Model) Latents(ctx context.Context, images []*picture.Image, dos ...dataset.Do) ([][]float64, error) {
	return inBatches(ctx, m, images, dos, func(b batch) ([][]float64, error) {
		eta, err := m.encode.Call(ctx, b.images)
		if err != nil {
			return nil, err
		}
		defer engine.Free(eta)
		z, err := m.act(ctx, eta, b.dos...)
		if err != nil {
			return nil, err
		}
		rows, err := engine.Rows(z, b.n)
		for i, row := range rows {
			rows[i] = m.fromLayer(m.blockMeans(row))
		}
		return rows, err
	})
}

// blockMeans replaces each variable's block of z by its mean.
func (m *Model) blockMeans(z []float64) []float64 {
	var means []float64
	block := m.recipe.block
	for len(means) < m.Graph.Len() && len(z) >= block {
		means = append(means, stat.Mean(z[:block], nil))
		z = z[block:]
	}
	return append(means, z...)
}

// Generate implements [Generator]. It encodes the batch once for all the interventions.
func (m *Model) Generate(ctx context.Context, batch *tensors.Tensor, _ int, dos []dataset.Do, use Use) error {
	abducted, err := m.abduct(ctx, batch)
	defer abducted.free()
	if err != nil {
		return err
	}
	for k, do := range dos {
		drawn, err := m.predict(ctx, abducted, do)
		if err != nil {
			return err
		}
		err = use(k, drawn)
		engine.Free(drawn)
		if err != nil {
			return err
		}
	}
	return nil
}

// abduction is all the noise that a model infers from a batch of images. It stays on the device.
type abduction struct {
	eta     *tensors.Tensor
	decoder *tensors.Tensor // the decoder's own noise, or nil
}

func (a abduction) free() { engine.Free(a.eta, a.decoder) }

func (m *Model) abduct(ctx context.Context, images *tensors.Tensor) (a abduction, err error) {
	a.eta, err = m.encode.Call(ctx, images)
	if err != nil || m.decoder.abduct == nil {
		return a, err
	}
	factual, err := m.act(ctx, a.eta)
	if err != nil {
		return a, err
	}
	defer engine.Free(factual)
	a.decoder, err = m.decoder.abduct(ctx, images, factual)
	return a, err
}

// act returns the latents z of η under interventions as for [Model.doInputs].
func (m *Model) act(ctx context.Context, eta *tensors.Tensor, dos ...dataset.Do) (*tensors.Tensor, error) {
	set, value, err := m.doInputs(eta.Shape().Dim(0), dos...)
	if err != nil {
		return nil, err
	}
	defer engine.Free(set, value)
	return m.intervene.Call(ctx, eta, set, value)
}

// predict intervenes and decodes. The images are floats, and stay on the device.
func (m *Model) predict(ctx context.Context, a abduction, dos ...dataset.Do) (*tensors.Tensor, error) {
	z, err := m.act(ctx, a.eta, dos...)
	if err != nil {
		return nil, err
	}
	defer engine.Free(z)
	return m.decoder.decode(ctx, z, a.decoder)
}

// resolve checks an intervention, and returns its values by the number of their variable in the causal layer.
func (m *Model) resolve(do dataset.Do) (map[int]float64, error) {
	if len(do) == 0 {
		return nil, nil
	}
	if err := m.Config.check(m.ranges(), []dataset.Do{do}); err != nil {
		return nil, err
	}
	values, err := do.Resolve(m.Config.Data.Info())
	return m.toLayer(values), err
}

// doInputs returns the two inputs of a [causal.Do] for a batch: of one intervention for all rows,
// or of one each for the first rows.
func (m *Model) doInputs(rows int, dos ...dataset.Do) (set, value *tensors.Tensor, err error) {
	n := m.Graph.Len()
	sets := make([]float32, rows*n)
	values := make([]float32, rows*n)
	for row, do := range dos[:min(len(dos), rows)] {
		resolved, err := m.resolve(do)
		if err != nil {
			return nil, nil, err
		}
		for v, c := range resolved {
			sets[row*n+v] = 1
			values[row*n+v] = float32(c)
		}
	}
	if len(dos) == 1 {
		sets = slices.Repeat(sets[:n], rows)
		values = slices.Repeat(values[:n], rows)
	}
	return tensors.FromFlatDataAndDimensions(sets, rows, n), tensors.FromFlatDataAndDimensions(values, rows, n), nil
}

// batch is some images on their way through a model: the first n rows of a tensor, with their interventions.
type batch struct {
	images *tensors.Tensor
	n      int
	dos    []dataset.Do
}

// inBatches runs batches of images with their share of the interventions, and collects the results.
func inBatches[T any](
	ctx context.Context, m *Model, images []*picture.Image, dos []dataset.Do, run func(batch) ([]T, error),
) ([]T, error) {
	if err := checkCounts(len(images), len(dos)); err != nil {
		return nil, err
	}
	info := m.Config.Data.Info()
	return engine.Apply(ctx, images, info.W, info.H, func(packed *tensors.Tensor, first, n int) ([]T, error) {
		b := batch{images: packed, n: n, dos: dos}
		if len(dos) > 1 {
			b.dos = dos[first : first+n]
		}
		return run(b)
	})
}

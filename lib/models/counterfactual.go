package models

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/engine"
	"cfrlab/internal/seed"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// Counterfactual returns what each image would have been, at the data set's size. It takes one intervention
// for all images, or one each. With none, or an empty one, it reconstructs.
func (m *Model) Counterfactual(
	ctx context.Context, images []*picture.Image, dos ...dataset.Do,
) ([]*picture.Image, error) {
	return inBatches(ctx, m, images, dos, func(b batch) ([]*picture.Image, error) {
		abducted, err := m.abduct(ctx, b.images, b.names)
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
// a number for each variable, and then the free latents. A category's number is the position of its value.
func (m *Model) Latents(ctx context.Context, images []*picture.Image, dos ...dataset.Do) ([][]float64, error) {
	return inBatches(ctx, m, images, dos, func(b batch) ([][]float64, error) {
		eta, err := m.encode.Call(ctx, b.images)
		if err != nil {
			return nil, err
		}
		defer engine.Free(eta)
		chance := m.chance(eta.Shape().Dim(0), b.names)
		defer engine.Free(chance)
		z, err := m.act(ctx, abduction{eta: eta, chance: chance}, b.dos...)
		if err != nil {
			return nil, err
		}
		rows, err := engine.Rows(z, b.n)
		for i, row := range rows {
			rows[i] = m.fromLayer(m.summarise(row))
		}
		return rows, err
	})
}

// summarise replaces each variable's block of z by its mean, and a category's by the position of its value.
func (m *Model) summarise(z []float64) []float64 {
	layer := m.recipe.layer
	if layer == nil {
		return z
	}
	var numbers []float64
	for v := range m.Graph.Len() {
		block := z[:layer.Size(v)]
		z = z[len(block):]
		if layer.IsCategory(v) {
			numbers = append(numbers, float64(floats.MaxIdx(block)))
		} else {
			numbers = append(numbers, stat.Mean(block, nil))
		}
	}
	return append(numbers, z...)
}

// Generate implements [Generator], for images that have no names: see [Generate].
func (m *Model) Generate(ctx context.Context, batch *tensors.Tensor, _ int, dos []dataset.Do, use Use) error {
	return m.generate(ctx, batch, nil, dos, use)
}

// generate encodes the batch once for all the interventions.
func (m *Model) generate(ctx context.Context, batch *tensors.Tensor, names []string, dos []dataset.Do, use Use) error {
	abducted, err := m.abduct(ctx, batch, names)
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
	chance  *tensors.Tensor // the draws of [causal.Do]
	decoder *tensors.Tensor // the decoder's own noise, or nil
}

func (a abduction) free() { engine.Free(a.eta, a.chance, a.decoder) }

func (m *Model) abduct(ctx context.Context, images *tensors.Tensor, names []string) (a abduction, err error) {
	a.chance = m.chance(images.Shape().Dim(0), names)
	a.eta, err = m.encode.Call(ctx, images)
	if err != nil || m.decoder.abduct == nil {
		return a, err
	}
	factual, err := m.act(ctx, a)
	if err != nil {
		return a, err
	}
	defer engine.Free(factual)
	a.decoder, err = m.decoder.abduct(ctx, images, factual)
	return a, err
}

// chance returns the draws that decide whether each binary or categorical child follows its parents. They follow
// from the image's name, less its extension, and the variable's. An image with no name gets their median.
func (m *Model) chance(rows int, names []string) *tensors.Tensor {
	var draws []float32
	for row := range rows {
		name := ""
		if row < len(names) {
			name = strings.TrimSuffix(names[row], filepath.Ext(names[row]))
		}
		for v, variable := range m.Graph.Names() {
			draws = append(draws, exponentials(m.recipe.chances(v), name, variable)...)
		}
		draws = append(draws, 0) // a tensor cannot be empty
	}
	return tensors.FromFlatDataAndDimensions(draws, rows, len(draws)/rows)
}

func exponentials(n int, image, variable string) []float32 {
	draws := slices.Repeat([]float32{math.Ln2}, n)
	if n > 0 && image != "" {
		rng := seed.Rand(0, "chance", image, variable)
		for k := range draws {
			draws[k] = float32(rng.ExpFloat64())
		}
	}
	return draws
}

// act returns the latents z of η under interventions as for [Model.doInputs].
func (m *Model) act(ctx context.Context, a abduction, dos ...dataset.Do) (*tensors.Tensor, error) {
	set, value, err := m.doInputs(a.eta.Shape().Dim(0), dos...)
	if err != nil {
		return nil, err
	}
	defer engine.Free(set, value)
	return m.intervene.Call(ctx, a.eta, set, value, a.chance)
}

// predict intervenes and decodes. The images are floats, and stay on the device.
func (m *Model) predict(ctx context.Context, a abduction, dos ...dataset.Do) (*tensors.Tensor, error) {
	z, err := m.act(ctx, a, dos...)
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
	names  []string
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
		b := batch{images: packed, names: namesOfImages(images[first : first+n]), n: n, dos: dos}
		if len(dos) > 1 {
			b.dos = dos[first : first+n]
		}
		return run(b)
	})
}

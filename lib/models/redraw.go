package models

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// This file runs the two halves of a model apart, as an explanation does: from images to z, and from z to images.

// LatentsUnder returns the z of every image under each intervention in turn, as [Latents] does for one.
// It encodes each image once. A model with no do gives all of its latents, since none stands for a variable.
func (m *Model) LatentsUnder(ctx context.Context, images []*picture.Image, dos []dataset.Do) ([][][]float64, error) {
	batches, err := inBatches(ctx, m, images, nil, func(b batch) ([][][][]float64, error) {
		latents, err := m.batchLatents(ctx, b, dos)
		return [][][][]float64{latents}, err
	})
	all := make([][][]float64, len(dos))
	for _, latents := range batches {
		for k := range latents {
			all[k] = append(all[k], latents[k]...)
		}
	}
	return all, err
}

func (m *Model) batchLatents(ctx context.Context, b batch, dos []dataset.Do) (all [][][]float64, err error) {
	eta, err := m.encode.Call(ctx, b.images)
	if err != nil {
		return nil, err
	}
	abducted := abduction{eta: eta, chance: m.chance(eta.Shape().Dim(0), b.names)}
	defer abducted.free()
	for _, do := range dos {
		z, err := m.act(ctx, abducted, do)
		if err != nil {
			return nil, err
		}
		rows, err := engine.Rows(z, b.n)
		if err != nil {
			return nil, err
		}
		if m.Config.Intervenes() {
			for i, row := range rows {
				rows[i] = m.fromLayer(m.summarise(row))
			}
		}
		all = append(all, rows)
	}
	return all, nil
}

// DecoderSeesInput reports whether the input image also reaches the decoder around z, as the noise of a
// diffusion model and the residual of the photo profile do. z alone then does not fix the picture.
func (m *Model) DecoderSeesInput() bool { return m.decoder.abduct != nil }

// Redraw decodes one batch of latents, laid out as [Model.LatentsUnder] gives them. There may be up to 50.
// A decoder that sees the input takes its own noise from sources, which has an image for each latent.
// The images are floats and stay on the device, and the caller frees them.
func (m *Model) Redraw(ctx context.Context, sources []*picture.Image, latents [][]float64) (*tensors.Tensor, error) {
	var abducted abduction
	if m.DecoderSeesInput() {
		info := m.Config.Data.Info()
		packed := engine.Pack(sources, engine.BatchSize, info.W, info.H)
		defer engine.Free(packed)
		var err error
		abducted, err = m.abduct(ctx, packed, namesOfImages(sources))
		defer abducted.free()
		if err != nil {
			return nil, err
		}
	}
	var values []float32
	for row := range engine.BatchSize {
		for _, value := range m.expand(latents[min(row, len(latents)-1)]) {
			values = append(values, float32(value))
		}
	}
	z := tensors.FromFlatDataAndDimensions(values, engine.BatchSize, len(values)/engine.BatchSize)
	defer engine.Free(z)
	return m.decoder.decode(ctx, z, abducted.decoder)
}

// expand undoes [Model.fromLayer] and [Model.summarise]. It fills each block with its variable's value, as do does.
func (m *Model) expand(latents []float64) (z []float64) {
	if !m.Config.Intervenes() {
		return latents
	}
	inLayer := slices.Clone(latents)
	for v, to := range m.conversions {
		inLayer[to.position] = convert(latents[v], to.given, to.trained)
	}
	layer := m.recipe.layer
	if layer == nil {
		return inLayer
	}
	for v, value := range inLayer[:m.Graph.Len()] {
		block := slices.Repeat([]float64{value}, layer.Size(v))
		if layer.IsCategory(v) {
			clear(block)
			block[int(value)] = 1
		}
		z = append(z, block...)
	}
	return append(z, inLayer[m.Graph.Len():]...)
}

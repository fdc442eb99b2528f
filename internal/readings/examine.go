package readings

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/explain"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// examine is [explain.Readings.Examine].
func (r *reader) examine(
	ctx context.Context, do dataset.Do, corruption string, severity int, images []int,
) (e explain.Examples, err error) {
	var items []int
	for _, i := range images {
		items = append(items, r.Items[i])
	}
	kind := r.Corruptions[slices.Index(corrupt.Names(r.Corruptions), corruption)]
	if e.Clean, err = dataset.Images(ctx, r.Data, items); err != nil {
		return e, err
	}
	if e.Corrupted, err = r.corrupted(ctx, items, kind, severity); err != nil {
		return e, err
	}
	both, n := slices.Concat(e.Clean, e.Corrupted), len(items)
	drawn, err := models.Counterfactual(ctx, r.model, both, do)
	if err != nil {
		return e, err
	}
	e.FromClean = drawn[:n]
	e.FromCorrupted = drawn[n:]
	rows, err := r.counterfactualFeatures(ctx, both, []dataset.Do{do})
	if err != nil {
		return e, err
	}
	e.Measured = metric.SquaredDistances(rows[0][:n], rows[0][n:])
	latents, err := r.halves.encode(ctx, e.Corrupted, []dataset.Do{do})
	if err != nil {
		return e, err
	}
	e.Latents = latents[0]
	return e, nil
}

// counterfactualFeatures returns those of one batch of images under each intervention.
func (r *reader) counterfactualFeatures(
	ctx context.Context, images []*picture.Image, dos []dataset.Do,
) ([][][]float64, error) {
	info := r.Data.Info()
	batch := engine.Pack(images, engine.BatchSize, info.W, info.H)
	defer engine.Free(batch)
	var names []string
	for _, image := range images {
		names = append(names, image.Name)
	}
	rows := make([][][]float64, len(dos))
	err := models.Generate(ctx, r.model, batch, names, dos, func(k int, drawn *tensors.Tensor) (err error) {
		rows[k], err = r.extractor.Extract(ctx, drawn, len(images))
		return err
	})
	return rows, err
}

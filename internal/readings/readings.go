// Package readings runs a model for an explanation. It encodes the clean and the corrupted test images, and it decodes
// clean ones with one latent moved. Package explain does the arithmetic.
//
// Start with readings.go. halves.go has the two halves of a model.
package readings

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/engine"
	"cfrlab/internal/grid"
	"cfrlab/internal/identity"
	"cfrlab/internal/parallel"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/explain"
	"cfrlab/lib/features"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// fittedLabels is the most training images whose labels an explanation fits mechanisms to.
const fittedLabels = 2000

// reader reads one model on one seed.
type reader struct {
	grid.Plan
	explain.Readings
	model     models.Generator
	halves    halves
	extractor features.Extractor
	dos       []dataset.Do
	// inputFeatures are those of the clean inputs, if the decoder sees the input.
	inputFeatures [][]float64
}

// Explain returns what is read of a model, and a cell for each case, corruption and severity of the plan.
func Explain(
	ctx context.Context, p grid.Plan, extractor features.Extractor, m identity.Model, seed int64,
) (*explain.Readings, []explain.Cell, error) {
	r, err := newReader(p, extractor, m, seed)
	if err != nil {
		return nil, nil, err
	}
	count := len(p.Corruptions) * len(p.Severities)
	task := progress.Start(ctx, fmt.Sprintf("explaining %s (seed %d)", r.Model, seed), 0, count)
	if err := r.readClean(ctx); err != nil {
		return nil, nil, err
	}
	cells, err := parallel.Map(ctx, count, func(i int) ([]explain.Cell, error) {
		kind, severity := p.Corruptions[i/len(p.Severities)], p.Severities[i%len(p.Severities)]
		corrupted, err := r.readCorrupted(ctx, kind, severity)
		if err != nil {
			return nil, fmt.Errorf("%s at severity %d: %w", kind.Name, severity, err)
		}
		defer task.Add(1)
		return r.Explain(corrupted)
	})
	return &r.Readings, slices.Concat(cells...), err
}

func newReader(p grid.Plan, extractor features.Extractor, m identity.Model, seed int64) (r *reader, err error) {
	p.Data = dataset.Remember(p.Data)
	data, info := p.Data.Info(), m.Info()
	r = &reader{Plan: p, model: m.Generator, extractor: extractor}
	r.Readings = explain.Readings{Model: info.Name, Seed: seed, Metric: p.Metric, Examine: r.examine}
	for _, probe := range p.Probes([]identity.Model{m}) {
		r.Cases = append(r.Cases, probe.Case)
		r.dos = append(r.dos, probe.Do)
	}
	if r.halves, err = halvesOf(m.Generator, data.Names(), extractor); err != nil {
		return nil, err
	}
	r.SeesInput = r.halves.seesInput
	r.LeftOut = r.halves.leftOut
	if info.NoDo {
		return r, nil
	}
	r.Variables = data.Variables
	r.Labels = dataset.Labels(p.Data, dataset.Select(p.Data, dataset.Train, fittedLabels))
	if info.Graph == nil {
		info.Graph = p.Graph
	}
	r.Readings.Graph, err = info.Graph.Over(data.Names())
	return r, err
}

// readClean reads the clean images, and measures what shows of each latent.
func (r *reader) readClean(ctx context.Context) error {
	r.Clean = make(explain.Latents, len(r.dos))
	if r.Plan.Metric != metric.Paired {
		r.Readings.Features = make([][][]float64, len(r.dos))
	}
	for items := range slices.Chunk(r.Items, engine.BatchSize) {
		images, err := dataset.Images(ctx, r.Data, items)
		if err != nil {
			return err
		}
		inputFeatures, err := r.read(ctx, images, r.Clean)
		if err != nil {
			return err
		}
		r.inputFeatures = append(r.inputFeatures, inputFeatures...)
		if err := r.addCleanFeatures(ctx, images); err != nil {
			return err
		}
	}
	return r.Prepare(ctx, func(probes []explain.Probe) ([][]float64, error) { return r.probe(ctx, probes) })
}

// addCleanFeatures adds those of a batch's counterfactuals, if the metric needs them.
func (r *reader) addCleanFeatures(ctx context.Context, images []*picture.Image) error {
	if r.Readings.Features == nil {
		return nil
	}
	rows, err := r.counterfactualFeatures(ctx, images, r.dos)
	for c := range rows {
		r.Readings.Features[c] = append(r.Readings.Features[c], rows[c]...)
	}
	return err
}

// read adds the latents of a batch to all. It returns the features of the images if the decoder sees them.
func (r *reader) read(ctx context.Context, images []*picture.Image, all explain.Latents) ([][]float64, error) {
	latents, err := r.halves.encode(ctx, images, r.dos)
	if err != nil {
		return nil, err
	}
	for c, rows := range latents {
		all[c] = append(all[c], rows...)
		if err := r.checkLatents(rows, len(images), all[0]); err != nil {
			return nil, err
		}
	}
	if !r.SeesInput {
		return nil, nil
	}
	info := r.Data.Info()
	batch := engine.Pack(images, engine.BatchSize, info.W, info.H)
	defer engine.Free(batch)
	return r.extractor.Extract(ctx, batch, len(images))
}

// checkLatents checks a model's answer for n images against its earlier ones.
func (r *reader) checkLatents(rows [][]float64, n int, earlier [][]float64) error {
	if len(rows) != n {
		return fmt.Errorf("%s gave %d rows of latents for %d images", r.Model, len(rows), n)
	}
	if r.Clean[0] != nil {
		earlier = r.Clean[0]
	}
	for _, z := range rows {
		if len(z) < max(len(r.Variables), 1) || len(z) != len(earlier[0]) {
			return fmt.Errorf("%s gave %d latents for an image: it must give one for each of the %d variables, "+
				"and as many for every image", r.Model, len(z), len(r.Variables))
		}
		if sum := floats.Sum(z); math.IsNaN(sum) || math.IsInf(sum, 0) {
			return fmt.Errorf("%s gave a latent that is not a finite number", r.Model)
		}
	}
	return nil
}

// probe returns the features of clean images that are drawn at other latents.
func (r *reader) probe(ctx context.Context, probes []explain.Probe) (rows [][]float64, err error) {
	for chunk := range slices.Chunk(probes, engine.BatchSize) {
		var items []int
		var latents [][]float64
		for _, p := range chunk {
			items = append(items, r.Items[p.Image])
			latents = append(latents, p.Latents)
		}
		sources, err := dataset.Images(ctx, r.Data, items)
		if err != nil {
			return nil, err
		}
		drawn, err := r.halves.show(ctx, sources, latents)
		if err != nil {
			return nil, err
		}
		rows = append(rows, drawn...)
	}
	return rows, nil
}

// corrupted returns the images of some items under a corruption, as a study's grid has them.
func (r *reader) corrupted(
	ctx context.Context, items []int, kind corrupt.Kind, severity int,
) ([]*picture.Image, error) {
	if r.Data.Info().Grey {
		kind = kind.Grey()
	}
	images, err := dataset.Images(ctx, r.Data, items)
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, len(items), func(i int) (*picture.Image, error) {
		name := images[i].Name
		image, err := kind.Apply(ctx, images[i], severity, r.Seed, name)
		if err != nil {
			return nil, err
		}
		named := *image
		named.Name = name // which a discrete child's draws follow from
		return &named, nil
	})
}

func (r *reader) readCorrupted(ctx context.Context, kind corrupt.Kind, severity int) (explain.Corrupted, error) {
	c := explain.Corrupted{Corruption: kind.Name, Severity: severity, Latents: make(explain.Latents, len(r.dos))}
	for items := range slices.Chunk(r.Items, engine.BatchSize) {
		images, err := r.corrupted(ctx, items, kind, severity)
		if err != nil {
			return c, err
		}
		inputFeatures, err := r.read(ctx, images, c.Latents)
		if err != nil {
			return c, err
		}
		c.InputShift = append(c.InputShift, inputFeatures...)
	}
	for i, row := range c.InputShift {
		floats.Sub(row, r.inputFeatures[i])
	}
	return c, nil
}

package estimate

import (
	"context"
	"time"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/internal/grid"
	"cfrlab/internal/identity"
	"cfrlab/internal/seed"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// pace is the time of each stage of a grid, with all cores at work.
type pace struct {
	models           map[string]modelPace // by name
	corrupt, extract time.Duration        // for one image
	measure          time.Duration        // for one probe in one cell
}

// modelPace is a model's time for one image.
type modelPace struct{ encode, draw time.Duration }

func (m modelPace) whole() time.Duration { return m.encode + m.draw }

func measurePace(ctx context.Context, g *grid.Grid, e features.Extractor, all []identity.Model) (*pace, error) {
	images, err := dataset.Images(ctx, g.Data, g.Items[:min(len(g.Items), engine.BatchSize)])
	if err != nil {
		return nil, err
	}
	batch := engine.Pack(images, engine.BatchSize, images[0].W, images[0].H)
	defer engine.Free(batch)

	p := &pace{models: map[string]modelPace{}}
	for _, m := range all {
		if p.models[m.Info().Name], err = timeModel(ctx, m.Generator, batch, len(images)); err != nil {
			return nil, err
		}
	}
	if p.corrupt, err = timeCorruptions(ctx, g.Corruptions, images[0]); err != nil {
		return nil, err
	}
	n := engine.BatchSize
	if pretrained := features.WeightsOf(e) != ""; pretrained && !g.Backend.OnGPU() {
		n = 4 // a whole batch would take seconds
	}
	p.extract, err = engine.Throughput(ctx, n, func() error {
		_, err := e.Extract(ctx, batch, n)
		return err
	})
	if err != nil {
		return nil, err
	}
	p.measure, err = timeMetric(ctx, g)
	return p, err
}

func timeModel(ctx context.Context, g models.Generator, batch *tensors.Tensor, n int) (p modelPace, err error) {
	if m, ours := g.(*models.Model); ours {
		p.encode, p.draw, err = m.Pace(ctx)
		return p, err
	}
	// Another model's two halves cannot be timed apart, so each intervention is charged for both.
	p.draw, err = engine.Throughput(ctx, n, func() error {
		_, err := models.Pictures(ctx, g, batch, n)
		return err
	})
	return p, err
}

func timeCorruptions(ctx context.Context, kinds []corrupt.Kind, image *picture.Image) (time.Duration, error) {
	const severity = 3
	return engine.Throughput(ctx, len(kinds), func() error {
		for _, kind := range kinds {
			// Frost would fetch its photographs, and the attack is charged to the model.
			if kind.Name == "frost" || kind.IsAttack() {
				continue
			}
			if _, err := kind.Apply(ctx, image, severity, 0, ""); err != nil {
				return err
			}
		}
		return nil
	})
}

// timeMetric times the metric on random features of up to 500 images. It scales that to the N images of the grid
// as N·min(N, d), which is how the product of two matrices of d features grows.
func timeMetric(ctx context.Context, g *grid.Grid) (time.Duration, error) {
	const mostImages = 500
	d, err := g.Dimensions(ctx)
	if err != nil {
		return 0, err
	}
	n := min(len(g.Items), mostImages)
	rng := seed.Rand(0, "estimate")
	rows := make([][]float64, 2*n)
	for i := range rows {
		for range d {
			rows[i] = append(rows[i], rng.NormFloat64())
		}
	}
	clean, err := g.Metric.Against(rows[:n])
	if err != nil {
		return 0, err
	}
	each, err := engine.Throughput(ctx, 1, func() error {
		_, err := clean.Measure(rows[n:])
		return err
	})
	growth := func(n int) float64 { return float64(n * min(n, d)) }
	return time.Duration(float64(each) * growth(len(g.Items)) / growth(n)), err
}

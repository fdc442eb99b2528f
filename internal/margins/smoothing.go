package margins

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"cfrlab/internal/advice"

	"cfrlab/internal/grid"
	"cfrlab/internal/parallel"
	"cfrlab/internal/store"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/progress"
	"cfrlab/lib/smooth"
)

const (
	defaultPairs      = 500
	defaultConfidence = 0.999
)

// smoothing returns how a model is certified by sampling, or nil if no noise is added to its input.
func (c Config) smoothing(model models.Info) (*margin.Smoothing, error) {
	s := &margin.Smoothing{
		Sigma: cmp.Or(c.Smooth, model.Smooth),
		Pairs: cmp.Or(c.Pairs, defaultPairs), Confidence: cmp.Or(c.Confidence, defaultConfidence),
	}
	switch {
	case s.Sigma != 0:
		return s, s.Check()
	case c.Pairs != 0 || c.Confidence != 0:
		return nil, errors.New("pairs and a confidence are for a certificate by sampling, " +
			"which needs noise: give " + advice.Setting("--smooth SIGMA (Smooth in Go)", "Smooth a standard deviation"))
	}
	return nil, nil
}

// smoothed returns the model with the plan's noise on its input.
func (p plan) smoothed(g models.Generator) smooth.Model {
	return smooth.Model{Base: g, Sigma: p.noise.Sigma, Seed: cmp.Or(p.Seed, g.Info().Seed)}
}

// sample fills in the certificates of a smoothed model. The distances of the pairs are stored,
// so another r, ε or confidence runs nothing again.
func (p plan) sample(ctx context.Context, m subject, r *margin.Report) error {
	drawAll := sync.OnceValues(func() ([][][]float32, error) { return p.drawPairs(ctx, p.smoothed(m.base), r.Label()) })
	for k, do := range p.Dos {
		_, inNumbers := grid.DescribeDo(dataset.Info{}, do)
		key, err := store.NewKey("pairs", version, smooth.Version, m.key, len(p.images), p.noise.Pairs, inNumbers)
		if err != nil {
			return err
		}
		distances, err := stored(ctx, m, key, func() (byImage [][]float32, err error) {
			all, err := drawAll()
			for _, byDo := range all {
				byImage = append(byImage, byDo[k])
			}
			return byImage, err
		})
		if err != nil {
			return err
		}
		r.Interventions[k].Sampled = p.noise.CertifyAll(distances, r.Demand)
	}
	return nil
}

// drawPairs returns the distances of the pairs, by image and then by intervention.
func (p plan) drawPairs(ctx context.Context, m smooth.Model, name string) ([][][]float32, error) {
	task := progress.Start(ctx, "certifying "+name, 0, len(p.images))
	return parallel.Map(ctx, len(p.images), func(i int) ([][]float32, error) {
		distances, err := m.Pairs(p.images[i], "certificate").Distances(ctx, p.noise.Pairs, p.Dos...)
		if err != nil {
			return nil, err
		}
		task.Step()
		return distances, nil
	})
}

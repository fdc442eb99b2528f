package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// AcrossLambda1 tests claim C7. It trains VAEs that are held to the same constants, with the layer z = P·η on the graph's
// weights times 0, 1 and 2, and measures the margins of their reconstructions. seeds counts up from the training's, and is by default 3.
func AcrossLambda1(ctx context.Context, training models.Config, c MarginConfig, seeds int) (*results.Lambda1Sweep, error) {
	training.Model, training.Layer, training.Edges = "causalvae", models.Linear, models.Given
	training.Lipschitz, c.Dos, c.Measure = cmp.Or(training.Lipschitz, new(models.Lipschitz)), []dataset.Do{nil}, true
	training, err := training.Resolve()
	switch seeds = cmp.Or(seeds, 3); {
	case err != nil:
		return nil, err
	case seeds < 1:
		return nil, fmt.Errorf("a claim needs at least one seed, not %d", seeds)
	case len(training.Graph.Edges()) == 0:
		return nil, errors.New("the graph has no edges, so its λ₁ cannot be varied")
	}
	if err := c.Check(ctx, training); err != nil {
		return nil, err
	}
	var reports [][]*margin.Report
	for _, factor := range []float64{0, 1, 2} {
		scaled := training
		if scaled.Graph, err = training.Graph.Reweighted(func(e dag.Edge) float64 { return factor * e.Weight }); err != nil {
			return nil, err
		}
		var bySeed []*margin.Report
		for ; len(bySeed) < seeds; scaled.Seed++ {
			m, err := models.Train(ctx, scaled)
			if err != nil {
				return nil, err
			}
			r, err := Margins(ctx, m, c)
			if err != nil {
				return nil, err
			}
			bySeed = append(bySeed, r)
		}
		reports = append(reports, bySeed)
	}
	return results.NewLambda1Sweep(reports), nil
}

// SurveyMargins measures a model's margins under each intervention, then those of its first
// against r and ε and beside its twin's, and last tests claim C7 under the same constants.
func SurveyMargins(ctx context.Context, m *models.Model, c MarginConfig, seeds int) (s *results.MarginSurvey, err error) {
	c.Measure, s = true, new(results.MarginSurvey)
	if s.Report, err = Margins(ctx, m, c); err != nil {
		return nil, err
	}
	if c.R, c.Eps = s.R, s.Eps; c.Dos == nil {
		c.Dos = []dataset.Do{nil}
	}
	add := func(reports *[]*margin.Report, m *models.Model, r, eps float64, do dataset.Do) {
		if err == nil {
			var report *margin.Report
			report, err = Margins(ctx, m, MarginConfig{R: r, Eps: eps, Images: c.Images, Dos: []dataset.Do{do}, Measure: true})
			*reports = append(*reports, report)
		}
	}
	for _, factor := range []float64{0.25, 0.5, 1, 1.5} {
		add(&s.ByR, m, factor*c.R, c.Eps, c.Dos[0])
	}
	for _, eps := range []float64{0.1, 0.5, 0.9} {
		add(&s.ByEps, m, c.R, eps, c.Dos[0])
	}
	add(&s.ByModel, m, c.R, c.Eps, nil)
	for _, family := range results.Families() {
		if twin := m.Config; err == nil && slices.Contains(family.Causal, twin.Model) && twin.Network == nil {
			twin.Model = family.Twin
			plain, err := models.Train(ctx, twin)
			if err != nil {
				return nil, err
			}
			add(&s.ByModel, plain, c.R, c.Eps, nil)
		}
	}
	if err == nil {
		alike := models.Config{Data: m.Config.Data, Graph: m.Config.Graph, Seed: m.Config.Seed, Backend: m.Backend, Steps: m.Config.Steps, Lipschitz: m.Config.Lipschitz}
		s.Lambda1, err = AcrossLambda1(ctx, alike, c, seeds)
	}
	return s, err
}

package margins

import (
	"cmp"
	"context"
	"fmt"

	"cfrlab/internal/advice"

	"cfrlab/lib/claims"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// maxSeeds limits a survey. Each seed trains a model for every λ₁.
const maxSeeds = 1000

// CheckSeeds returns what is wrong with the number of seeds of a survey.
func CheckSeeds(seeds int) error {
	if seeds < 1 || seeds > maxSeeds {
		return fmt.Errorf("a survey of margins takes from 1 to %d seeds, not %d", maxSeeds, seeds)
	}
	return nil
}

// Survey finds the margins of any model under each intervention, and measures them if it has gradients.
// It then varies r and ε under the first intervention.
func Survey(ctx context.Context, g models.Generator, c Config) (*results.MarginSurvey, error) {
	_, noGradient := models.ComputationOf(g)
	c.Measure = c.Measure || noGradient == nil
	report, err := Find(ctx, g, c)
	if err != nil {
		return nil, err
	}
	s := &results.MarginSurvey{Report: report}
	first := reconstructionAt(report.Demand, c)
	if c.Dos != nil {
		first.Dos = c.Dos[:1]
	}
	s.ByR, err = vary(ctx, g, first, []float64{0.25, 0.5, 1, 1.5}, func(c *Config, factor float64) { c.R *= factor })
	if err != nil {
		return nil, err
	}
	s.ByEps, err = vary(ctx, g, first, []float64{0.1, 0.5, 0.9}, func(c *Config, eps float64) { c.Eps = eps })
	return s, err
}

// SurveyBuiltin is [Survey] for a model that is trained here. It also sets the model beside its twin,
// and tests claim C7 on the given number of seeds where that can be done.
func SurveyBuiltin(ctx context.Context, m *models.Model, c Config, seeds int) (*results.MarginSurvey, error) {
	s, err := Survey(ctx, m, c)
	if err != nil {
		return nil, err
	}
	c.Measure = s.Interventions[0].Measured != nil
	if s.ByModel, err = besideTwin(ctx, m, reconstructionAt(s.Demand, c)); err != nil {
		return nil, err
	}
	if s.NoLambda1 = whyNoLambda1(m.Config); s.NoLambda1 != "" {
		return s, nil
	}
	unsmoothed := reconstructionAt(s.Demand, Config{Images: c.Images, Measure: true})
	s.Lambda1, err = acrossLambda1(ctx, m.Config, unsmoothed, seeds)
	return s, err
}

// reconstructionAt returns c with a fixed demand, and no intervention.
func reconstructionAt(demand margin.Demand, c Config) Config {
	c.R = demand.R
	c.Eps = demand.Eps
	c.Dos = []dataset.Do{nil}
	return c
}

// vary finds the margins once for each value, which change puts into a copy of c.
func vary(
	ctx context.Context, g models.Generator, c Config, values []float64, change func(*Config, float64),
) (reports []*margin.Report, err error) {
	for _, value := range values {
		changed := c
		change(&changed, value)
		r, err := Find(ctx, g, changed)
		if err != nil {
			return nil, err
		}
		reports = append(reports, r)
	}
	return reports, nil
}

func trainAndFind(ctx context.Context, training models.Config, c Config) (*margin.Report, error) {
	m, err := models.Train(ctx, training)
	if err != nil {
		return nil, err
	}
	return Find(ctx, m, c)
}

// besideTwin returns the margins of the model, and of its plain twin if it has one.
func besideTwin(ctx context.Context, m *models.Model, c Config) ([]*margin.Report, error) {
	own, err := Find(ctx, m, c)
	if err != nil {
		return nil, err
	}
	twin := m.Config
	twin.Model = m.Config.PlainTwin()
	twin.Name = twin.Model
	if twin.Model == "" {
		return []*margin.Report{own}, nil
	}
	plain, err := trainAndFind(ctx, twin, c)
	return []*margin.Report{own, plain}, err
}

// linearLike returns a VAE with the layer z = P·η that is held to the same constants as the given model.
func linearLike(like models.Config) models.Config {
	return models.Config{
		Data: like.Data, Graph: like.Graph, Backend: like.Backend, Steps: like.Steps, Rate: like.Rate,
		Model: "causalvae", Layer: models.Linear, Edges: models.Given,
		Lipschitz: cmp.Or(like.Lipschitz, new(models.Lipschitz)),
	}
}

// whyNoLambda1 returns the reason why claim C7 is not tested beside a model, or "" if it is.
func whyNoLambda1(like models.Config) string {
	if len(like.Graph.Edges()) == 0 {
		return "the graph has no edges, so its λ₁ cannot be varied"
	}
	if like.Smooth > 0 && like.Lipschitz == nil {
		return "it is about models with Lipschitz constants, which " +
			advice.Setting("--lipschitz", "Config.Lipschitz") + " trains"
	}
	training, err := linearLike(like).Resolve()
	if err == nil {
		err = training.Covered()
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

// acrossLambda1 tests claim C7. It trains [linearLike] on the graph's weights times 0, 1 and 2,
// and measures the margins.
func acrossLambda1(ctx context.Context, like models.Config, c Config, seeds int) (*results.Lambda1Sweep, error) {
	training := linearLike(like)
	var reports [][]*margin.Report
	for _, factor := range []float64{0, 1, 2} {
		var err error
		training.Graph, err = like.Graph.Reweighted(func(e dag.Edge) float64 { return factor * e.Weight })
		if err != nil {
			return nil, err
		}
		bySeed := make([]*margin.Report, seeds)
		for k := range bySeed {
			training.Seed = like.Seed + int64(k)
			if bySeed[k], err = trainAndFind(ctx, training, c); err != nil {
				return nil, err
			}
		}
		reports = append(reports, bySeed)
	}
	return claims.JudgeLambda1(reports), nil
}

package margins

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"cfrlab/lib/claims"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// maxSeeds limits a survey. Each seed trains a model for every λ₁.
const maxSeeds = 1000

// CheckSurvey returns what is wrong with a survey of the model of a resolved training, without training it.
func CheckSurvey(training models.Config, seeds int) error {
	if seeds < 1 || seeds > maxSeeds {
		return fmt.Errorf("a survey of margins takes from 1 to %d seeds, not %d", maxSeeds, seeds)
	}
	if len(training.Graph.Edges()) == 0 {
		return errors.New("the graph has no edges, so its λ₁ cannot be varied: leave out --out")
	}
	return nil
}

// Survey measures a model's margins under each intervention. It then varies r and ε under the first
// intervention, sets the model beside its twin, and tests claim C7 on the given number of seeds.
func Survey(ctx context.Context, m *models.Model, c Config, seeds int) (*results.MarginSurvey, error) {
	if err := CheckSurvey(m.Config, seeds); err != nil {
		return nil, err
	}
	c.Measure = true
	report, err := Find(ctx, m, c)
	if err != nil {
		return nil, err
	}
	s := &results.MarginSurvey{Report: report}
	reconstruction := Config{R: report.R, Eps: report.Eps, Images: c.Images, Dos: []dataset.Do{nil}, Measure: true}
	first := reconstruction
	if c.Dos != nil {
		first.Dos = c.Dos[:1]
	}
	s.ByR, err = vary(ctx, m, first, []float64{0.25, 0.5, 1, 1.5}, func(c *Config, factor float64) { c.R *= factor })
	if err != nil {
		return nil, err
	}
	s.ByEps, err = vary(ctx, m, first, []float64{0.1, 0.5, 0.9}, func(c *Config, eps float64) { c.Eps = eps })
	if err != nil {
		return nil, err
	}
	if s.ByModel, err = besideTwin(ctx, m, reconstruction); err != nil {
		return nil, err
	}
	s.Lambda1, err = acrossLambda1(ctx, m.Config, reconstruction, seeds)
	return s, err
}

// vary finds the margins once for each value, which change puts into a copy of c.
func vary(
	ctx context.Context, m *models.Model, c Config, values []float64, change func(*Config, float64),
) (reports []*margin.Report, err error) {
	for _, value := range values {
		changed := c
		change(&changed, value)
		r, err := Find(ctx, m, changed)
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

// acrossLambda1 tests claim C7. It trains VAEs that are held to the same constants as the given model, with the
// layer z = P·η on the graph's weights times 0, 1 and 2, and measures their margins.
func acrossLambda1(ctx context.Context, like models.Config, c Config, seeds int) (*results.Lambda1Sweep, error) {
	training := models.Config{
		Data: like.Data, Backend: like.Backend, Steps: like.Steps, Rate: like.Rate,
		Model: "causalvae", Layer: models.Linear, Edges: models.Given,
		Lipschitz: cmp.Or(like.Lipschitz, new(models.Lipschitz)),
	}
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

package study

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"cfrlab/internal/grid"
	"cfrlab/internal/readings"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/explain"
	"cfrlab/lib/features"
	"cfrlab/lib/metric"
)

// Explain predicts the cells of a study, and splits each into what the encoder misreads, what the graph passes on and
// what shows in the features. It trains what is missing, and decodes no corrupted image.
//
// The metric is by default the paired distance, which is the one that is split. Every model must show its latents.
func Explain(ctx context.Context, c Config) (*explain.Explanation, error) {
	c.Metric = cmp.Or(c.Metric, metric.Paired)
	p, err := c.Plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkExplainable(p); err != nil {
		return nil, err
	}
	extractors, err := p.OpenExtractors(ctx)
	if err != nil {
		return nil, err
	}
	e := &explain.Explanation{Setting: c.setting(p)}
	e.Features = extractors.Features.Name()
	e.FeaturesKey = extractors.Features.Key()
	e.Weights = features.WeightsOf(extractors.Features)
	e.StepLimit = extractors.Reader.Trained.StepLimit
	for _, seed := range p.Seeds {
		if err := explainSeed(ctx, e, p, extractors, seed); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func checkExplainable(p grid.Plan) error {
	if slices.ContainsFunc(p.Corruptions, corrupt.Kind.IsAttack) {
		return errors.New("an attack runs the whole model, so it cannot be predicted: a study measures it")
	}
	for _, g := range p.Own {
		if err := readings.Check(g); err != nil {
			return err
		}
	}
	return nil
}

func explainSeed(ctx context.Context, e *explain.Explanation, p grid.Plan, x grid.Extractors, seed int64) error {
	all, err := p.OpenModels(ctx, seed)
	if err != nil {
		return err
	}
	for _, m := range all {
		card, err := p.Exam(x).Card(ctx, m, seed)
		if err != nil {
			return err
		}
		e.Cards = append(e.Cards, card)
		e.StepLimit = max(e.StepLimit, card.StepLimit)
		read, cells, err := readings.Explain(ctx, p, x.Features, m, seed)
		if err != nil {
			return err
		}
		e.Add(read, cells)
	}
	return nil
}

package study

import (
	"context"

	"cfrlab/internal/grid"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/progress"
)

// Ask puts to a model every request that [Run] would if the model were in c.Own, and ignores the answers.
// A model on another machine uses it to write its requests down.
func Ask(ctx context.Context, c Config, model models.Generator) error {
	c.Own = []models.Generator{model}
	p, err := c.Plan(ctx)
	if err != nil {
		return err
	}
	p.Trainings = nil
	reader, err := features.Tune(ctx, p.Data, p.Backend)
	if err != nil {
		return err
	}
	ctx = progress.Silent(ctx) // nothing is measured
	if _, err := p.Exam(grid.Extractors{Reader: reader}).Measure(ctx, model); err != nil {
		return err
	}
	for _, seed := range p.Seeds {
		all, err := p.OpenModels(ctx, seed)
		if err != nil {
			return err
		}
		if err := grid.New(p, reader, p.Probes(all), seed).Ask(ctx); err != nil {
			return err
		}
	}
	return nil
}

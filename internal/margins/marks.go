package margins

import (
	"cmp"
	"context"
	"slices"

	"cfrlab/internal/grid"
	"cfrlab/internal/identity"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
)

// mark copies the marks of the model's quality card to the report.
func (p plan) mark(ctx context.Context, m identity.Model, r *margin.Report) error {
	info := p.Data.Info()
	intervenes := slices.ContainsFunc(p.Dos, func(do dataset.Do) bool { return len(do) > 0 })
	hasIdentity := info.Free > 0 || dataset.HasSubjects(p.Data)
	if !intervenes && !hasIdentity {
		return nil // the model can then only have collapsed, which the report sees by itself
	}
	card, err := p.card(ctx, m)
	if err != nil {
		return err
	}
	for _, mark := range card.Marks() {
		r.Marks = append(r.Marks, string(mark))
	}
	for k, do := range p.Dos {
		variables, _ := grid.DescribeDo(info, do)
		r.Interventions[k].Marks = results.VariableMarks([]results.Card{card}, variables...)
	}
	return nil
}

func (p plan) card(ctx context.Context, m identity.Model) (results.Card, error) {
	base := models.Config{Data: p.Data}
	if trained, ours := m.Generator.(*models.Model); ours {
		base.Backend = trained.Config.Backend
	}
	base, err := base.Resolve()
	if err != nil {
		return results.Card{}, err
	}
	reader, err := features.Tune(ctx, p.Data, base.Backend)
	if err != nil {
		return results.Card{}, err
	}
	study := grid.Plan{
		Data: p.Data, Graph: cmp.Or(m.Info().Graph, base.Graph), Backend: base.Backend,
		Items: dataset.Select(p.Data, dataset.Test, 0), C: []float64{p.Data.Info().DefaultC()},
	}
	return study.Exam(grid.Extractors{Reader: reader}).Card(ctx, m, m.Info().Seed)
}

package margins

import (
	"cmp"
	"context"
	"slices"

	"cfrlab/internal/grid"
	"cfrlab/internal/store"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
	"cfrlab/lib/truth"
)

// addQuality fills in how good the model is. A smoothed model is judged with its noise,
// since noise that drowns the image gives any model a large margin.
func (p plan) addQuality(ctx context.Context, m subject, r *margin.Report) error {
	type meanErrors struct{ Reconstruction, MeanImage float64 }
	key, err := store.NewKey("reconstruction", version, m.key, len(p.images))
	if err != nil {
		return err
	}
	e, err := stored(ctx, m, key, func() (e meanErrors, err error) {
		drawn, err := models.Counterfactual(ctx, m.Generator, p.images)
		if err != nil {
			return e, err
		}
		mean, err := dataset.MeanImage(ctx, p.Data)
		if err != nil {
			return e, err
		}
		e.Reconstruction = truth.Difference(p.images, drawn...)
		e.MeanImage = truth.Difference(p.images, mean)
		return e, nil
	})
	if err != nil {
		return err
	}
	r.Reconstruction = e.Reconstruction
	r.MeanImage = e.MeanImage
	if err := p.copyCard(ctx, m, r); err != nil {
		return err
	}
	r.Marks = r.AllMarks() // so that its JSON has them all
	return nil
}

// copyCard copies the marks and the counterfactual errors of the model's quality card to the report.
func (p plan) copyCard(ctx context.Context, m subject, r *margin.Report) error {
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
		r.Interventions[k].Error = counterfactualError(card, variables)
	}
	return nil
}

// counterfactualError is the largest of the card's errors for some variables, or nil if it has none for them.
func counterfactualError(card results.Card, variables []string) *float64 {
	var known []float64
	for _, effect := range card.Effects {
		if effect.Error.Known && slices.Contains(variables, effect.Variable) {
			known = append(known, effect.Error.Value)
		}
	}
	if known == nil {
		return nil
	}
	return new(slices.Max(known))
}

func (p plan) card(ctx context.Context, m subject) (results.Card, error) {
	base := models.Config{Data: p.Data}
	if trained, ours := m.base.(*models.Model); ours {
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
	return study.Exam(grid.Extractors{Reader: reader}).Card(ctx, m.Model, m.Info().Seed)
}

package answer

import (
	"context"
	"slices"

	"cfrlab/lib/chart"
	"cfrlab/lib/results"
)

// Picture shows a counterfactual failing: the cell with the highest distance, on the last seed of the model that
// the findings are about. It runs that model, so the chart has an error for a study that was read from files.
func (a *Answer) Picture(ctx context.Context) *chart.Chart {
	s := a.study
	lastSeed := s.Seeds[len(s.Seeds)-1]
	interventions := a.interventionsOn(a.subject, a.mainKind())
	var worst results.Row
	for _, r := range s.Rows {
		eligible := r.Model == a.subject && r.Seed == lastSeed && slices.Contains(interventions, r.Intervention)
		if eligible && (worst.Model == "" || r.Distance > worst.Distance) {
			worst = r
		}
	}
	return chart.Drift(ctx, s, worst)
}

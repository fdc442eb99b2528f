package report

import (
	"context"
	"path/filepath"
	"slices"

	"cfrlab/lib/chart"
	"cfrlab/lib/results"
)

// WriteMargins saves margins.json and margins.html in dir.
func WriteMargins(ctx context.Context, s *results.MarginSurvey, dir string) error {
	err := writeJSON(filepath.Join(dir, "margins.json"), struct {
		Format int `json:"format"`
		*results.MarginSurvey
	}{1, s})
	if err != nil {
		return err
	}
	var p page
	p.add(Heading("Under each intervention"), chart.Margins(s.Report), s.Table(), s.ConstantTable(),
		Heading("What is demanded"), chart.MarginsAgainst(chart.R, s.ByR...), chart.MarginsAgainst(chart.Eps, s.ByEps...),
		Heading("Causal against plain"), chart.MarginsOfModels(s.ByModel...),
		Heading("Against λ₁"), chart.MarginsAgainst(chart.Lambda1, slices.Concat(s.Lambda1.Reports...)...), s.Lambda1.Table())
	return WritePage(ctx, filepath.Join(dir, "margins.html"), "Margins of "+s.Label()+" on "+s.Dataset, p...)
}

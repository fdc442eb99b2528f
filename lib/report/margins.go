package report

import (
	"context"
	"path/filepath"
	"slices"

	"cfrlab/lib/chart"
	"cfrlab/lib/guard"
	"cfrlab/lib/results"
)

// MarginPage is the name of the page in a margin survey's folder.
const MarginPage = "margins.html"

const (
	marginSummary = "margins.json"
	marginFormat  = 1
)

// WriteMargins saves margins.json and margins.html in dir. A survey does not hold all
// of its model's settings, so one counts as the same as another only if its numbers are.
func WriteMargins(ctx context.Context, s *results.MarginSurvey, dir string) error {
	files, err := MarginFiles(ctx, s, dir)
	if err != nil {
		return err
	}
	return guard.New(ctx, Work("margin", s)).Write(files...)
}

// PrepareMargins is [Prepare] for a margin survey. settings holds all that tells it from another survey.
// The guard writes the [MarginFiles].
func PrepareMargins(ctx context.Context, dir string, settings ...any) (*guard.Guard, error) {
	outputs := guard.New(ctx, Work("margin", settings...))
	return outputs, outputs.Check(filepath.Join(dir, marginSummary), filepath.Join(dir, MarginPage))
}

// MarginFiles builds what [WriteMargins] saves, and writes nothing.
func MarginFiles(ctx context.Context, s *results.MarginSurvey, dir string) ([]guard.File, error) {
	summary, err := indentedJSON(struct {
		Format int `json:"format"`
		*results.MarginSurvey
	}{Format: marginFormat, MarginSurvey: s})
	if err != nil {
		return nil, err
	}
	var p page
	p.add(Heading("Under each intervention"), chart.Margins(s.Report), s.Table(), s.ConstantTable())
	p.add(Heading("What is demanded"),
		chart.MarginsAgainst(chart.R, s.ByR...), chart.MarginsAgainst(chart.Eps, s.ByEps...))
	p.add(Heading("Causal against plain"), chart.MarginsOfModels(s.ByModel...))
	p.add(Heading("Against λ₁"),
		chart.MarginsAgainst(chart.Lambda1, slices.Concat(s.Lambda1.Reports...)...), s.Lambda1.Table())
	text, err := render(ctx, "Margins of "+s.Label()+" on "+s.Dataset, p.shown())
	if err != nil {
		return nil, err
	}
	return []guard.File{
		{Path: filepath.Join(dir, marginSummary), Data: summary},
		{Path: filepath.Join(dir, MarginPage), Data: text},
	}, nil
}

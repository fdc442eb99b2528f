package report

import (
	"context"
	"path/filepath"

	"cfrlab/lib/chart"
	"cfrlab/lib/guard"
	"cfrlab/lib/results"
)

// MarginPage is the name of the page in a margin survey's folder.
const MarginPage = "margins.html"

const (
	marginSummary = "margins.json"
	marginFormat  = 2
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
	p.add(Heading("Under each intervention"), chart.Margins(s.Report), s.Table())
	if s.Refusal == "" {
		p.add(s.ConstantTable())
	}
	p.add(Heading("What is demanded"),
		chart.MarginsAgainst(chart.R, s.ByR...), chart.MarginsAgainst(chart.Eps, s.ByEps...))
	if len(s.ByModel) > 0 {
		p.add(Heading("Causal against plain"), chart.MarginsOfModels(s.ByModel...))
	}
	if s.Lambda1 != nil {
		p.add(Heading("Against λ₁"), chart.MarginsAgainstLambda1(s.Lambda1), s.Lambda1.Table())
	} else if s.NoLambda1 != "" {
		p.add(Heading("Against λ₁"), Paragraph("Claim C7 is not tested: "+s.NoLambda1+"."))
	}
	text, err := render(ctx, "Margins of "+s.Label()+" on "+s.Dataset, p.shown())
	if err != nil {
		return nil, err
	}
	return []guard.File{
		{Path: filepath.Join(dir, marginSummary), Data: summary},
		{Path: filepath.Join(dir, MarginPage), Data: text},
	}, nil
}

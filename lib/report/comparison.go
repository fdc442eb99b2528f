package report

import (
	"context"
	"path/filepath"

	"cfrlab/lib/compare"
	"cfrlab/lib/guard"
	"cfrlab/lib/results"
)

// The files of a comparison's folder.
const (
	ComparisonPage    = "comparison.html"
	comparisonSummary = "comparison.json"
)

// WriteComparison saves comparison.json and comparison.html in dir, and the page's charts and tables in two
// subfolders. It replaces only a comparison of models of the same names, in the same setting.
func WriteComparison(ctx context.Context, c *compare.Comparison, dir string) error {
	summary, err := indentedJSON(c)
	if err != nil {
		return err
	}
	blocks := comparisonSections(c)
	text, err := render(ctx, "Comparison on "+c.Setting.Dataset, blocks.shown())
	if err != nil {
		return err
	}
	files := []guard.File{
		{Path: filepath.Join(dir, comparisonSummary), Data: summary},
		{Path: filepath.Join(dir, ComparisonPage), Data: text},
	}
	files = append(files, blocks.exports(dir, ComparisonPage)...)
	return replaceFolder(ctx, comparisonGuard(ctx, c), dir, ComparisonPage, files)
}

// PrepareComparison checks that the comparison of a study's models may be saved in dir, before they are measured.
func PrepareComparison(ctx context.Context, setting results.Setting, dir string) error {
	planned, err := placeholder(ctx, setting)
	if err != nil {
		return err
	}
	c, err := compare.Models(planned)
	if err != nil {
		return err
	}
	c.Setting.N = setting.N
	paths := []string{filepath.Join(dir, comparisonSummary), filepath.Join(dir, ComparisonPage)}
	return comparisonGuard(ctx, c).Check(append(paths, comparisonSections(c).exportPaths(dir, ComparisonPage)...)...)
}

func comparisonGuard(ctx context.Context, c *compare.Comparison) *guard.Guard {
	var names []string
	for _, m := range c.Models {
		names = append(names, m.Name)
	}
	s := c.Setting
	work := Work("comparison", sorted(names), s.DatasetKey, s.Features, s.Measure, s.N, s.Corruptions, s.Severities)
	return guard.New(ctx, work)
}

// comparisonSections lays out the page of a comparison.
func comparisonSections(c *compare.Comparison) (p page) {
	var cards []results.Card
	for _, m := range c.Models {
		cards = append(cards, m.Quality...)
	}
	p.add(Paragraph(c.Conclusion), named("ratios", c.Table()), named("quality", c.QualityTable()))
	p.add(c.InterventionChart(), named("ratios-by-intervention", c.InterventionTable()))
	p.add(c.CorruptionChart(), named("ratios-by-corruption", c.CorruptionTable()))
	p.add(Heading("Each model on each seed"),
		results.ModelTable(cards...), results.QualityTable(cards...), results.KeyTable(cards...))
	return p
}

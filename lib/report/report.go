// Package report writes a study's folder: its tables, and a page that works offline.
package report

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"

	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
	"cfrlab/lib/chart"
	"cfrlab/lib/results"
)

//go:embed report.css
var style string

// Write saves results.csv, summary.json and report.html in dir.
func Write(ctx context.Context, s *results.Study, dir string) error {
	if err := writeTables(filepath.Join(dir, "results.csv"), s.CSV(), filepath.Join(dir, "summary.json"), s.Summary()); err != nil {
		return err
	}
	return WritePage(ctx, filepath.Join(dir, "report.html"), "Counterfactual robustness on "+s.Dataset, sections(s)...)
}

func writeTables(csvPath string, csv []byte, jsonPath string, summary any) error {
	if err := safefile.Write(csvPath, csv); err != nil {
		return err
	}
	text, err := json.MarshalIndent(summary, "", "  ")
	if err != nil {
		return err
	}
	return safefile.Write(jsonPath, append(text, '\n'))
}

// Block is a part of a page, such as a chart or a table.
type Block interface{ HTML() string }

// Heading starts a section.
type Heading string

// HTML implements [Block].
func (h Heading) HTML() string { return "<h2>" + html.EscapeString(string(h)) + "</h2>" }

// Paragraph is plain text.
type Paragraph string

// HTML implements [Block].
func (p Paragraph) HTML() string { return "<p>" + html.EscapeString(string(p)) + "</p>" }

// WritePage saves blocks as one HTML file that needs no other.
func WritePage(ctx context.Context, path, title string, blocks ...Block) error {
	file, err := setup.ECharts.File(ctx)
	if err != nil {
		return err
	}
	echarts, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var page strings.Builder
	fmt.Fprintf(&page, `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">`+
		`<link rel="icon" href="data:,"><title>%s</title><style>%s</style><script>%s</script><body><h1>%[1]s</h1>`,
		html.EscapeString(title), style, echarts)
	for _, block := range blocks {
		page.WriteString("\n" + block.HTML())
	}
	return safefile.Write(path, []byte(page.String()+"\n</body></html>\n"))
}

func sections(s *results.Study) []Block {
	blocks := []Block{
		Paragraph(fmt.Sprintf("Each figure is the Fréchet distance between a model's counterfactuals of %d corrupted test images "+
			"and of the same images clean, on %s features. It holds in this setting only: the %s profile, c = %v, seeds %v, the %s backend.",
			s.N, s.Features, s.Profile, s.C, s.Seeds, s.Backend)),
		Heading("What the graph predicts"), chart.Graph(s.Scores), s.Scores.Table(),
		Heading("What was measured"), s.Table(),
	}
	if noises := s.Noises(); len(noises) > 0 && len(noises) < len(s.Corruptions) {
		blocks = append(blocks, chart.Robustness(s, noises...))
	}
	blocks = append(blocks, chart.Robustness(s))
	for _, model := range s.Models {
		blocks = append(blocks, chart.Grid(s, model))
	}
	blocks = append(blocks, Heading("Whether the models are any good"),
		Paragraph("A model that ignores its input is perfectly robust, so read the distances beside these errors."),
		results.ModelTable(s.Cards...), results.QualityTable(s.Cards...))
	for _, card := range s.Cards[:min(len(s.Cards), len(s.Models))] { // the first seed
		blocks = append(blocks, chart.Examples(card))
	}
	return blocks
}

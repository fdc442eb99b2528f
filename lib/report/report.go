// Package report writes a study's folder: its tables, and a page that works offline.
package report

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"path/filepath"
	"strings"

	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
	"cfrlab/lib/results"
)

//go:embed report.css
var style string

// Write saves results.csv, summary.json and report.html in dir.
func Write(ctx context.Context, s *results.Study, dir string) error {
	if err := writeTables(filepath.Join(dir, results.RowsFile), s.CSV(), filepath.Join(dir, results.SummaryFile), s.Summary()); err != nil {
		return err
	}
	return WritePage(ctx, filepath.Join(dir, "report.html"), "Counterfactual robustness on "+s.Dataset, sections(s)...)
}

func writeTables(csvPath string, csv []byte, jsonPath string, summary any) error {
	if err := safefile.Write(csvPath, csv); err != nil {
		return err
	}
	return writeJSON(jsonPath, summary)
}

func writeJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return safefile.Write(path, append(text, '\n'))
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
	echarts, err := setup.ECharts.Read(ctx)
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

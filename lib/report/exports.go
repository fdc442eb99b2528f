package report

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/lib/chart"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/guard"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// The subfolders that hold a page's charts as SVG, and its tables as LaTeX.
const (
	FiguresFolder = "figures"
	TablesFolder  = "tables"
)

// latexDocument takes the commands that read a page's tables. pdflatex compiles it by itself.
const latexDocument = `\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
%s\end{document}
`

// namedTable is a table of a page, and the name of its LaTeX file without the extension.
type namedTable struct {
	table.Table
	name string
}

func named(name string, t table.Table) namedTable { return namedTable{Table: t, name: name} }

func (t namedTable) path(dir string) string { return filepath.Join(dir, TablesFolder, t.name+".tex") }

// documentPath is where a page's [latexDocument] goes, such as tables/report.tex for report.html.
func documentPath(dir, pageName string) string {
	return filepath.Join(dir, TablesFolder, strings.TrimSuffix(pageName, ".html")+".tex")
}

func figurePath(dir string, c *chart.Chart) string {
	return filepath.Join(dir, FiguresFolder, c.Name()+".svg")
}

// charts lists the page's charts that could be drawn.
func (p page) charts() []*chart.Chart {
	var all []*chart.Chart
	for _, block := range p {
		switch block := block.(type) {
		case *chart.Chart:
			all = append(all, block)
		case chart.Panels:
			all = append(all, block.Charts...)
		}
	}
	return slices.DeleteFunc(all, func(c *chart.Chart) bool { return c.Err() != nil })
}

// tables lists the page's named tables, the empty ones too.
func (p page) tables() []namedTable {
	var all []namedTable
	for _, block := range p {
		if t, isTable := block.(namedTable); isTable {
			all = append(all, t)
		}
	}
	return all
}

// exports returns the page's figures and tables as files under dir.
func (p page) exports(dir, pageName string) []guard.File {
	var files []guard.File
	for _, c := range p.charts() {
		files = append(files, guard.File{Path: figurePath(dir, c), Data: []byte(c.SVG())})
	}
	var inputs strings.Builder
	for _, t := range p.tables() {
		if !t.Empty() {
			files = append(files, guard.File{Path: t.path(dir), Data: []byte(t.LaTeX())})
			inputs.WriteString(`\input{` + t.name + ".tex}\n")
		}
	}
	document := fmt.Appendf(nil, latexDocument, inputs.String())
	return append(files, guard.File{Path: documentPath(dir, pageName), Data: document})
}

// exportPaths lists every path that [page.exports] may use for a page with these blocks.
func (p page) exportPaths(dir, pageName string) []string {
	paths := []string{documentPath(dir, pageName)}
	for _, c := range p.charts() {
		paths = append(paths, figurePath(dir, c))
	}
	for _, t := range p.tables() {
		paths = append(paths, t.path(dir))
	}
	return paths
}

// placeholder is a study of the setting in which every distance is 1. A figure's name does not depend on what
// was measured, so this study's page names the files that the real one will write.
func placeholder(ctx context.Context, setting results.Setting) (*results.Study, error) {
	s := &results.Study{Setting: setting}
	graph, err := dag.Parse(setting.Graph)
	if err != nil {
		return nil, err
	}
	if s.Scores, err = ers.Score(ctx, graph); err != nil {
		return nil, err
	}
	s.N = 2 // the least that has intervals
	s.Subjects = nil
	s.Seeds = s.Seeds[:1]
	s.Importance = map[string]float64{}
	examples := [][]*picture.Image{{picture.New(1, 1)}}
	s.Redraw = func(context.Context, results.Row) (results.Drift, error) {
		return results.Drift{Clean: examples[0]}, nil
	}
	for _, model := range s.Models {
		s.Cards = append(s.Cards, results.Card{Model: model, Seed: s.Seeds[0], Examples: examples})
		for _, intervention := range s.Interventions {
			s.Importance[intervention] = 1
			s.Rows = append(s.Rows, placeholderRows(s.Setting, model, intervention)...)
		}
	}
	s.Record(nil, nil)
	return s, nil
}

func placeholderRows(s results.Setting, model, intervention string) []results.Row {
	var rows []results.Row
	for _, one := range s.Cases(intervention, s.Values...) {
		for _, corruption := range s.Corruptions {
			for _, severity := range s.Severities {
				rows = append(rows, results.Row{
					Model: model, Seed: s.Seeds[0], Intervention: intervention, C: one.C, Value: one.Value,
					Corruption: corruption, Severity: severity, Distance: 1,
				})
			}
		}
	}
	return rows
}

// replaceFolder writes the files, and then removes the figures, tables and influences that they do not include
// and that an earlier run left in dir. The page's record says which work that run was.
func replaceFolder(ctx context.Context, outputs *guard.Guard, dir, pageName string, files []guard.File) error {
	earlier := guard.WorkOf(filepath.Join(dir, pageName))
	if err := outputs.Write(files...); err != nil {
		return err
	}
	if earlier == "" {
		return nil
	}
	candidates := []string{filepath.Join(dir, results.InfluenceFile)}
	for _, folder := range []string{FiguresFolder, TablesFolder} {
		entries, _ := os.ReadDir(filepath.Join(dir, folder))
		for _, entry := range entries {
			candidates = append(candidates, filepath.Join(dir, folder, entry.Name()))
		}
	}
	for _, path := range candidates {
		isCurrent := slices.ContainsFunc(files, func(f guard.File) bool { return f.Path == path })
		if isCurrent || guard.WorkOf(path) != earlier {
			continue
		}
		removed, err := outputs.Discard(path, earlier)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case !removed:
			progress.Notice(ctx, "%s is of an earlier run. It was changed or is in use, so it is left as it is.", path)
		}
	}
	return nil
}

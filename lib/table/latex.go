package table

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// rowsPerFloat is the most rows in one table environment, which cannot run over a page.
	rowsPerFloat = 30
	// maxUnwrapped is the most letters that a cell has before its column wraps.
	maxUnwrapped = 44
	// wrappedColumn is the specification of such a column.
	wrappedColumn = `p{0.4\linewidth}`
	// shrinkToFit starts a box that is scaled down if it is wider than the text.
	shrinkToFit = `\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%`
)

// LaTeX lays the table out for pdflatex, with the packages booktabs and graphicx. It is all ASCII.
// The title is the caption, and a long table goes on in further floats.
func (t Table) LaTeX() string {
	lines := []string{`% Needs \usepackage{booktabs,graphicx}`}
	parts := slices.Collect(slices.Chunk(t.Rows, rowsPerFloat))
	for k, rows := range parts {
		lines = append(lines, `\begin{table}[htbp]`, `\centering\small`)
		switch {
		case t.Title != "" && k == 0:
			lines = append(lines, `\caption{`+LaTeXText(t.Title)+`}`)
		case t.Title != "":
			lines = append(lines, `\caption{`+LaTeXText(t.Title)+`, continued}`)
		}
		lines = append(lines, shrinkToFit, `\begin{tabular}{`+t.latexColumns()+`}`)
		lines = append(lines, `\toprule`, latexRow(t.Header), `\midrule`)
		for _, row := range rows {
			lines = append(lines, latexRow(row))
		}
		lines = append(lines, `\bottomrule`, `\end{tabular}}`)
		if k == len(parts)-1 && len(t.Notes) > 0 {
			lines = append(lines, `\par\smallskip\raggedright\footnotesize`)
			for _, note := range t.Notes {
				lines = append(lines, LaTeXText(note)+`\par`)
			}
		}
		lines = append(lines, `\end{table}`)
	}
	return strings.Join(lines, "\n") + "\n"
}

func (t Table) latexColumns() string {
	var columns []string
	for _, row := range append([][]string{t.Header}, t.Rows...) {
		for i, cell := range row {
			if i == len(columns) {
				columns = append(columns, "l")
			}
			if utf8.RuneCountInString(cell) > maxUnwrapped && strings.Contains(cell, " ") {
				columns[i] = wrappedColumn
			}
		}
	}
	return strings.Join(columns, "")
}

func latexRow(cells []string) string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = LaTeXText(cell)
	}
	return strings.Join(escaped, " & ") + ` \\`
}

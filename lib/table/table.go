// Package table shows rows of results, the same in a terminal, a notebook, a report and a paper.
// Read table.go first. latex.go lays a table out for LaTeX.
package table

import (
	"html"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/text/unicode/bidi"
)

// Table is text in rows and columns, with notes below.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
	Notes  []string
}

// Empty reports whether the table has no rows.
func (t Table) Empty() bool { return len(t.Rows) == 0 }

// String lays the table out for a terminal.
func (t Table) String() string {
	var text strings.Builder
	if t.Title != "" {
		text.WriteString(Printable(t.Title) + "\n\n")
	}
	const gap = 2 // spaces between columns
	columns := tabwriter.NewWriter(&text, 0, 0, gap, ' ', 0)
	for _, row := range append([][]string{t.Header}, t.Rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Printable(cell)
		}
		_, _ = columns.Write([]byte(strings.Join(cells, "\t") + "\n")) // writing to memory cannot fail
	}
	_ = columns.Flush()
	if len(t.Notes) > 0 {
		text.WriteString("\n")
	}
	for _, note := range t.Notes {
		text.WriteString(Printable(note) + "\n")
	}
	return text.String()
}

// Printable escapes the control characters in a user's text, so that a terminal does not act on them.
func Printable(s string) string {
	if !strings.ContainsFunc(s, unicode.IsControl) {
		return s
	}
	quoted := strconv.Quote(s)
	return quoted[1 : len(quoted)-1]
}

// Arrow joins names with " → ". Between two right-to-left names, such as Hebrew or Arabic ones, a browser would swap
// the names and leave the arrow as it is, so each is isolated.
func Arrow(names ...string) string {
	isolated := make([]string, len(names))
	for i, name := range names {
		isolated[i] = Isolate(name)
	}
	return strings.Join(isolated, " → ")
}

// Isolate puts Unicode's isolate characters around a right-to-left name. It then cannot reorder the text around it.
func Isolate(name string) string {
	const firstStrongIsolate, popIsolate = "\u2068", "\u2069"
	if !strings.ContainsFunc(name, rightToLeft) {
		return name
	}
	return firstStrongIsolate + name + popIsolate
}

func rightToLeft(r rune) bool {
	properties, _ := bidi.LookupRune(r)
	return slices.Contains([]bidi.Class{bidi.R, bidi.AL, bidi.AN}, properties.Class())
}

// maxRows keeps the table of a huge graph from freezing a page.
const maxRows = 200

// HTML lays the table out for a page. Its classes stop MathJax from reading users' names as formulas.
func (t Table) HTML() string {
	var page strings.Builder
	page.WriteString(`<div class="cfr-table tex2jax_ignore mathjax_ignore">`)
	if t.Title != "" {
		page.WriteString("<p><b>" + html.EscapeString(t.Title) + "</b></p>")
	}
	row := func(tag string, cells []string) {
		page.WriteString("<tr>")
		for _, cell := range cells {
			page.WriteString("<" + tag + ` style="text-align:left">` + html.EscapeString(cell) + "</" + tag + ">")
		}
		page.WriteString("</tr>")
	}
	page.WriteString(`<table style="margin:0 0 .6em 0"><thead>`)
	row("th", t.Header)
	page.WriteString("</thead><tbody>")
	for _, cells := range t.Rows[:min(len(t.Rows), maxRows)] {
		row("td", cells)
	}
	page.WriteString("</tbody></table>")
	if more := len(t.Rows) - maxRows; more > 0 {
		page.WriteString("<p>and " + strconv.Itoa(more) + " more rows</p>")
	}
	for _, note := range t.Notes {
		page.WriteString(`<p style="margin:0 0 .2em 0;font-size:90%">` + html.EscapeString(note) + "</p>")
	}
	page.WriteString("</div>")
	return page.String()
}

// Number writes a distance to three significant digits. From a thousand to ten million, it writes a whole number.
func Number(x float64) string {
	const roundsToThousand, tenMillion = 999.5, 1e7
	if x >= roundsToThousand && x < tenMillion {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// Marked writes a name with its marks, if it has any: "scmvae (loses identity)".
func Marked[T ~string](name string, marks ...T) string {
	if len(marks) == 0 {
		return name
	}
	return name + " (" + JoinMarks(marks) + ")"
}

// JoinMarks writes marks as one text, for a cell of a table.
func JoinMarks[T ~string](marks []T) string {
	texts := make([]string, len(marks))
	for k, mark := range marks {
		texts[k] = string(mark)
	}
	return strings.Join(texts, "; ")
}

package dag

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cfrlab/internal/sheet"
)

// textStyle is how a format writes its list of variables and its edges.
type textStyle struct {
	quote        func(name string) string
	indent       string
	betweenNames string
	edge         string // a format for the cause, the effect and the weight
}

var (
	nativeStyle  = textStyle{quote: quoteUnlessPlain, betweenNames: ", ", edge: "%s -> %s : %s\n"}
	dagittyStyle = textStyle{quote: quoteWithBackslashes, betweenNames: "\n", edge: "%s -> %s [beta=\"%s\"]\n"}
	dotStyle     = textStyle{
		quote:        quoteWithBackslashes,
		indent:       "  ",
		betweenNames: "\n  ",
		edge:         "%s -> %s [weight=\"%s\", label=\"%[3]s\"]\n",
	}
)

func quoteUnlessPlain(name string) string {
	if isPlainName(name) {
		return name
	}
	return strconv.Quote(name)
}

func quoteWithBackslashes(name string) string { return `"` + addBackslashes.Replace(name) + `"` }

// String returns g in the native format. [Parse] reads it back equal, and in the same order.
func (g *Graph) String() string { return g.statements(nativeStyle) }

// Text returns g in a format that [Parse] reads back equal.
func (g *Graph) Text(format Format) (string, error) {
	switch format {
	case Native:
		return g.String(), nil
	case Dagitty:
		return "dag {\n" + g.statements(dagittyStyle) + "}\n", nil
	case DOT:
		return "digraph {\n" + g.statements(dotStyle) + "}\n", nil
	case EdgeList:
		return g.edgeListText(), nil
	case Matrix:
		return g.matrixText()
	}
	return "", fmt.Errorf("cannot write %s: choose native, dagitty, DOT or CSV", format)
}

// statements lists the variables, and then each edge on a line of its own.
func (g *Graph) statements(style textStyle) string {
	quoted := make([]string, g.Len())
	for i, name := range g.names {
		quoted[i] = style.quote(name)
	}
	var text strings.Builder
	text.WriteString(style.indent + strings.Join(quoted, style.betweenNames) + "\n")
	edgeLine := style.indent + style.edge
	for effect, links := range g.parents {
		for _, link := range links {
			fmt.Fprintf(&text, edgeLine, quoted[link.Parent], quoted[effect], sheet.Number(link.Weight))
		}
	}
	return text.String()
}

func (g *Graph) edgeListText() string {
	rows := [][]string{{"from", "to", "weight"}}
	for _, e := range g.Edges() {
		rows = append(rows, []string{sheet.Text(e.From), sheet.Text(e.To), sheet.Number(e.Weight)})
	}
	for i, inAnEdge := range variablesInEdges(g.parents) {
		if !inAnEdge {
			rows = append(rows, []string{sheet.Text(g.names[i]), "", ""})
		}
	}
	if slices.ContainsFunc(g.names, isMissingValue) {
		return quoteEveryCell(rows) // only quotes tell a variable named NA from a missing value
	}
	return string(sheet.Encode(rows))
}

// quoteEveryCell returns rows as CSV with all cells in quotes, which encoding/csv has no setting for.
func quoteEveryCell(rows [][]string) string {
	var text strings.Builder
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = quoteCell(value)
		}
		text.WriteString(strings.Join(cells, ",") + "\n")
	}
	return text.String()
}

func quoteCell(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func (g *Graph) matrixText() (string, error) {
	const bytesPerCell = len("0,")
	if bytesPerCell*g.Len()*g.Len() > MaxFileSize {
		return "", fmt.Errorf("a matrix of %d variables would pass the limit of 64 MiB: write an edge list", g.Len())
	}
	header := []string{""}
	var rows [][]string
	for _, name := range g.names {
		header = append(header, sheet.Text(name))
		row := slices.Repeat([]string{"0"}, 1+g.Len())
		row[0] = sheet.Text(name)
		rows = append(rows, row)
	}
	for effect, links := range g.parents {
		for _, link := range links {
			if link.Weight == 0 {
				return "", fmt.Errorf("a matrix would lose the edge %s -> %s, which weighs 0: write an edge list",
					g.names[link.Parent], g.names[effect])
			}
			rows[link.Parent][1+effect] = sheet.Number(link.Weight)
		}
	}
	return string(sheet.Encode(slices.Insert(rows, 0, header))), nil
}

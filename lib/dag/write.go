package dag

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"cfrlab/internal/sheet"
)

// String returns g in the native format. [Parse] reads it back equal, and in the same order.
func (g *Graph) String() string {
	return g.statements(func(name string) string {
		if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }) {
			return strconv.Quote(name)
		}
		return name
	}, "", ", ", "%s -> %s : %s\n")
}

// statements lists the variables, and then an edge a line.
func (g *Graph) statements(quote func(string) string, indent, between, edge string) string {
	quoted := make([]string, g.Len())
	for i, name := range g.names {
		quoted[i] = quote(name)
	}
	var text strings.Builder
	text.WriteString(indent + strings.Join(quoted, between) + "\n")
	for i, links := range g.parents {
		for _, link := range links {
			fmt.Fprintf(&text, indent+edge, quoted[link.Parent], quoted[i], sheet.Number(link.Weight))
		}
	}
	return text.String()
}

// Text returns g in a format that [Parse] reads back equal.
func (g *Graph) Text(format Format) (string, error) {
	quote := func(name string) string { return `"` + escape.Replace(name) + `"` }
	switch format {
	case Native:
		return g.String(), nil
	case Dagitty:
		return "dag {\n" + g.statements(quote, "", "\n", "%s -> %s [beta=\"%s\"]\n") + "}\n", nil
	case DOT:
		return "digraph {\n" + g.statements(quote, "  ", "\n  ", "%s -> %s [weight=\"%s\", label=\"%[3]s\"]\n") + "}\n", nil
	case EdgeList:
		return string(sheet.Encode(g.edgeRows())), nil
	case Matrix:
		rows, err := g.matrixRows()
		return string(sheet.Encode(rows)), err
	}
	return "", fmt.Errorf("cannot write %s: choose native, dagitty, DOT or CSV", format)
}

func (g *Graph) edgeRows() [][]string {
	rows, linked := [][]string{{"from", "to", "weight"}}, map[string]bool{}
	for _, e := range g.Edges() {
		rows, linked[e.From], linked[e.To] = append(rows, []string{sheet.Text(e.From), sheet.Text(e.To), sheet.Number(e.Weight)}), true, true
	}
	for _, name := range g.names {
		if !linked[name] {
			rows = append(rows, []string{sheet.Text(name), "", ""})
		}
	}
	return rows
}

func (g *Graph) matrixRows() ([][]string, error) {
	if 2*g.Len()*g.Len() > MaxFileSize {
		return nil, fmt.Errorf("a matrix of %d variables would pass the limit of 64 MiB: write an edge list", g.Len())
	}
	rows := [][]string{{""}}
	for _, name := range g.names {
		rows[0] = append(rows[0], sheet.Text(name))
		rows = append(rows, append([]string{sheet.Text(name)}, slices.Repeat([]string{"0"}, g.Len())...))
	}
	for v, links := range g.parents {
		for _, link := range links {
			if link.Weight == 0 {
				return nil, fmt.Errorf("a matrix would lose the edge %s -> %s, which weighs 0: write an edge list", g.names[link.Parent], g.names[v])
			}
			rows[1+link.Parent][1+v] = sheet.Number(link.Weight)
		}
	}
	return rows, nil
}

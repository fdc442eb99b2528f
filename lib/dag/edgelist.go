package dag

import (
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/internal/sheet"
)

type edgeColumns struct {
	from, to, weight, kind int // -1 if absent
	unused                 []string
}

func findEdgeColumns(header []string) (c edgeColumns, found bool) {
	find := func(words ...string) int {
		for _, word := range words {
			if i := slices.IndexFunc(header, func(h string) bool { return strings.EqualFold(strings.NewReplacer(" ", "", "_", "").Replace(h), word) }); i >= 0 {
				return i
			}
		}
		return -1
	}
	c.from = find("from", "cause", "source", "parent", "tail", "src", "fromnode", "node1")
	c.to = find("to", "effect", "target", "child", "head", "dst", "destination", "tonode", "node2")
	c.weight = find("weight", "beta", "coefficient", "coef", "value")
	c.kind = find("type", "edge", "interaction", "direction", "directed")
	if c.from < 0 || c.to < 0 {
		return c, false
	}
	for i, name := range header {
		if name != "" && !slices.Contains([]int{c.from, c.to, c.weight, c.kind}, i) {
			c.unused = append(c.unused, name)
		}
	}
	return c, true
}

func readEdgeRows(b *builder, t *sheet.Table, rows []sheet.Row, c edgeColumns) error {
	if c.weight < 0 && c.unused != nil {
		b.note(fmt.Sprintf("No column is named weight, so every edge weighs 1, and %s is not used.", names.List(c.unused)))
	}
	weighted := slices.ContainsFunc(rows, func(r sheet.Row) bool { return cell(r.Cells, c.weight) != "" })
	for _, r := range rows {
		if len(r.Cells) > len(t.Rows[0].Cells) && len(rows) < len(t.Rows) {
			return fmt.Errorf("line %d has more cells than the header: quote names with separators in them, and write numbers with a decimal point", r.Line)
		}
		if err := readEdgeRow(b, t, r.Cells, c, weighted); err != nil {
			return fmt.Errorf("line %d: %w", r.Line, err)
		}
	}
	return nil
}

func readEdgeRow(b *builder, t *sheet.Table, cells []string, c edgeColumns, weighted bool) (err error) {
	from, to, text := cell(cells, c.from), cell(cells, c.to), cell(cells, c.weight)
	if len(cells) == 1 {
		return fmt.Errorf("%.40q is no edge: remove it, or end it with a separator if it is a variable with none", cells[0])
	}
	if to == "" && text == "" { // a variable with no edge
		_, err := b.node(from)
		return err
	}
	operator := strings.ToLower(cell(cells, c.kind))
	switch {
	case operator == "undirected" || operator == "false" || operator == "0" && strings.EqualFold(t.Rows[0].Cells[c.kind], "directed"):
		operator = "--"
	case operator == "bidirected" || operator == "mutual":
		operator = "<->"
	case !strings.Contains(operator, "-") || strings.Trim(operator, "<>-o@") != "":
		operator = "->"
	}
	weight := 1.0
	if weighted && text == "" {
		return fmt.Errorf("the edge %s -> %s has no weight, though others have; pandas writes NaN so", from, to)
	}
	if weighted {
		if weight, err = t.Number(text); err != nil {
			return fmt.Errorf("the weight of %s -> %s: %w", from, to, err)
		}
	}
	a, err := newArrow([]string{from}, operator, []string{to})
	if err != nil {
		return err
	}
	return b.connect([]arrow{a}, weight)
}

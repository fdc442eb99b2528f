package dag

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"cfrlab/internal/sheet"
)

// readCSV reads an edge list or an adjacency matrix.
func readCSV(b *builder, text string) error {
	t, err := sheet.Parse(text, MaxEdges+MaxNodes+1, MaxNodes+1)
	if err != nil {
		return err
	}
	if len(t.Rows) == 0 {
		return nil
	}
	if columns, found := findEdgeColumns(t.Rows[0].Cells); found && !hasRowNames(t.Rows) {
		return readEdgeRows(b, t, t.Rows[1:], columns)
	}
	m, err := findMatrix(t)
	first := t.Rows[0].Cells
	if narrow := t.Width == 2 || t.Width == 3; narrow && (err != nil || m.hasLoop(t) && len(t.Rows) > t.Width) && mayBeEdges(t) {
		columns := edgeColumns{from: 0, to: 1, weight: 2, kind: -1}
		if _, err := t.Number(cell(first, 2)); err != nil && t.Width == 3 && cell(first, 2) != "" {
			return fmt.Errorf("line %d: name the columns from, to and weight, so that it is clear which is the cause", t.Rows[0].Line)
		}
		recurs := func(r sheet.Row) bool {
			return slices.Contains(r.Cells, first[0]) || slices.Contains(r.Cells, cell(first, 1))
		}
		if cell(first, 2) == "" && len(t.Rows) > 1 && !slices.ContainsFunc(t.Rows[1:], recurs) {
			return fmt.Errorf("line %d could be a header or an edge: make the first line from,to", t.Rows[0].Line)
		}
		b.note("The list has no header, so its first column is taken as the cause.")
		return readEdgeRows(b, t, t.Rows, columns)
	}
	if b.format = Matrix; err != nil {
		return err
	}
	return m.read(b, t)
}

func cell(cells []string, i int) string {
	if i < 0 || i >= len(cells) {
		return ""
	}
	return cells[i]
}

// mayBeEdges reports whether the first two columns could be names.
func mayBeEdges(t *sheet.Table) bool {
	return t.Rows[0].Cells[0] != "" && !hasRowNames(t.Rows) && !slices.ContainsFunc(t.Rows, func(r sheet.Row) bool {
		return slices.ContainsFunc(r.Cells[:min(2, len(r.Cells))], func(c string) bool {
			_, notWhole := strconv.Atoi(c)
			_, notNumber := t.Number(c)
			return notNumber == nil && notWhole != nil
		})
	})
}

// hasRowNames reports whether the rows are named like the columns, as in a matrix.
func hasRowNames(rows []sheet.Row) bool {
	header := rows[0].Cells
	return len(rows) > 2 && len(rows) == len(header) && !slices.ContainsFunc(rows[1:], func(r sheet.Row) bool {
		_, err := strconv.ParseFloat(cmp.Or(cell(r.Cells, 1), "0"), 64)
		return err != nil || !slices.Contains(header[1:], r.Cells[0])
	})
}

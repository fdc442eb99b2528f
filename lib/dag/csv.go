package dag

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cfrlab/internal/sheet"
)

// readCSV reads a table, which is an edge list or an adjacency matrix.
func readCSV(b *builder, text string) error {
	t, err := parseTable(text)
	if err != nil || len(t.Rows) == 0 {
		return err
	}
	list := edgeList{table: t, text: text}
	if columns, found := findEdgeColumns(t.Rows[0].Cells); found && !rowsAreNamedLikeColumns(t.Rows) {
		return list.readWithHeader(b, columns)
	}
	m, matrixErr := findMatrix(t)
	if mayBeEdges(t) {
		// The matrix of a DAG has only zeros on its diagonal.
		edgesFitBetter := len(t.Rows) > t.Width || areNumberedEdges(t)
		if matrixErr != nil || (m.hasSelfLoop() && edgesFitBetter) {
			return list.readWithoutHeader(b)
		}
	}
	b.format = Matrix
	if matrixErr != nil {
		return fmt.Errorf("%w. The formats read are %s", matrixErr, FormatsRead)
	}
	return m.read(b)
}

// readEdgeListFile reads a file whose extension says that it is no matrix.
func readEdgeListFile(b *builder, text string) error {
	t, err := parseTable(text)
	if err != nil || len(t.Rows) == 0 {
		return err
	}
	if _, hasHeader := findEdgeColumns(t.Rows[0].Cells); hasHeader || !mayBeEdges(t) {
		return readCSV(b, text)
	}
	list := edgeList{table: t, text: text}
	return list.readWithoutHeader(b)
}

// rIndex matches the [1,] and [,1] with which R prints the rows and columns of a matrix.
var rIndex = regexp.MustCompile(`(?m)(^|[ \t])\[(?:(\d+),|,(\d+))\]`)

func parseTable(text string) (*sheet.Table, error) {
	if strings.Contains(headOf(text), "[1,] ") || strings.Contains(headOf(text), " [,1]") {
		text = rIndex.ReplaceAllString(text, "$1$2$3")
	}
	return sheet.Parse(text, MaxEdges+MaxNodes+1, MaxNodes+1)
}

// cell returns one of a row's cells, or "" if the row has no such column.
func cell(cells []string, column int) string {
	if column < 0 || column >= len(cells) {
		return ""
	}
	return cells[column]
}

func isNumber(t *sheet.Table, text string) bool {
	_, err := t.Number(text)
	return err == nil
}

// mayBeEdges reports whether a table with no header could be a cause, an effect and perhaps a weight in
// each row. A variable may be named by an integer, but by no other number.
func mayBeEdges(t *sheet.Table) bool {
	if t.Width < 2 || t.Width > 3 || t.Rows[0].Cells[0] == "" || rowsAreNamedLikeColumns(t.Rows) {
		return false
	}
	for _, row := range t.Rows {
		for _, name := range row.Cells[:min(2, len(row.Cells))] {
			if isNumber(t, name) && !isInteger(name) && !isMissingValue(name) {
				return false
			}
		}
	}
	return true
}

// areNumberedEdges reports whether every row starts with two different whole numbers, and no two rows
// with the same two. Few small matrices look like that.
func areNumberedEdges(t *sheet.Table) bool {
	if t.Width < 2 || t.Width > 3 {
		return false
	}
	seen := map[[2]uint64]bool{}
	for _, row := range t.Rows {
		from, fromErr := strconv.ParseUint(cell(row.Cells, 0), 10, 64)
		to, toErr := strconv.ParseUint(cell(row.Cells, 1), 10, 64)
		pair := [2]uint64{min(from, to), max(from, to)}
		if fromErr != nil || toErr != nil || from == to || seen[pair] {
			return false
		}
		seen[pair] = true
	}
	return true
}

// rowsAreNamedLikeColumns reports whether each row starts with a name from the header and a number, as in a matrix.
func rowsAreNamedLikeColumns(rows []sheet.Row) bool {
	header := rows[0].Cells
	if len(rows) <= 2 || len(rows) != len(header) {
		return false
	}
	for _, row := range rows[1:] {
		_, err := strconv.ParseFloat(cmp.Or(cell(row.Cells, 1), "0"), 64)
		if err != nil || !slices.Contains(header[1:], row.Cells[0]) {
			return false
		}
	}
	return true
}

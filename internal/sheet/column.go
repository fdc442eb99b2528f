package sheet

import "slices"

// AddColumn adds a column to a header and its rows, unless all of its cells are empty.
func AddColumn(rows [][]string, name string, cells []string) {
	if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
		return
	}
	for i, cell := range append([]string{name}, cells...) {
		rows[i] = append(rows[i], cell)
	}
}

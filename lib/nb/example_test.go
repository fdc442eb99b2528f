package nb_test

import (
	"cfrlab/lib/nb"
	"cfrlab/lib/table"
)

func ExampleShow() {
	// In a notebook the table is HTML, and elsewhere text.
	nb.Show(table.Table{Header: []string{"variable"}, Rows: [][]string{{"angle"}}})
	// Output:
	// variable
	// angle
}

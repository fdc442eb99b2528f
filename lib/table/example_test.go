package table_test

import (
	"fmt"

	"cfrlab/lib/table"
)

func ExampleTable() {
	fmt.Print(table.Table{Header: []string{"variable", "ERS"}, Rows: [][]string{{"angle", "0"}}})
	// Output:
	// variable  ERS
	// angle     0
}

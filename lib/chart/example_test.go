package chart_test

import (
	"fmt"

	"cfrlab/lib/chart"
)

func ExampleBars() {
	c := chart.Bars(chart.Axes{Title: "Errors", X: "variable", Y: "error"}, []string{"a", "b"}, chart.Series{Name: "mine", Values: []float64{0.1, 0.4}})
	fmt.Print(c.CSV()) // in a cell: nb.Show(c)
	// Output:
	// variable,mine
	// a,0.1
	// b,0.4
}

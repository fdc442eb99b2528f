package chart_test

import (
	"context"
	"fmt"

	"cfrlab/findings"
	"cfrlab/lib/chart"
	"cfrlab/lib/nb"
)

func ExampleBars() {
	axes := chart.Axes{Title: "Errors", X: "variable", Y: "error"}
	errors := chart.Series{Name: "mine", Values: []float64{0.1, 0.4}}
	c := chart.Bars(axes, []string{"a", "b"}, errors)
	fmt.Print(c.CSV()) // in a cell: nb.Show(c)
	// Output:
	// variable,mine
	// a,0.1
	// b,0.4
}

func ExampleByCorruption() {
	study := nb.Must(findings.Open(context.Background(), "pendulum"))
	c := chart.ByCorruption(study, "scmvae").Scaled()
	fmt.Println(c.Name())
	// Output: scmvae-each-intervention-scaled-by-area
}

package metric_test

import (
	"fmt"

	"cfrlab/lib/metric"
	"cfrlab/lib/nb"
)

func ExampleReference_Measure() {
	clean := nb.Must(metric.Paired.Against([][]float64{{0}, {0}}))
	fmt.Printf("%+v\n", nb.Must(clean.Measure([][]float64{{1}, {3}})))
	// Output:
	// {Distance:5 Influence:[-4 4]}
}

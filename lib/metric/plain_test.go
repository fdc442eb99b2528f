package metric_test

import (
	"fmt"

	"cfrlab/lib/metric"
)

func ExampleMetric_Between() {
	a := [][]float64{{1}, {2}, {3}}
	swapped := [][]float64{{3}, {2}, {1}}
	for _, m := range []metric.Metric{metric.Frechet, metric.Paired} {
		distance, err := m.Between(a, swapped)
		fmt.Printf("%s %.2f %v\n", m.Title(), distance, err)
	}
	// Output:
	// Fréchet distance 0.00 <nil>
	// paired distance 2.67 <nil>
}

func ExampleDeviation() {
	values := []float64{1, 3, 5}
	fmt.Println(metric.Mean(values), metric.Deviation(values), metric.Correlation(values, []float64{2, 1, 0}))
	// Output: 3 2 -1
}

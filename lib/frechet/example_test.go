package frechet_test

import (
	"fmt"

	"cfrlab/lib/frechet"
	"cfrlab/lib/nb"
)

func ExampleDistance() {
	// The means are 1 and 7, and the deviations √2 and 3√2.
	fmt.Printf("%.1f\n", nb.Must(frechet.Distance([][]float64{{0}, {2}}, [][]float64{{4}, {10}})))
	// Output:
	// 44.0
}

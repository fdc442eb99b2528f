package verdict_test

import (
	"fmt"

	"cfrlab/lib/verdict"
)

func ExampleLower() {
	seeds := func(distances ...float64) (sample verdict.Sample) {
		for _, d := range distances {
			sample = append(sample, verdict.Mean{Value: d, Influence: make([]float32, 100)})
		}
		return sample
	}
	b := verdict.NewBootstrap(100)
	fmt.Println(verdict.Lower(1, b.Compare(seeds(1, 1.1, 0.9), seeds(3, 3, 3))))
	fmt.Println(verdict.Lower(1, b.Compare(seeds(1, 4, 0.5), seeds(3, 3, 3))))
	// Output:
	// supported
	// inconclusive
}

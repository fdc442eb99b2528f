package pendulum_test

import (
	"fmt"

	"cfrlab/datasets/pendulum"
)

func ExampleShadow() {
	length, position := pendulum.Shadow(0, 100) // straight down, under a light straight above
	fmt.Printf("%.1f %.1f\n", length, position)
	// Output:
	// 3.0 10.0
}

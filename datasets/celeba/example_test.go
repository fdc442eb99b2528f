package celeba_test

import (
	"fmt"

	"cfrlab/datasets/celeba"
)

func ExampleHolds() {
	// celeba.Open reads a folder for which this is true.
	fmt.Println(celeba.Holds("."))
	// Output:
	// false
}

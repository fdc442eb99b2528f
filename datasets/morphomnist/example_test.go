package morphomnist_test

import (
	"fmt"

	"cfrlab/datasets/morphomnist"
)

func ExampleIntensity() {
	fmt.Println(morphomnist.Intensity([]uint8{0, 0, 30, 180, 200, 210}))
	// Output:
	// 200
}

package picture_test

import (
	"fmt"

	"cfrlab/lib/picture"
)

func ExampleImage_Fit() {
	small := picture.White(640, 480).Fit(4, 3)
	fmt.Println(small.W, small.H, picture.MeanDifference(small, picture.New(4, 3)))
	// Output:
	// 4 3 255
}

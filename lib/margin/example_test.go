package margin_test

import (
	"fmt"

	"cfrlab/lib/margin"
	"cfrlab/lib/nb"
)

func ExampleConstants_Certify() {
	constants := margin.Constants{K: 2, B: 1.5, C: 0.5, S: 0.1, Dims: 16}
	c := nb.Must(constants.Certify(margin.Demand{R: 8, Eps: 0.5}))
	fmt.Printf("%.3f %.3f\n", c.M1, c.M2)
	// Output:
	// 1.745 0.866
}

package compare_test

import (
	"context"
	"fmt"

	"cfrlab/findings"
	"cfrlab/lib/compare"
	"cfrlab/lib/nb"
)

func ExampleModels() {
	s := nb.Must(findings.Open(context.Background(), "pendulum"))
	c := nb.Must(compare.Models(s, "scmvae", "causalvae"))
	fmt.Printf("%.3f\n", c.Pairs[0].Counterfactuals.Overall.Value.Value)
	// Output: 0.623
}

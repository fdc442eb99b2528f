package ers_test

import (
	"context"
	"fmt"

	"cfrlab/datasets/graphs"
	"cfrlab/lib/ers"
	"cfrlab/lib/nb"
)

func ExampleScore() {
	graph := nb.Must(graphs.Builtin("celeba-smile"))
	scores := nb.Must(ers.Score(context.Background(), graph))
	first := scores.Variables[0]
	fmt.Printf("λ₁ = %.2f, and %s is first with %.2f\n", scores.Lambda1, first.Name, first.ERS)
	// Output:
	// λ₁ = 2.23, and eyes_open is first with 1.06
}

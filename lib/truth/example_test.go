package truth_test

import (
	"context"
	"fmt"
	"log"

	"cfrlab/datasets/portraits"
	"cfrlab/lib/dataset"
	"cfrlab/lib/truth"
)

// This scores the true counterfactuals themselves. For a model m, score
// models.Counterfactual(ctx, m, cases.Inputs, cases.Dos...).
func ExampleFind() {
	ctx := context.Background()
	data := portraits.Default()
	cases, err := truth.Find(ctx, data, dataset.Select(data, dataset.Test, 5), dataset.Do{"smile": 1})
	if err != nil {
		log.Fatal(err)
	}
	score, err := cases.Score(ctx, cases.Truths)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("error", score.Error.Model, "identity", score.Identity.Model)
	// Output: error 0 identity 1
}

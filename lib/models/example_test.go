package models_test

import (
	"context"
	"fmt"
	"testing"

	"cfrlab/datasets/scene"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/nb"
)

func TestMain(m *testing.M) { testkit.ScratchStore(m) }

func ExampleTrain() {
	ctx := context.Background()
	data := nb.Must(scene.New(nb.Must(dag.Parse("a -> b : 0.8")), 1))
	m := nb.Must(models.Train(ctx, models.Config{Data: data, Model: "scmvae", Steps: 50}))
	z := nb.Must(m.Latents(ctx, nb.Must(dataset.Sample(ctx, data, 1)), dataset.Do{"b": 0.5}))
	fmt.Println(z[0][1]) // m.Counterfactual draws it
	// Output:
	// 0.5
}

package sliders_test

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
	"cfrlab/lib/sliders"
)

func TestMain(m *testing.M) { testkit.ScratchStore(m) }

func ExampleShow() {
	ctx := context.Background()
	data := nb.Must(scene.New(nb.Must(dag.Parse("a -> b : 0.8")), 1))
	m := nb.Must(models.Train(ctx, models.Config{Data: data, Steps: 1}))
	fmt.Println(sliders.Show(ctx, m, dataset.Do{"a": 0.5})) // outside a notebook it shows nothing
	// Output:
	// <nil>
}

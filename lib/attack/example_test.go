package attack_test

import (
	"context"
	"fmt"
	"testing"

	"cfrlab/datasets/scene"
	"cfrlab/internal/testkit"
	"cfrlab/lib/attack"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/nb"
)

func TestMain(m *testing.M) { testkit.ScratchStore(m) }

func ExampleAttacker_Worst() {
	ctx := context.Background()
	data := nb.Must(scene.New(nb.Must(dag.Parse("a -> b : 0.8")), 1))
	m := nb.Must(models.Train(ctx, models.Config{Data: data, Steps: 100}))
	attacker := nb.Must(attack.New(m))
	images := nb.Must(dataset.Sample(ctx, data, 1))
	small := nb.Must(attacker.Worst(ctx, images, nil, 0.1))
	large := nb.Must(attacker.Worst(ctx, images, nil, 1))
	fmt.Println(small[0].Damage < large[0].Damage)
	// Output:
	// true
}

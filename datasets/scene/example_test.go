package scene_test

import (
	"fmt"

	"cfrlab/datasets/scene"
	"cfrlab/lib/dag"
	"cfrlab/lib/nb"
)

func ExampleNew() {
	data := nb.Must(scene.New(nb.Must(dag.Parse("a -> b : 0.8")), 1))
	low, high := data.Counterfactual(0, map[int]float64{0: 0}), data.Counterfactual(0, map[int]float64{0: 1})
	fmt.Printf("%.1f\n", high[1]-low[1])
	// Output:
	// 0.8
}

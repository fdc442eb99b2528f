package causal_test

import (
	"context"
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/nb"
)

func ExampleLayer_Solve() {
	chain := nb.Must(dag.Parse("a -> b -> c : 0.5"))
	layer := causal.Layer{Graph: chain, Block: 1, Edges: causal.Given, Mechanism: causal.Sum}
	solve := engine.NewFunction(backend.Go, nil, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return layer.Solve(s, in[0], causal.Do{Set: in[1], Value: in[2]})
	})
	row := func(values ...float32) *tensors.Tensor { return tensors.FromValue([][]float32{values}) }
	noise := row(1, 2, 3)
	set, value := row(0, 1, 0), row(0, 8, 0) // do(b = 8)
	fmt.Println(nb.Must(solve.Rows(context.Background(), 1, noise, set, value)))
	// Output:
	// [[1 8 7]]
}

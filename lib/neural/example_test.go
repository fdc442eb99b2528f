package neural_test

import (
	"context"
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/backend"
	"cfrlab/lib/nb"
	"cfrlab/lib/neural"
)

func ExampleNewFunction() {
	sorted := engine.NewFunction(backend.Go, nil, func(_ *model.Scope, in []*graph.Node) *graph.Node { return neural.MaxMin(in[0]) })
	fmt.Println(nb.Must(sorted.Rows(context.Background(), 1, tensors.FromValue([][]float32{{1, 5}}))))
	// Output:
	// [[5 1]]
}

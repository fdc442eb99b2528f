package neural

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
)

// ELU is the activation of the papers' VAEs.
func ELU(x *graph.Node) *graph.Node {
	return graph.Where(graph.IsPositive(x), x, graph.Expm1(graph.MinScalar(x, 0)))
}

// ReLU is max(x, 0).
func ReLU(x *graph.Node) *graph.Node { return activation.Relu(x) }

// SiLU is x·sigmoid(x).
func SiLU(x *graph.Node) *graph.Node { return activation.Swish(x) }

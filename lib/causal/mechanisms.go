package causal

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

// Mechanism is what a variable's parents, already weighted, add to its noise.
// Each is [batch, block], and so is the result. s holds the variable's own weights.
type Mechanism func(s *model.Scope, parents []*graph.Node) *graph.Node

// Sum is the linear mechanism.
func Sum(_ *model.Scope, parents []*graph.Node) *graph.Node {
	sum := parents[0]
	for _, parent := range parents[1:] {
		sum = graph.Add(sum, parent)
	}
	return sum
}

// Network is SCM-VAE's and CausalDiffAE's mechanism: a network of the given hidden widths on all parents.
func Network(widths ...int) Mechanism {
	return func(s *model.Scope, parents []*graph.Node) *graph.Node {
		hidden := neural.Hidden(s, graph.Concatenate(parents, 1), widths...)
		return neural.Output(s.At(outputScope), hidden, parents[0].Shape().Dim(1))
	}
}

// Mask is CausalVAE's mask layer: a network on the parents' sum, which starts as the identity.
func Mask(widths ...int) Mechanism {
	return func(s *model.Scope, parents []*graph.Node) *graph.Node {
		sum := Sum(s, parents)
		return graph.Add(sum, Network(widths...)(s, []*graph.Node{sum}))
	}
}

// BoundedNetwork is [Network] with a Lipschitz constant of at most beta.
func BoundedNetwork(beta float64, widths ...int) Mechanism {
	return func(s *model.Scope, parents []*graph.Node) *graph.Node {
		hidden := neural.BoundedHidden(s, graph.Concatenate(parents, 1), widths...)
		return graph.MulScalar(neural.Bounded(s.At(outputScope), hidden, parents[0].Shape().Dim(1)), beta)
	}
}

// BoundedMask is a mask layer with a Lipschitz constant of at most beta.
func BoundedMask(beta float64, widths ...int) Mechanism {
	return func(s *model.Scope, parents []*graph.Node) *graph.Node {
		return BoundedNetwork(beta, widths...)(s, []*graph.Node{Sum(s, parents)})
	}
}

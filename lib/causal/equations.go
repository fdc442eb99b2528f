package causal

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

// Additive is SCM-VAE's equation, z = g(parents) + η, with a network g for each child.
func Additive(s *model.Scope, parents []*graph.Node, noise *graph.Node) *graph.Node {
	return graph.Add(mechanism(s, graph.Concatenate(parents, 1), noise), noise)
}

// Linear is z = Σ A·parent + η with learned weights A, so the layer is z = Pη.
func Linear(s *model.Scope, parents []*graph.Node, noise *graph.Node) *graph.Node {
	return graph.Add(weightedSum(s, parents), noise)
}

// Masked is CausalVAE's mask layer, z = g(Σ A·parent) + η. It shares A with
// [Linear], and g starts as the identity.
func Masked(s *model.Scope, parents []*graph.Node, noise *graph.Node) *graph.Node {
	sum := weightedSum(s, parents)
	return graph.Add(graph.Add(sum, mechanism(s, sum, noise)), noise)
}

func mechanism(s *model.Scope, x, like *graph.Node) *graph.Node {
	return neural.Output(s.At("output"), neural.Hidden(s, x, 32, 32), like.Shape().Dim(1))
}

func weightedSum(s *model.Scope, parents []*graph.Node) *graph.Node {
	weights := neural.Weight(s, "edges", parents[0], 0, len(parents), 1)
	return graph.Reshape(graph.MatMul(graph.Reshape(graph.Stack(parents, 2), -1, len(parents)), weights), parents[0].Shape().Dimensions...)
}

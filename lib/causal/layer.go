// Package causal is the causal layer of every model, and do on it.
//
// A latent holds one block of numbers per variable. The layer turns the noise η
// into the values z by solving one structural equation per variable, causes first.
package causal

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/dag"
	"cfrlab/lib/neural"
)

// MaxVariables is the size of the largest graph that a model takes.
const MaxVariables = 64

// Equation gives a variable's value from its noise and the values of its parents,
// of which it has at least one. All are [batch, block]; s holds its own weights.
type Equation func(s *model.Scope, parents []*graph.Node, noise *graph.Node) *graph.Node

// Layer is a structural causal model over latents. A root's value is its noise.
type Layer struct {
	Graph    *dag.Graph
	Block    int // numbers per variable
	Equation Equation
}

// Do is an intervention as the input of a compiled graph, so that one compilation
// serves them all. Both are [variables], and the zero Do changes nothing.
type Do struct {
	Set   *graph.Node // 1 where the variable is set, else 0
	Value *graph.Node // c, which fills the block
}

// Solve maps noise to values, both [batch, variables·Block]. A variable that do
// sets is exactly c, and its descendants are computed from that, however deep.
func (l Layer) Solve(s *model.Scope, noise *graph.Node, do Do) *graph.Node {
	values := make([]*graph.Node, l.Graph.Len())
	for _, i := range l.Graph.Order() {
		values[i] = l.equation(s, i, values, l.block(noise, i))
		if do.Set != nil {
			at := func(x *graph.Node) *graph.Node {
				return graph.BroadcastToShape(graph.Reshape(graph.Slice(x, graph.AxisElem(i))), values[i].Shape())
			}
			values[i] = graph.Where(graph.IsPositive(at(do.Set)), at(do.Value), values[i])
		}
	}
	return graph.Concatenate(values, 1)
}

// Predict gives every variable from the given values of its parents, with no
// noise; a root keeps its value. On labels, its error is what trains the mechanisms.
func (l Layer) Predict(s *model.Scope, given *graph.Node) *graph.Node {
	blocks := make([]*graph.Node, l.Graph.Len())
	for i := range blocks {
		blocks[i] = l.block(given, i)
	}
	predicted := slices.Clone(blocks)
	for i := range predicted {
		if len(l.Graph.Parents(i)) > 0 {
			predicted[i] = l.equation(s, i, blocks, graph.ZerosLike(blocks[i]))
		}
	}
	return graph.Concatenate(predicted, 1)
}

func (l Layer) block(x *graph.Node, i int) *graph.Node { return neural.Columns(x, i*l.Block, l.Block) }

func (l Layer) equation(s *model.Scope, i int, values []*graph.Node, noise *graph.Node) *graph.Node {
	var parents []*graph.Node
	for _, link := range l.Graph.Parents(i) {
		parents = append(parents, values[link.Parent])
	}
	if parents == nil {
		return noise
	}
	return l.Equation(s.At("equation%d", i), parents, noise)
}

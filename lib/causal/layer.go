// Package causal is the causal layer of every model, and do on it.
//
// A latent holds one block of numbers per variable, and then any free numbers,
// which the layer passes through. The layer turns the noise η into the values z
// by solving one structural equation per variable, causes first:
//
//	zᵢ = gᵢ(parents of i) + ηᵢ
//
// Start with layer.go. The choices of g are in mechanisms.go, and discrete.go has binary variables and categories.
package causal

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/dag"
	"cfrlab/lib/neural"
)

// MaxVariables is the size of the largest graph that a model takes.
const MaxVariables = 64

// Layer is a structural causal model over latents:
//
//	z = π₁(Mechanism(A · π₁⁻¹(parents)) + π₂(η))
//
// With the [Sum] mechanism that is the papers' z = π₁(P · π₂(η)).
type Layer struct {
	Graph *dag.Graph
	Block int // numbers per variable, unless it is a category
	// Classes has the number of values of each variable, or 0 for a number. It is nil if all are numbers.
	Classes   []int
	Edges     Edges
	Mechanism Mechanism
	// Outer and Inner are π₁ and π₂. Nil is the identity.
	Outer, Inner Map
}

// Edges says where the weights A come from.
type Edges int

// Unit weighs every edge 1, Given takes the graph's weights, and Learned starts them at 0.
const (
	Unit Edges = iota
	Given
	Learned
)

// Do is an intervention as the input of a compiled graph, so that one compilation
// serves them all. Both are [batch, variables], and the zero Do changes nothing.
type Do struct {
	Set   *graph.Node // 1 where the variable is set, else 0
	Value *graph.Node // c, which fills the block; for a category, the position of its value
	// Chance holds standard exponential draws, [Layer.Chances] for each variable in turn. They decide
	// whether a binary or categorical child follows its parents. If it is nil, each is at its median.
	Chance *graph.Node
}

// Apply returns c in the rows where variable i is set, and its block in the others.
func (do Do) Apply(i int, block *graph.Node) *graph.Node {
	if do.Set == nil {
		return block
	}
	return do.choose(i, graph.BroadcastToShape(neural.Columns(do.Value, i, 1), block.Shape()), block)
}

// choose returns the first block in the rows where variable i is set, and the second in the others.
func (do Do) choose(i int, set, unset *graph.Node) *graph.Node {
	isSet := graph.IsPositive(graph.BroadcastToShape(neural.Columns(do.Set, i, 1), unset.Shape()))
	return graph.Where(isSet, set, unset)
}

// Solve maps noise to values. A variable that do sets is exactly c, and its
// descendants are computed from that, however deep.
func (l Layer) Solve(s *model.Scope, noise *graph.Node, do Do) *graph.Node {
	return graph.Concatenate(l.solve(s, noise, do), 1)
}

func (l Layer) solve(s *model.Scope, noise *graph.Node, do Do) []*graph.Node {
	var factual []*graph.Node
	if l.Classes != nil && do.Set != nil {
		factual = l.solve(s, noise, Do{})
	}
	values := l.Blocks(noise)
	for _, i := range l.Graph.Order() {
		own := values[i]
		switch {
		case l.classes(i) == 0:
			values[i] = l.equation(s, i, values, own)
		case factual != nil && l.Chances(i) > 0:
			values[i] = withGradientOf(s, own, l.counterfactual(s, i, factual, values, do))
		default:
			values[i] = withGradientOf(s, own, l.rounded(i, own))
		}
		if do.Set != nil {
			values[i] = do.choose(i, l.fill(i, do.Value), values[i])
		}
	}
	return values
}

// Fill lays out labels, which are [batch, variables], as the blocks of a latent.
func (l Layer) Fill(labels *graph.Node) *graph.Node {
	var blocks []*graph.Node
	for i := range l.Graph.Len() {
		blocks = append(blocks, l.fill(i, labels))
	}
	return graph.Concatenate(blocks, 1)
}

// fill returns the block of variable i for its column of labels.
func (l Layer) fill(i int, labels *graph.Node) *graph.Node {
	rows := labels.Shape().Dim(0)
	block := graph.BroadcastToDims(neural.Columns(labels, i, 1), rows, l.Size(i))
	if !l.IsCategory(i) {
		return block
	}
	positions := graph.Iota(labels.Graph(), block.Shape(), 1)
	return largest(graph.Neg(graph.Abs(graph.Sub(block, positions))))
}

// Abduct undoes [Layer.Solve] with no intervention: it maps values to their noise.
func (l Layer) Abduct(s *model.Scope, z *graph.Node) *graph.Node {
	values, noise := l.Blocks(l.Round(z)), l.Blocks(z)
	for i := range l.Graph.Len() {
		if l.classes(i) > 0 {
			continue
		}
		noise[i] = l.Outer.inverse(outer(s, i), values[i])
		if explained := l.explained(s, i, values); explained != nil {
			noise[i] = graph.Sub(noise[i], explained)
		}
		noise[i] = l.Inner.inverse(inner(s, i), noise[i])
	}
	return graph.Concatenate(noise, 1)
}

// Predict gives every variable from the given values of its parents, with no
// noise; a root keeps its value. On labels, its error is what trains the mechanisms.
// A binary child or a category gets its expected block.
func (l Layer) Predict(s *model.Scope, given *graph.Node) *graph.Node {
	values, predicted := l.Blocks(given), l.Blocks(given)
	for i := range l.Graph.Len() {
		switch {
		case len(l.Graph.Parents(i)) == 0:
		case l.classes(i) > 0:
			predicted[i] = l.expectedBlock(i, graph.Exp(l.logProbabilities(s, i, values)))
		default:
			predicted[i] = l.equation(s, i, values, graph.ZerosLike(values[i]))
		}
	}
	return graph.Concatenate(predicted, 1)
}

// Size is the number of latents in the block of variable i.
func (l Layer) Size(i int) int {
	if l.IsCategory(i) {
		return l.classes(i)
	}
	return l.Block
}

// Width is the number of latents in all the variables' blocks.
func (l Layer) Width() (width int) {
	for i := range l.Graph.Len() {
		width += l.Size(i)
	}
	return width
}

// Blocks cuts a latent into its variables, and the free numbers if there are any.
func (l Layer) Blocks(x *graph.Node) (blocks []*graph.Node) {
	used := 0
	for i := range l.Graph.Len() {
		blocks = append(blocks, neural.Columns(x, used, l.Size(i)))
		used += l.Size(i)
	}
	if used < x.Shape().Dim(1) {
		blocks = append(blocks, neural.Columns(x, used, x.Shape().Dim(1)-used))
	}
	return blocks
}

// The names that the layer keeps its weights under.
const (
	edgesScope      = "edges"
	edgeWeight      = "weight"
	outputScope     = "output"
	affineSlope     = "log_slope"
	piecewiseSlopes = "log_slopes"
)

func outerScope(i int) string       { return fmt.Sprint("outer", i) }
func innerScope(i int) string       { return fmt.Sprint("inner", i) }
func equationScope(i int) string    { return fmt.Sprint("equation", i) }
func edgeScope(from, to int) string { return fmt.Sprint(from, " to ", to) }

func outer(s *model.Scope, i int) *model.Scope { return s.At("%s", outerScope(i)) }
func inner(s *model.Scope, i int) *model.Scope { return s.At("%s", innerScope(i)) }

// equation is the structural equation of variable i.
func (l Layer) equation(s *model.Scope, i int, values []*graph.Node, noise *graph.Node) *graph.Node {
	sum := l.Inner.forward(inner(s, i), noise)
	if explained := l.explained(s, i, values); explained != nil {
		sum = graph.Add(explained, sum)
	}
	return l.Outer.forward(outer(s, i), sum)
}

// explained is the parents' part in variable i, or nil for a root.
func (l Layer) explained(s *model.Scope, i int, values []*graph.Node) *graph.Node {
	var parents []*graph.Node
	for _, link := range l.Graph.Parents(i) {
		parent := values[link.Parent]
		edge := s.At(edgesScope).At("%s", edgeScope(link.Parent, i))
		switch {
		case l.IsCategory(link.Parent): // each of its values has an effect of its own on each child
			effects := neural.Weight(edge, "effects", parent, 0.1, l.classes(link.Parent), l.Block)
			parent = graph.MatMul(parent, effects)
		case l.classes(link.Parent) == 0:
			parent = l.Outer.inverse(outer(s, link.Parent), parent)
		}
		switch {
		case l.Edges == Given:
			parent = graph.MulScalar(parent, link.Weight)
		case l.Edges == Learned && !l.IsCategory(link.Parent):
			parent = graph.Mul(parent, neural.Weight(edge, edgeWeight, parent, 0, 1, 1))
		}
		parents = append(parents, parent)
	}
	if parents == nil {
		return nil
	}
	return l.Mechanism(s.At("%s", equationScope(i)), parents)
}

package causal

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

// Map applies a learned, increasing function to each number, or the inverse of that function.
// Before training it is the identity.
type Map func(s *model.Scope, x *graph.Node, inverse bool) *graph.Node

func (m Map) forward(s *model.Scope, x *graph.Node) *graph.Node {
	if m == nil {
		return x
	}
	return m(s, x, false)
}

func (m Map) inverse(s *model.Scope, x *graph.Node) *graph.Node {
	if m == nil {
		return x
	}
	return m(s, x, true)
}

// Affine is DEAR's a·x + b. It learns the logarithm of a, so a is always above 0.
func Affine(s *model.Scope, x *graph.Node, inverse bool) *graph.Node {
	slope := graph.Exp(neural.Weight(s, affineSlope, x, 0, 1, 1))
	shift := neural.Weight(s, "shift", x, 0, 1, 1)
	if inverse {
		return graph.Div(graph.Sub(x, shift), slope)
	}
	return graph.Add(graph.Mul(x, slope), shift)
}

// Piecewise is linear between 16 knots from -3 to 3, and beyond them.
func Piecewise(s *model.Scope, x *graph.Node, inverse bool) *graph.Node {
	const knots, first, step = 16, -3.0, 0.4
	slopes := graph.Exp(neural.Weight(s, piecewiseSlopes, x, 0, 1, knots+1))
	// The image of a knot is that of the first, plus the rises of the pieces before it.
	positions := make([]float64, knots)
	for k := range positions {
		positions[k] = first + step*float64(k)
	}
	rises := make([][]float64, knots+1)
	for piece := range rises {
		rises[piece] = make([]float64, knots)
		for k := range knots {
			if piece >= 1 && piece <= k {
				rises[piece][k] = step
			}
		}
	}
	from := graph.ConstAs(x, [][]float64{positions})
	risen := graph.MatMul(slopes, graph.ConstAs(x, rises))
	to := graph.Add(risen, graph.AddScalar(neural.Weight(s, "shift", x, 0, 1, 1), first))
	if inverse {
		from, to = to, from
		slopes = graph.Reciprocal(slopes)
	}
	past := graph.Sub(graph.Reshape(x, -1, 1), from)
	line := graph.Add(neural.Columns(to, 0, 1), graph.Mul(neural.Columns(past, 0, 1), neural.Columns(slopes, 0, 1)))
	beyond := graph.MaxScalar(past, 0)
	bends := graph.Mul(beyond, graph.Sub(neural.Columns(slopes, 1, knots), neural.Columns(slopes, 0, knots)))
	return graph.Reshape(graph.Add(line, graph.ReduceAndKeep(bends, graph.ReduceSum, 1)), x.Shape().Dimensions...)
}

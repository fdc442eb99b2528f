package attack

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/causal"
	"cfrlab/lib/models"
)

// stage is a part of a model, or all of it.
type stage func(s *model.Scope, x *graph.Node, do causal.Do) *graph.Node

// domain is what the inputs of a stage are.
type domain int

const (
	onImages  domain = iota // x + δ must stay within 0 and 1
	onLatents               // it may go anywhere
)

// ascent is projected gradient ascent. For each row x of a batch, it finds the δ of a given norm
// that moves f(x + δ) farthest from f(x).
type ascent struct{ apply, step *engine.Function }

func flat(x *graph.Node) *graph.Node { return graph.Reshape(x, x.Shape().Dim(0), -1) }

func squaredNorms(rows *graph.Node) *graph.Node {
	return graph.ReduceAndKeep(graph.Square(rows), graph.ReduceSum, 1)
}

// withNorm scales each row to a norm. A row of zeros stays so.
func withNorm(rows, norm *graph.Node) *graph.Node {
	const tiny = 1e-30
	return graph.Mul(rows, graph.Mul(norm, graph.Rsqrt(graph.AddScalar(squaredNorms(rows), tiny))))
}

func newAscent(c models.Computation, f stage, inputs domain) ascent {
	apply := engine.NewFunction(c.Backend, c.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return f(s, engine.Unit(in[0]), causal.Do{Set: in[1], Value: in[2]})
	})
	// The inputs of a step are in the order that search gives them.
	step := engine.NewFunctions(c.Backend, c.Weights, func(s *model.Scope, in []*graph.Node) []*graph.Node {
		x, do := engine.Unit(in[0]), causal.Do{Set: in[1], Value: in[2]}
		clean, radius, rate := in[3], in[4], in[5]
		delta, bestDelta, bestDamage := in[6], in[7], in[8]
		clip := func(delta *graph.Node) *graph.Node {
			if inputs != onImages {
				return delta
			}
			return graph.Sub(graph.ClipScalar(graph.Add(flat(x), delta), 0, 1), flat(x))
		}
		// Clipping first spends none of the norm where a pixel cannot move. Clipping again only shortens δ.
		delta = clip(withNorm(clip(delta), radius))
		moved := f(s, graph.Add(x, graph.ReshapeWithShape(delta, x.Shape())), do)
		damage := squaredNorms(flat(graph.Sub(moved, clean)))
		gradient := autodiff.Gradient(graph.ReduceAllSum(damage), delta)[0]
		better := graph.BroadcastToShape(graph.GreaterThan(damage, bestDamage), delta.Shape())
		next := graph.Add(delta, withNorm(gradient, graph.Mul(rate, radius)))
		return []*graph.Node{next, graph.Where(better, delta, bestDelta), graph.Max(damage, bestDamage)}
	})
	return ascent{apply: apply, step: step}
}

// stepSize is the length of step k, as a multiple of the radius. The first steps are long, and act as power
// iteration, which finds the steepest direction. The short ones at the end follow the curvature.
func stepSize(k, steps int) float32 {
	const first, lastOverFirst = 10, 0.02
	return float32(first * math.Pow(lastOverFirst, float64(k)/float64(steps-1)))
}

// search takes steps from the target's start, with a radius for each of its images.
// It returns the best δ that it met, and how far that moves f.
func (a ascent) search(ctx context.Context, t *target, radii []float64, steps int) (*tensors.Tensor, []float64, error) {
	clean, err := a.apply.Call(ctx, t.x, t.set, t.value)
	if err != nil {
		return nil, nil, err
	}
	rows := t.start.Shape().Dim(0)
	norms := make([]float32, rows)
	for i, radius := range radii {
		norms[i] = float32(radius)
	}
	radius := tensors.FromFlatDataAndDimensions(norms, rows, 1)
	defer engine.Free(clean, radius)

	delta := t.start
	bestDelta := tensors.FromShape(t.start.Shape())
	bestDamage := tensors.FromScalarAndDimensions(float32(-1), rows, 1) // squared
	for k := range steps {
		rate := tensors.FromScalar(stepSize(k, steps))
		next, err := a.step.CallAll(ctx, t.x, t.set, t.value, clean, radius, rate, delta, bestDelta, bestDamage)
		engine.Free(rate, bestDelta, bestDamage)
		if delta != t.start {
			engine.Free(delta)
		}
		if err != nil {
			return nil, nil, err
		}
		delta, bestDelta, bestDamage = next[0], next[1], next[2]
	}
	engine.Free(delta)
	squared, err := engine.Rows(bestDamage, len(radii))
	if err != nil {
		return nil, nil, err
	}
	damage := make([]float64, len(squared))
	for i, row := range squared {
		damage[i] = math.Sqrt(row[0])
	}
	return bestDelta, damage, nil
}

// randomStart has a row of small random signs from each generator. A search needs one: at δ = 0 the gradient is 0.
func randomStart(rngs []*rand.Rand, width int) *tensors.Tensor {
	const size = 1e-3
	values := make([]float32, engine.BatchSize*width)
	for row, rng := range rngs {
		for i := range width {
			values[row*width+i] = size * float32(2*rng.IntN(2)-1)
		}
	}
	return tensors.FromFlatDataAndDimensions(values, engine.BatchSize, width)
}

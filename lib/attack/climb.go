package attack

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/causal"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
)

// stage is a part of a model, or all of it.
type stage func(s *model.Scope, x *graph.Node, do causal.Do) *graph.Node

// climber finds, for each row x of a batch, the δ of a given norm that moves f(x + δ) farthest from f(x).
type climber struct{ apply, step *neural.Function }

func flat(x *graph.Node) *graph.Node { return graph.Reshape(x, x.Shape().Dim(0), -1) }

func squares(rows *graph.Node) *graph.Node {
	return graph.ReduceAndKeep(graph.Square(rows), graph.ReduceSum, 1)
}

// toLength scales each row to a length. A row of zeros stays so.
func toLength(rows, length *graph.Node) *graph.Node {
	return graph.Mul(rows, graph.Mul(length, graph.Rsqrt(graph.AddScalar(squares(rows), 1e-30))))
}

// newClimber keeps x + δ within 0 and 1 if x is images.
func newClimber(m *models.Model, f stage, images bool) climber {
	apply := neural.NewFunction(m.Backend, m.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return f(s, neural.Unit(in[0]), causal.Do{Set: in[1], Value: in[2]})
	})
	step := neural.NewFunctions(m.Backend, m.Weights, func(s *model.Scope, in []*graph.Node) []*graph.Node {
		x, do, target, radius, rate, delta, best, worst := neural.Unit(in[0]), causal.Do{Set: in[1], Value: in[2]}, in[3], in[4], in[5], in[6], in[7], in[8]
		inside := func(delta *graph.Node) *graph.Node {
			if !images {
				return delta
			}
			return graph.Sub(graph.ClipScalar(graph.Add(flat(x), delta), 0, 1), flat(x))
		}
		// Clipping first spends none of the norm where a pixel cannot move. Clipping last only shortens.
		delta = inside(toLength(inside(delta), radius))
		damage := squares(flat(graph.Sub(f(s, graph.Add(x, graph.ReshapeWithShape(delta, x.Shape())), do), target)))
		uphill := autodiff.Gradient(graph.ReduceAllSum(damage), delta)[0]
		better := graph.BroadcastToShape(graph.GreaterThan(damage, worst), delta.Shape())
		return []*graph.Node{graph.Add(delta, toLength(uphill, graph.Mul(rate, radius))), graph.Where(better, delta, best), graph.Max(damage, worst)}
	})
	return climber{apply, step}
}

// climb takes steps from the direction start. at is x and the two inputs of do. It returns the best δ that it met, and how far that moves f.
func (c climber) climb(ctx context.Context, at []*tensors.Tensor, start *tensors.Tensor, radii []float64, steps int) (*tensors.Tensor, []float64, error) {
	target, err := c.apply.Call(ctx, at...)
	if err != nil {
		return nil, nil, err
	}
	lengths := make([]float32, start.Shape().Dim(0))
	for i, radius := range radii {
		lengths[i] = float32(radius)
	}
	radius, none := tensors.FromFlatDataAndDimensions(lengths, len(lengths), 1), tensors.FromScalarAndDimensions(float32(-1), len(lengths), 1)
	state := []*tensors.Tensor{start, tensors.FromShape(start.Shape()), none}
	defer neural.Free(target, radius)
	for k := range steps {
		// Long steps are power iteration, which finds the steepest direction; short ones then follow the curvature.
		rate := tensors.FromScalar(float32(10 * math.Pow(0.02, float64(k)/float64(steps-1))))
		next, err := c.step.CallAll(ctx, slices.Concat(at, []*tensors.Tensor{target, radius, rate}, state)...)
		neural.Free(slices.DeleteFunc(state, func(t *tensors.Tensor) bool { return t == start })...)
		if state = next; err != nil {
			return nil, nil, err
		}
	}
	neural.Free(state[0])
	rows, err := neural.Rows(state[2], len(radii))
	damage := make([]float64, len(rows))
	for i, row := range rows {
		damage[i] = math.Sqrt(row[0])
	}
	return state[1], damage, err
}

// signs is a random start, a row from each generator: at δ = 0 the gradient is 0.
func signs(rngs []*rand.Rand, width int) *tensors.Tensor {
	values := make([]float32, neural.BatchSize*width)
	for row, rng := range rngs {
		for i := range width {
			values[row*width+i] = 1e-3 * float32(2*rng.IntN(2)-1)
		}
	}
	return tensors.FromFlatDataAndDimensions(values, neural.BatchSize, width)
}

// Package neural has the layers and losses that cfrlab's networks are built from, and that you can build your
// own from. Start with layers.go; lesson 2 writes a whole model with them.
//
// A layer takes a scope, which names its weights. The initial weights follow from the seed and that name alone.
// Layers build GoMLX graphs and so, like GoMLX's own, panic on a wrong shape. Training turns that into an error.
package neural

import (
	"fmt"
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/nn"

	"cfrlab/internal/params"
	"cfrlab/internal/seed"
)

// Weight returns the named weight of scope s, with the type of like. It starts
// normal with the given deviation, drawn from the seed and its path alone, so
// every backend starts from the same network.
func Weight(s *model.Scope, name string, like *graph.Node, deviation float64, dims ...int) *graph.Node {
	v := s.GetVariable(name)
	if v == nil {
		rng := seed.Rand(model.GetParamOr(s, params.Seed, int64(0)), "weight", s.Scope(), name)
		array := params.Zeros(dims...)
		for i := range array.Values {
			array.Values[i] = float32(deviation * rng.NormFloat64())
		}
		v = s.VariableWithValue(name, array.TensorOf(like.DType()))
	}
	return v.NodeValue(like.Graph())
}

// Dense maps the rows of x to width numbers each, through an activation.
func Dense(s *model.Scope, x *graph.Node, width int, act activation.Type) *graph.Node {
	return dense(s, x, width, act, math.Sqrt2)
}

// Output is a linear layer that starts near 0, as a network's last layer should.
func Output(s *model.Scope, x *graph.Node, width int) *graph.Node {
	return dense(s, x, width, activation.TypeNone, 0.1)
}

func dense(s *model.Scope, x *graph.Node, width int, act activation.Type, gain float64) *graph.Node {
	inputs := x.Shape().Dim(-1)
	weights := Weight(s, "weights", x, gain/math.Sqrt(float64(inputs)), inputs, width)
	return affine(s, x, weights, Weight(s, "bias", x, 0, width), act)
}

func affine(s *model.Scope, x, weights, bias *graph.Node, act activation.Type) *graph.Node {
	// From this many rows on, the Go backend sums a fused bias's gradient in the order
	// that its threads finish, and no two runs would give the same weights.
	const threadedRows = 64
	if s.IsTraining(x.Graph()) && x.Shape().Dim(0) >= threadedRows {
		product := nn.Dense(x, weights, nil, compute.DenseLayoutInputOutputs)
		return activation.Apply(act, graph.Add(product, graph.Reshape(bias, 1, -1)))
	}
	return nn.Dense(x, weights, bias, compute.DenseLayoutInputOutputs, act)
}

// Hidden is a stack of SiLU layers of the given widths.
func Hidden(s *model.Scope, x *graph.Node, widths ...int) *graph.Node {
	for i, width := range widths {
		x = Dense(s.At("%s", hiddenScope(i)), x, width, activation.TypeSilu)
	}
	return x
}

func hiddenScope(layer int) string { return fmt.Sprint("hidden", layer) }

// waveStep makes the slowest wave longer than the labels' range of about -2 to 2.
const waveStep = 1.5

// Waves returns each column of x beside its sines and cosines at the given
// number of frequencies. A small network learns sharp functions of a latent from
// these in a fraction of the steps (Tancik et al. 2020).
func Waves(x *graph.Node, frequencies int) *graph.Node {
	columns := x.Shape().Dim(1)
	rates := make([][]float64, columns)
	phases := make([]float64, 2*frequencies*columns)
	for c := range rates {
		rates[c] = make([]float64, len(phases))
		for f := range frequencies {
			sine := 2 * (c*frequencies + f)
			cosine := sine + 1
			rates[c][sine] = float64(f+1) * waveStep
			rates[c][cosine] = rates[c][sine]
			phases[cosine] = math.Pi / 2
		}
	}
	angles := graph.Add(graph.MatMul(x, graph.ConstAs(x, rates)), graph.ConstAs(x, [][]float64{phases}))
	return graph.Concatenate([]*graph.Node{x, graph.Sin(angles)}, 1)
}

// Rows returns n items of a batch, starting at first.
func Rows(x *graph.Node, first, n int) *graph.Node {
	return graph.Slice(x, graph.AxisRange(first, first+n))
}

// Columns returns n columns of x, starting at first.
func Columns(x *graph.Node, first, n int) *graph.Node {
	return graph.Slice(x, graph.AxisRange(), graph.AxisRange(first, first+n))
}

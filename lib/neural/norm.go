package neural

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/params"
)

// GoMLX has no group norm, and its batch norm has no right gradient on the Go backend.

const normEpsilon = 1e-5

// BatchNorm standardises each channel: over the batch in training, and by running averages afterwards.
func BatchNorm(s *model.Scope, x *graph.Node) *graph.Node {
	const momentum = 0.1
	g, channels := x.Graph(), x.Shape().Dim(-1)
	rows := graph.Reshape(x, -1, channels)
	means, variances := state(s, "mean", x, 0, 1, channels), state(s, "variance", x, 1, 1, channels)
	mean, variance := means.NodeValue(g), variances.NodeValue(g)
	if s.IsTraining(g) {
		blend := func(old, current *graph.Node) *graph.Node {
			average := graph.Add(graph.MulScalar(old, 1-momentum), graph.MulScalar(current, momentum))
			return graph.StopGradient(average)
		}
		batchMean := graph.ReduceAndKeep(rows, graph.ReduceMean, 0)
		batchVariance := graph.ReduceAndKeep(graph.Square(graph.Sub(rows, batchMean)), graph.ReduceMean, 0)
		means.SetNodeValue(blend(mean, batchMean))
		variances.SetNodeValue(blend(variance, batchVariance))
		mean, variance = batchMean, batchVariance
	}
	return rescale(s, graph.Mul(graph.Sub(rows, mean), graph.Rsqrt(graph.AddScalar(variance, normEpsilon))), x)
}

// GroupNorm standardises each image over each group of its channels.
func GroupNorm(s *model.Scope, x *graph.Node, groups int) *graph.Node {
	grouped := graph.Reshape(x, x.Shape().Dim(0), -1, groups, x.Shape().Dim(-1)/groups)
	centred := graph.Sub(grouped, graph.ReduceAndKeep(grouped, graph.ReduceMean, 1, 3))
	variance := graph.ReduceAndKeep(graph.Square(centred), graph.ReduceMean, 1, 3)
	return rescale(s, graph.Mul(centred, graph.Rsqrt(graph.AddScalar(variance, normEpsilon))), x)
}

// rescale gives each channel a learned scale and shift, and the result the shape of like.
func rescale(s *model.Scope, x, like *graph.Node) *graph.Node {
	channels := like.Shape().Dim(-1)
	scaled := graph.Mul(graph.Reshape(x, -1, channels), graph.OnePlus(Weight(s, "scale", x, 0, 1, channels)))
	return graph.Reshape(graph.Add(scaled, Weight(s, "shift", x, 0, 1, channels)), like.Shape().Dimensions...)
}

// state returns a variable that a layer updates itself.
func state(s *model.Scope, name string, like *graph.Node, start float64, dims ...int) *model.Variable {
	v := s.GetVariable(params.StatePrefix + name)
	if v == nil {
		array := params.Zeros(dims...)
		for i := range array.Values {
			array.Values[i] = float32(start)
		}
		v = s.VariableWithValue(params.StatePrefix+name, array.TensorOf(like.DType()))
	}
	return v.SetTrainable(false)
}

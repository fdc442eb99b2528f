package neural

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"
)

// Style makes the linear layers of the papers' networks. Images are [batch, H, W, channels].
type Style struct {
	Gain     float64 // the first weights' deviation, times √inputs
	Spectral bool    // divide the weights by their largest singular value
	NoBias   bool
}

// Torch starts weights with the variance that PyTorch gives them.
var Torch = Style{Gain: 1 / math.Sqrt(3)}

func (st Style) weights(s *model.Scope, like *graph.Node, inputs, outputs int) *graph.Node {
	weights := Weight(s, "weights", like, st.Gain/math.Sqrt(float64(inputs)), inputs, outputs)
	if !st.Spectral {
		return weights
	}
	// One step of power iteration a use, from the shorter side, where any start is near enough.
	tall := weights
	if outputs > inputs {
		tall = graph.Transpose(weights, 0, 1)
	}
	n := min(inputs, outputs)
	direction := state(s, "direction", like, 1/math.Sqrt(float64(n)), n, 1)
	image := graph.MatMul(tall, direction.NodeValue(like.Graph()))
	length := func(x *graph.Node) *graph.Node {
		return graph.Sqrt(graph.AddScalar(graph.ReduceAllSum(graph.Square(x)), 1e-12))
	}
	if s.IsTraining(like.Graph()) {
		back := graph.MatMul(graph.Transpose(tall, 0, 1), image)
		direction.SetNodeValue(graph.StopGradient(graph.Div(back, length(back))))
	}
	return graph.Div(weights, length(image))
}

func (st Style) bias(s *model.Scope, x *graph.Node) *graph.Node {
	if st.NoBias {
		return x
	}
	return graph.Add(x, graph.ExpandLeftToRank(Weight(s, "bias", x, 0, x.Shape().Dim(-1)), x.Rank()))
}

// Dense maps the last axis of x to width numbers. On an image it is a 1×1 convolution.
func (st Style) Dense(s *model.Scope, x *graph.Node, width int) *graph.Node {
	dims := append(append([]int{}, x.Shape().Dimensions[:x.Rank()-1]...), width)
	inputs := x.Shape().Dim(-1)
	return graph.Reshape(st.bias(s, graph.MatMul(graph.Reshape(x, -1, inputs), st.weights(s, x, inputs, width))), dims...)
}

// Conv convolves with a kernel of side 2·radius + 1, padded by radius. There is no
// even side, because GoMLX gives such a kernel a silently wrong gradient.
func (st Style) Conv(s *model.Scope, x *graph.Node, channels, radius, stride int) *graph.Node {
	side, inputs := 2*radius+1, x.Shape().Dim(3)
	kernel := graph.Reshape(st.weights(s, x, side*side*inputs, channels), side, side, inputs, channels)
	return st.bias(s, graph.Convolve(x, kernel).Strides(stride).PaddingPerDim([][2]int{{radius, radius}, {radius, radius}}).Done())
}

// Halve is a 4×4 convolution of stride 2, padded by 1, on an image of even sides. As a product
// over the image's 2×2 squares it has the right gradient, which GoMLX's even kernels lack.
func (st Style) Halve(s *model.Scope, x *graph.Node, channels int) *graph.Node {
	d := x.Shape().Dimensions
	h, w := d[1]/2, d[2]/2
	padded := graph.Pad(x, graph.ScalarZero(x.Graph(), x.DType()), compute.PadAxis{}, compute.PadAxis{Start: 1, End: 1}, compute.PadAxis{Start: 1, End: 1}, compute.PadAxis{})
	squares := graph.Reshape(graph.Transpose(graph.Reshape(padded, -1, 2, w+1, 2*d[3]), 1, 2), d[0], h+1, w+1, 4*d[3])
	var window []*graph.Node
	for k := range 4 {
		window = append(window, graph.Slice(squares, graph.AxisRange(), graph.AxisRange(k/2, k/2+h), graph.AxisRange(k%2, k%2+w)))
	}
	return st.Dense(s, graph.Concatenate(window, 3), channels)
}

// Double is the transpose of [Style.Halve]: each pixel adds a 4×4 patch to an image of twice the size.
func (st Style) Double(s *model.Scope, x *graph.Node, channels int) *graph.Node {
	d, unbiased := x.Shape().Dimensions, st
	unbiased.NoBias, unbiased.Gain = true, st.Gain/2 // four patches meet in a pixel
	var squares []*graph.Node
	for k, corner := range graph.Split(unbiased.Dense(s, x, 16*channels), 3, 4) {
		squares = append(squares, graph.Pad(corner, graph.ScalarZero(x.Graph(), x.DType()),
			compute.PadAxis{}, compute.PadAxis{Start: k / 2, End: 1 - k/2}, compute.PadAxis{Start: k % 2, End: 1 - k%2}, compute.PadAxis{}))
	}
	sum := graph.Add(graph.Add(squares[0], squares[1]), graph.Add(squares[2], squares[3]))
	padded := graph.Reshape(graph.Transpose(graph.Reshape(sum, -1, d[2]+1, 2, 2*channels), 1, 2), d[0], 2*d[1]+2, 2*d[2]+2, channels)
	return st.bias(s, graph.Slice(padded, graph.AxisRange(), graph.AxisRange(1, 2*d[1]+1), graph.AxisRange(1, 2*d[2]+1)))
}

// state returns a variable that a layer updates itself.
func state(s *model.Scope, name string, like *graph.Node, start float64, dims ...int) *model.Variable {
	v := s.GetVariable(statePrefix + name)
	if v == nil {
		array := newArray(dims...)
		for i := range array.Values {
			array.Values[i] = float32(start)
		}
		v = s.VariableWithValue(statePrefix+name, array.tensor(like.DType()))
	}
	return v.SetTrainable(false)
}

// ELU is the activation of the papers' VAEs.
func ELU(x *graph.Node) *graph.Node {
	return graph.Where(graph.IsPositive(x), x, graph.Expm1(graph.MinScalar(x, 0)))
}

// ReLU is max(x, 0).
func ReLU(x *graph.Node) *graph.Node { return activation.Relu(x) }

// SiLU is x·sigmoid(x).
func SiLU(x *graph.Node) *graph.Node { return activation.Swish(x) }

// Upsample doubles an image's sides by repeating its pixels.
func Upsample(x *graph.Node) *graph.Node {
	d := x.Shape().Dimensions
	wide := graph.BroadcastToDims(graph.Reshape(x, d[0]*d[1], 1, d[2], 1, d[3]), d[0]*d[1], 2, d[2], 2, d[3])
	return graph.Reshape(wide, d[0], 2*d[1], 2*d[2], d[3])
}

// Pool halves an image's even sides with a reduction such as [graph.ReduceMean].
func Pool(x *graph.Node, reduce func(*graph.Node, ...int) *graph.Node) *graph.Node {
	d := x.Shape().Dimensions
	return graph.Reshape(reduce(graph.Reshape(x, d[0]*d[1]/2, 2, d[2]/2, 2, d[3]), 1, 3), d[0], d[1]/2, d[2]/2, d[3])
}

// Attend is softmax(scale · queries · keysᵀ) · values, on [batch, positions, channels].
func Attend(queries, keys, values *graph.Node, scale float64) *graph.Node {
	shares := graph.Softmax(graph.MulScalar(graph.Einsum("bqc,bkc->bqk", queries, keys), scale), -1)
	return graph.Einsum("bqk,bkc->bqc", shares, values)
}

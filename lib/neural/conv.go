package neural

import (
	"math"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
)

// Style makes the linear layers of the papers' networks. Images are [batch, H, W, channels].
type Style struct {
	Gain     float64 // the standard deviation of the initial weights, times √inputs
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
	// Spectral norm: each training step takes one step of power iteration, on the shorter side of the matrix.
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
	dims := append(slices.Clone(x.Shape().Dimensions[:x.Rank()-1]), width)
	inputs := x.Shape().Dim(-1)
	product := graph.MatMul(graph.Reshape(x, -1, inputs), st.weights(s, x, inputs, width))
	return graph.Reshape(st.bias(s, product), dims...)
}

// Conv convolves with a kernel of side 2·radius + 1, padded by radius. There is no
// even side, because GoMLX gives such a kernel a silently wrong gradient.
func (st Style) Conv(s *model.Scope, x *graph.Node, channels, radius, stride int) *graph.Node {
	side, inputs := 2*radius+1, x.Shape().Dim(3)
	kernel := graph.Reshape(st.weights(s, x, side*side*inputs, channels), side, side, inputs, channels)
	padding := [][2]int{{radius, radius}, {radius, radius}}
	return st.bias(s, graph.Convolve(x, kernel).Strides(stride).PaddingPerDim(padding).Done())
}

// Border is a number of pixels on each side of an image.
type Border struct{ Top, Bottom, Left, Right int }

// Pad surrounds images with a border of zeros.
func Pad(images *graph.Node, b Border) *graph.Node {
	zero := graph.ScalarZero(images.Graph(), images.DType())
	rows := compute.PadAxis{Start: b.Top, End: b.Bottom}
	columns := compute.PadAxis{Start: b.Left, End: b.Right}
	return graph.Pad(images, zero, compute.PadAxis{}, rows, columns, compute.PadAxis{})
}

// crop returns the w×h pixels of each image that start at the given row and column.
func crop(images *graph.Node, top, left, w, h int) *graph.Node {
	return graph.Slice(images, graph.AxisRange(), graph.AxisRange(top, top+h), graph.AxisRange(left, left+w))
}

// Halve is a 4×4 convolution of stride 2, padded by 1, on an image of even sides. It is computed as a matrix
// product over the image's 2×2 squares, because GoMLX's gradient of an even kernel is wrong.
func (st Style) Halve(s *model.Scope, x *graph.Node, channels int) *graph.Node {
	batch, h, w, inputs := x.Shape().Dim(0), x.Shape().Dim(1)/2, x.Shape().Dim(2)/2, x.Shape().Dim(3)
	padded := Pad(x, Border{Top: 1, Bottom: 1, Left: 1, Right: 1})
	// Space to depth: each 2×2 square becomes one pixel with four times the channels.
	squares := graph.Transpose(graph.Reshape(padded, -1, 2, w+1, 2*inputs), 1, 2)
	squares = graph.Reshape(squares, batch, h+1, w+1, 4*inputs)
	var window []*graph.Node
	for corner := range 4 {
		window = append(window, crop(squares, corner/2, corner%2, w, h))
	}
	return st.Dense(s, graph.Concatenate(window, 3), channels)
}

// Double is the transpose of [Style.Halve]: each pixel adds a 4×4 patch to an image of twice the size.
func (st Style) Double(s *model.Scope, x *graph.Node, channels int) *graph.Node {
	batch, h, w := x.Shape().Dim(0), x.Shape().Dim(1), x.Shape().Dim(2)
	unbiased := st
	unbiased.NoBias = true
	unbiased.Gain = st.Gain / 2 // four patches meet in a pixel
	var squares []*graph.Node
	for corner, square := range graph.Split(unbiased.Dense(s, x, 16*channels), 3, 4) {
		top, left := corner/2, corner%2
		squares = append(squares, Pad(square, Border{Top: top, Bottom: 1 - top, Left: left, Right: 1 - left}))
	}
	sum := graph.Add(graph.Add(squares[0], squares[1]), graph.Add(squares[2], squares[3]))
	// Depth to space.
	padded := graph.Transpose(graph.Reshape(sum, -1, w+1, 2, 2*channels), 1, 2)
	padded = graph.Reshape(padded, batch, 2*h+2, 2*w+2, channels)
	return st.bias(s, crop(padded, 1, 1, 2*w, 2*h))
}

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

package onnx

import (
	"slices"
	"strings"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
)

// convolution is a linear map from larger images to smaller ones. Conv applies it, and ConvTranspose applies its
// transpose. Each is the other's gradient, so neither needs GoMLX's, which is wrong for a kernel of even size.
type convolution struct {
	kernel *graph.Node // [channels of the smaller images, channels of the larger ones / groups, height, width]
	groups int
	// These have a value for the rows, and one for the columns.
	strides, dilations []int
	padding            [][2]int // before and after
}

// isPlainConvolution reports whether a Conv or ConvTranspose has two axes. A ConvTranspose must also state its padding.
func isPlainConvolution(n node) bool {
	twoAxes := len(ints(n, "kernel_shape")) == 2 || len(ints(n, "strides")) == 2
	statesPadding := !padsToSame(n) && attribute(n, "output_shape") == nil
	return twoAxes && (n.OpType == "Conv" || statesPadding)
}

// padsToSame reports whether the padding is whatever makes the output the input's size, divided by the stride.
func padsToSame(n node) bool { return strings.HasPrefix(text(n, "auto_pad"), "SAME") }

func convolutionOf(l layer) convolution {
	pads := ints(l.node, "pads", 0, 0, 0, 0) // top, left, bottom, right
	return convolution{
		kernel:    l.inputs[1],
		groups:    max(1, int(attribute(l.node, "group").GetI())),
		strides:   ints(l.node, "strides", 1, 1),
		dilations: ints(l.node, "dilations", 1, 1),
		padding:   [][2]int{{pads[0], pads[2]}, {pads[1], pads[3]}},
	}
}

func convLayer(l layer) *graph.Node {
	c := convolutionOf(l)
	size := l.inputs[0].Shape().Dimensions[2:]
	if padsToSame(l.node) {
		for axis, stride := range c.strides {
			total := max(0, (divideUp(size[axis], stride)-1)*stride+c.reach(axis)-size[axis])
			c.padding[axis] = [2]int{total / 2, total - total/2}
			if text(l.node, "auto_pad") == "SAME_LOWER" {
				slices.Reverse(c.padding[axis][:])
			}
		}
	}
	return l.affine(c.apply, func(x *graph.Node) *graph.Node { return c.transposed(x, size) })
}

func convTransposeLayer(l layer) *graph.Node {
	c := convolutionOf(l)
	var size []int
	for axis, extra := range ints(l.node, "output_padding", 0, 0) {
		whole := (l.inputs[0].Shape().Dim(2+axis)-1)*c.strides[axis] + c.reach(axis)
		size = append(size, whole-c.padding[axis][0]-c.padding[axis][1]+extra)
	}
	return l.affine(func(x *graph.Node) *graph.Node { return c.transposed(x, size) }, c.apply)
}

// affine applies a linear map to the layer's images, and adds its bias if it has one.
func (l layer) affine(linear, transpose func(*graph.Node) *graph.Node) *graph.Node {
	const bias = 2
	x := l.inputs[0]
	y := linear(x)
	if l.differentiated {
		y = withGradient(x, y, transpose)
	}
	if len(l.inputs) > bias {
		y = graph.Add(y, perChannel(l.inputs[bias]))
	}
	return y
}

// withGradient returns y, and makes the gradient at x be back(the gradient at y). GoMLX can replace only the
// gradient of an identity. So one identity keeps the gradient at y, and another, on x, reads it.
// A term that is always zero joins the two, so that GoMLX visits them in that order.
func withGradient(x, y *graph.Node, back func(*graph.Node) *graph.Node) *graph.Node {
	var atY *graph.Node
	entry := graph.IdentityWithCustomGradient(x, func(_, _ *graph.Node) *graph.Node { return back(atY) })
	zero := graph.MulScalar(graph.ReduceAllSum(entry), 0)
	return graph.IdentityWithCustomGradient(graph.Add(graph.StopGradient(y), zero), func(_, v *graph.Node) *graph.Node {
		atY = v
		return v
	})
}

// reach is the length of the kernel along an axis, with the gaps of its dilation.
func (c convolution) reach(axis int) int {
	return (c.kernel.Shape().Dim(2+axis)-1)*c.dilations[axis] + 1
}

// undilated is the same convolution with zeros in the gaps of its kernel, and after it up to the given size.
func (c convolution) undilated(h, w int) convolution {
	rows := compute.PadAxis{Interior: c.dilations[0] - 1, End: h - c.reach(0)}
	columns := compute.PadAxis{Interior: c.dilations[1] - 1, End: w - c.reach(1)}
	zero := graph.ScalarZero(c.kernel.Graph(), c.kernel.DType())
	c.kernel = graph.Pad(c.kernel, zero, compute.PadAxis{}, compute.PadAxis{}, rows, columns)
	c.dilations = []int{1, 1}
	return c
}

func (c convolution) apply(x *graph.Node) *graph.Node {
	if slices.Max(c.strides) > 1 && slices.Max(c.dilations) > 1 { // GoMLX takes only one of the two
		c = c.undilated(c.reach(0), c.reach(1))
	}
	spatial := []int{2, 3}
	axes := compute.ConvolveAxesConfig{
		InputBatch: 0, InputChannels: 1, InputSpatial: spatial,
		KernelOutputChannels: 0, KernelInputChannels: 1, KernelSpatial: spatial,
		OutputBatch: 0, OutputChannels: 1, OutputSpatial: spatial,
	}
	return graph.Convolve(x, c.kernel).AxesConfig(axes).ChannelGroupCount(c.groups).
		StridePerAxis(c.strides...).DilationPerAxis(c.dilations...).PaddingPerDim(c.padding).Done()
}

// transposed applies the transpose, and gives images of the given height and width. Along one axis, before cropping,
//
//	y[q·stride + r] = Σₜ x[q − t] · kernel[t·stride + r]
//
// That is a convolution of stride 1 for each phase r, and then a pixel shuffle. The usual way, which
// puts zeros between the pixels of x and convolves those too, takes stride² times the arithmetic.
func (c convolution) transposed(x *graph.Node, size []int) *graph.Node {
	phases := convolution{groups: c.groups, strides: []int{1, 1}, dilations: []int{1, 1}}
	crop := []graph.SliceAxisSpec{graph.AxisRange(), graph.AxisRange()}
	var taps [2]int
	for axis, stride := range c.strides {
		taps[axis] = divideUp(c.reach(axis), stride)
		start := c.padding[axis][0]
		end := start + size[axis]
		after := max(0, divideUp(end, stride)-x.Shape().Dim(2+axis))
		phases.padding = append(phases.padding, [2]int{taps[axis] - 1, after})
		crop = append(crop, graph.AxisRange(start, end))
	}
	inputs, outputs := c.kernel.Shape().Dim(0)/c.groups, c.kernel.Shape().Dim(1) // of one group
	kernel := c.undilated(taps[0]*c.strides[0], taps[1]*c.strides[1]).kernel
	kernel = graph.Reshape(kernel, c.groups, inputs, outputs, taps[0], c.strides[0], taps[1], c.strides[1])
	// The axes become group, output, the two phases, input, and the two taps.
	kernel = graph.TransposeAllAxes(kernel, 0, 2, 4, 6, 1, 3, 5)
	phases.kernel = graph.Reverse(graph.Reshape(kernel, -1, inputs, taps[0], taps[1]), 2, 3)
	return graph.Slice(pixelShuffle(phases.apply(x), c.strides[0], c.strides[1]), crop...)
}

func divideUp(a, b int) int { return (a + b - 1) / b }

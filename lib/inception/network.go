package inception

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors/images"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/pretrained"
	"cfrlab/lib/neural"
)

// Variant tells apart the two networks that are called InceptionV3.
type Variant string

const (
	// Torchvision is the network of torchvision and timm, with 1,000 classes.
	Torchvision Variant = "torchvision"
	// FID is TensorFlow's network of 2015, with 1,008 classes, which pytorch-fid uses.
	// Its mean pools leave the padding out of the count, and its last pool takes the maximum.
	FID Variant = "pytorch-fid"
)

// The axes of an image inside the network. With the channels first, the Go backend
// convolves them in blocks, and fuses the bias and the ReLU into the convolution.
const (
	channelAxis = 1
	rowAxis     = 2
	columnAxis  = 3
)

const poolWindow = 3

// Build returns [batch, Features] for [batch, H, W, 3] images from 0 to 1, of any size.
func (v Variant) Build(s *model.Scope, x *graph.Node) *graph.Node {
	x = neural.Interpolate(x, Side, Side)
	x = graph.AddScalar(graph.MulScalar(x, 2), -1)
	x = graph.TransposeAllAxes(x, 0, 3, 1, 2)
	for _, b := range layout() {
		var outputs []*graph.Node
		for _, br := range b.branches {
			outputs = append(outputs, v.branch(s.At("%s", b.scope()), b.prefix, br, x)...)
		}
		x = graph.Concatenate(outputs, channelAxis)
	}
	return graph.ReduceMean(x, rowAxis, columnAxis)
}

// branch returns one output, or one for each convolution of a fork.
func (v Variant) branch(s *model.Scope, prefix string, b branch, x *graph.Node) []*graph.Node {
	// A mean pool commutes with the 1×1 convolution that follows it. It is
	// done after that convolution, where there are fewer channels to pool.
	averageLater := false
	switch {
	case b.pool == stridedMaxPool:
		x = graph.MaxPool(x).ChannelsAxis(images.ChannelsFirst).Window(poolWindow).Strides(2).NoPadding().Done()
	case b.pool == lastPool && v == FID:
		x = graph.MaxPool(x).ChannelsAxis(images.ChannelsFirst).Window(poolWindow).Strides(1).PadSame().Done()
	case b.pool != noPool:
		averageLater = true
	}
	apply := func(c conv, x *graph.Node) *graph.Node {
		scope := s.At("%s%s", prefix, c.name)
		x = c.convolve(scope, x)
		if averageLater {
			x = v.meanPool(x)
		}
		return neural.ReLU(graph.Add(x, neural.Weight(scope, "bias", x, 0, 1, c.channels, 1, 1)))
	}
	for _, c := range b.chain {
		x = apply(c, x)
	}
	if b.fork == nil {
		return []*graph.Node{x}
	}
	var outputs []*graph.Node
	for _, c := range b.fork {
		outputs = append(outputs, apply(c, x))
	}
	return outputs
}

// meanPool sums each window, and divides by the number of pixels that the variant counts in it.
func (v Variant) meanPool(x *graph.Node) *graph.Node {
	side := x.Shape().Dim(rowAxis)
	counted := func(position int) float64 {
		if v == FID && (position == 0 || position == side-1) {
			return poolWindow - 1
		}
		return poolWindow
	}
	var factors []float64
	for row := range side {
		for column := range side {
			factors = append(factors, 1/(counted(row)*counted(column)))
		}
	}
	sums := graph.SumPool(x).ChannelsAxis(images.ChannelsFirst).Window(poolWindow).Strides(1).PadSame().Done()
	return graph.Mul(sums, graph.Reshape(graph.ConstAs(x, factors), 1, 1, side, side))
}

// convolve applies the kernel, into which the batch norm has been folded. It adds no bias.
func (c conv) convolve(s *model.Scope, x *graph.Node) *graph.Node {
	padding := [][2]int{{0, 0}, {0, 0}}
	if c.padded {
		padding = [][2]int{{c.h / 2, c.h / 2}, {c.w / 2, c.w / 2}}
	}
	inputs := x.Shape().Dim(channelAxis)
	kernel := neural.Weight(s, "kernel", x, pretrained.RandomDeviation, c.channels, inputs, c.h, c.w)
	return graph.Convolve(x, kernel).ChannelsAxis(images.ChannelsFirst).Strides(c.stride).PaddingPerDim(padding).Done()
}

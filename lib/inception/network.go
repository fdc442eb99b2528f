package inception

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors/images"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

// Variant tells apart the two networks that go by this name.
type Variant string

const (
	// Torchvision is the network of torchvision and timm, with 1,000 classes.
	Torchvision Variant = "torchvision"
	// FID is TensorFlow's of 2015, with 1,008 classes, which pytorch-fid uses.
	// Its means leave out the padding, and its last pool takes the maximum.
	FID Variant = "pytorch-fid"
)

// Build returns the features of images from 0 to 1, of any size, as [batch, Features].
func (v Variant) Build(s *model.Scope, x *graph.Node) *graph.Node {
	x = graph.AddScalar(graph.MulScalar(neural.Interpolate(x, Side, Side), 2), -1)
	// With the channels first, the Go backend blocks them, and fuses the bias and the ReLU.
	x = graph.TransposeAllAxes(x, 0, 3, 1, 2)
	for _, b := range layout() {
		var parts []*graph.Node
		for _, br := range b.branches {
			parts = append(parts, v.branch(s.At("%s", b.scope()), b.prefix, br, x)...)
		}
		x = graph.Concatenate(parts, 1)
	}
	return graph.ReduceMean(x, 2, 3)
}

func (v Variant) branch(s *model.Scope, prefix string, b branch, x *graph.Node) []*graph.Node {
	var between func(*graph.Node) *graph.Node
	switch {
	case b.pool == halving:
		x = graph.MaxPool(x).ChannelsAxis(images.ChannelsFirst).Window(3).Strides(2).NoPadding().Done()
	case b.pool == lastMean && v == FID:
		x = graph.MaxPool(x).ChannelsAxis(images.ChannelsFirst).Window(3).Strides(1).PadSame().Done()
	case b.pool != none:
		// A mean commutes with the 1×1 convolution after it, which leaves fewer channels to pool.
		between = v.mean
	}
	for _, c := range b.chain {
		x = c.build(s.At("%s%s", prefix, c.name), x, between)
	}
	if b.fork == nil {
		return []*graph.Node{x}
	}
	var parts []*graph.Node
	for _, c := range b.fork {
		parts = append(parts, c.build(s.At("%s%s", prefix, c.name), x, nil))
	}
	return parts
}

func (v Variant) mean(x *graph.Node) *graph.Node {
	side := x.Shape().Dim(2)
	span := func(i int) float64 {
		if v == FID && (i == 0 || i == side-1) {
			return 2
		}
		return 3
	}
	shares := make([]float64, side*side)
	for i := range shares {
		shares[i] = 1 / (span(i/side) * span(i%side))
	}
	return graph.Mul(graph.SumPool(x).ChannelsAxis(images.ChannelsFirst).Window(3).Strides(1).PadSame().Done(), graph.Reshape(graph.ConstAs(x, shares), 1, 1, side, side))
}

// build has the batch norm folded into the kernel and the bias. between, if set, comes before the bias.
func (c conv) build(s *model.Scope, x *graph.Node, between func(*graph.Node) *graph.Node) *graph.Node {
	padding := make([][2]int, 2)
	if c.padded {
		padding = [][2]int{{c.h / 2, c.h / 2}, {c.w / 2, c.w / 2}}
	}
	kernel := neural.Weight(s, "kernel", x, 0.01, c.channels, x.Shape().Dim(1), c.h, c.w)
	if x = graph.Convolve(x, kernel).ChannelsAxis(images.ChannelsFirst).Strides(c.stride).PaddingPerDim(padding).Done(); between != nil {
		x = between(x)
	}
	return neural.ReLU(graph.Add(x, neural.Weight(s, "bias", x, 0, 1, c.channels, 1, 1)))
}

package neural

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/params"
)

// Patches cuts images of one size into squares. A dense layer over the squares
// is a strided convolution done as one matrix product, which a CPU runs several
// times faster than a convolution.
type Patches struct {
	W, H int // of the image
	Side int
	Grey bool // the images have one channel, and not three
}

func (p Patches) channels() int {
	if p.Grey {
		return 1
	}
	return 3
}

// PatchesFor chooses squares that cut a w×h image into at most 12×12.
func PatchesFor(w, h int) Patches {
	const mostPerSide, leastSide = 12, 4
	side := (max(w, h) + mostPerSide - 1) / mostPerSide
	return Patches{W: w, H: h, Side: max(leastSide, side)}
}

// Grid is the number of squares down and across an image.
func (p Patches) Grid() (rows, columns int) {
	return (p.H + p.Side - 1) / p.Side, (p.W + p.Side - 1) / p.Side
}

// Count is the number of squares in an image.
func (p Patches) Count() int {
	rows, columns := p.Grid()
	return rows * columns
}

// Size is the number of values in a square.
func (p Patches) Size() int { return p.channels() * p.Side * p.Side }

// Cut turns [batch, H, W, channels] into [batch·Count, Size], padding with 0.
func (p Patches) Cut(images *graph.Node) *graph.Node {
	rows, columns := p.Grid()
	if rows*p.Side != p.H || columns*p.Side != p.W {
		images = Pad(images, Border{Bottom: rows*p.Side - p.H, Right: columns*p.Side - p.W})
	}
	squares := graph.Transpose(graph.Reshape(images, -1, p.Side, columns, p.channels()*p.Side), 1, 2)
	return graph.Reshape(squares, -1, p.Size())
}

// Join undoes [Patches.Cut].
func (p Patches) Join(squares *graph.Node) *graph.Node {
	rows, columns := p.Grid()
	images := graph.Transpose(graph.Reshape(squares, -1, columns, p.Side, p.channels()*p.Side), 1, 2)
	images = graph.Reshape(images, -1, rows*p.Side, columns*p.Side, p.channels())
	if rows*p.Side != p.H || columns*p.Side != p.W {
		images = graph.Slice(images, graph.AxisRange(), graph.AxisRange(0, p.H), graph.AxisRange(0, p.W))
	}
	return images
}

// Read is the small encoder. One dense layer turns each square into the given number of channels.
// Hidden layers of the given widths then read all squares together.
func (p Patches) Read(s *model.Scope, images *graph.Node, channels int, widths ...int) *graph.Node {
	// Centred values keep a plain background from swamping the first layer.
	squares := graph.Sub(p.Cut(images), Background(s, images))
	codes := Dense(s.At("patch"), squares, channels, activation.TypeSilu)
	return Hidden(s, graph.Reshape(codes, -1, p.Count()*channels), widths...)
}

const paintFrequencies = 8

// Paint is the small decoder. Each latent goes through a network of its own, which gives a code for every
// square. The codes are summed, and one shared network turns each square's sum into pixel levels, laid out
// as by [Patches.Cut]. Free latents carry more information, so their network is wider and takes no [Waves].
//
// footprint is a group lasso: the sum, over latents and squares, of the norm of the weights between them.
// Added to a loss, it keeps a latent from drawing parts of the image that only correlate with it.
func (p Patches) Paint(s *model.Scope, latents []*graph.Node, free ...*graph.Node) (levels, footprint *graph.Node) {
	const width, channels = 64, 16
	var hidden []*graph.Node
	for i, latent := range latents {
		hidden = append(hidden, Hidden(s.At("latent%d", i), Waves(latent, paintFrequencies), 2*width, width))
	}
	for i, latent := range free {
		hidden = append(hidden, Hidden(s.At("free%d", i), latent, 4*width, 2*width))
	}
	all := graph.Concatenate(hidden, 1)
	groups := all.Shape().Dim(1) / width
	place := Weight(s, "place", all, 0.01, groups*width, p.Count()*channels)
	codes := affine(s, all, place, Weight(s, "still", all, 0, p.Count()*channels), activation.TypeNone)
	squares := Dense(s.At("patch"), graph.Reshape(codes, -1, channels), width, activation.TypeRelu)

	output := s.At("output")
	bias := graph.Add(Weight(output, "bias", all, 0, p.Size()), Background(s, all))
	weights := Weight(output, "weights", all, 0.1/math.Sqrt(width), width, p.Size())
	levels = affine(s, squares, weights, bias, activation.TypeNone)

	energy := graph.ReduceSum(graph.Reshape(graph.Square(place), groups, width, -1), 1)
	norms := graph.Sqrt(graph.AddScalar(graph.ReduceSum(graph.Reshape(energy, -1, channels), 1), 1e-8))
	return levels, graph.DivScalar(graph.ReduceAllSum(norms), p.Count())
}

// Background is the median level of the training images, from 0 to 1.
func Background(s *model.Scope, like *graph.Node) *graph.Node {
	v := s.Store().GetVariable(params.Background)
	if v == nil {
		return graph.Scalar(like.Graph(), like.DType(), 0.5)
	}
	return graph.ConvertDType(v.NodeValue(like.Graph()), like.DType())
}

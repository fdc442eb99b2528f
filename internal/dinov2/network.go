// Package dinov2 is the vision transformer DINOv2 (Oquab et al. 2023), on weights in the layout of
// Hugging Face's transformers. Its features are the class token after the last layer norm. Each layer computes
//
//	x += λ₁ · attention(norm₁(x))
//	x += λ₂ · mlp(norm₂(x))
//
// Read network.go first.
package dinov2

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/nn"

	"cfrlab/internal/pretrained"
	"cfrlab/lib/neural"
)

// Side is that of the square images that the network takes.
const Side = 224

const (
	channels    = 3
	patchSide   = 14
	patchValues = channels * patchSide * patchSide
	gridSide    = Side / patchSide // the patches along each side of an image
	patches     = gridSide * gridSide
	tokens      = 1 + patches // the class token comes first
	headWidth   = 64
	mlpRatio    = 4
	normEpsilon = 1e-6
)

// Size tells the small, base and large models apart.
type Size struct {
	Width  int // the length of a token, and so of the features
	Layers int
}

// Small is the size of the default weights.
var Small = Size{Width: 384, Layers: 12}

// Build returns the features of [batch, Side, Side, 3] images from 0 to 1.
func (size Size) Build(s *model.Scope, images *graph.Node) *graph.Node {
	x := size.embed(s, pretrained.Normalise(images))
	for index := range size.Layers {
		layer := s.At("layer%d", index)
		context := layerNorm(layer.At("norm1"), x)
		queries := context
		if index == size.Layers-1 {
			// Only the class token is read after this layer, so the other tokens need no update.
			x = classTokenOf(x)
			queries = classTokenOf(context)
		}
		x = graph.Add(x, size.attention(layer, queries, context))
		x = graph.Add(x, size.mlp(layer, layerNorm(layer.At("norm2"), x)))
	}
	return graph.Reshape(layerNorm(s.At("norm"), x), -1, size.Width)
}

func classTokenOf(x *graph.Node) *graph.Node {
	return graph.Slice(x, graph.AxisRange(), graph.AxisRange(0, 1))
}

// embed returns [batch, tokens, width]: the class token and a projection of each patch, plus their positions.
func (size Size) embed(s *model.Scope, images *graph.Node) *graph.Node {
	batch := images.Shape().Dim(0)
	grid := graph.Reshape(images, batch*gridSide, patchSide, gridSide, patchSide, channels)
	// The projection was trained as a convolution, whose kernel is ordered by channel, row and column.
	ordered := graph.Reshape(graph.TransposeAllAxes(grid, 0, 2, 4, 1, 3), batch, patches, patchValues)
	projected := linear(s.At("patches"), ordered, size.Width)
	classToken := graph.BroadcastToDims(neural.Weight(s, "class", images, 0, 1, 1, size.Width), batch, 1, size.Width)
	positions := neural.Weight(s, "positions", images, 0, 1, tokens, size.Width)
	return graph.Add(graph.Concatenate([]*graph.Node{classToken, projected}, 1), positions)
}

// attention returns what each token of queries reads from all the tokens of context.
func (size Size) attention(s *model.Scope, queries, context *graph.Node) *graph.Node {
	batch := context.Shape().Dim(0)
	heads := func(name string, x *graph.Node) *graph.Node {
		projected := linear(s.At("%s", name), x, size.Width)
		return graph.Reshape(projected, batch, -1, size.Width/headWidth, headWidth)
	}
	query, key, value := heads("query", queries), heads("key", context), heads("value", context)
	layout := compute.AttentionAxesLayoutBSHD // batch, sequence, heads, dimensions
	attended := nn.FusedScaledDotProductAttention(query, key, value, layout)
	return linear(s.At("output"), graph.Reshape(attended, batch, -1, size.Width), size.Width)
}

func (size Size) mlp(s *model.Scope, x *graph.Node) *graph.Node {
	hidden := gelu(linear(s.At("fc1"), x, mlpRatio*size.Width))
	return linear(s.At("fc2"), hidden, size.Width)
}

// gelu is x·(1 + erf(x/√2))/2. The Go backend's fused GELU is less exact: it would
// move the features by 8e-5 of their length, where this one stays within rounding error.
func gelu(x *graph.Node) *graph.Node {
	return graph.Mul(graph.MulScalar(x, 0.5), graph.OnePlus(graph.Erf(graph.MulScalar(x, 1/math.Sqrt2))))
}

// linear maps each token of [batch, tokens, inputs]. Its weights are [outputs, inputs], as in PyTorch.
func linear(s *model.Scope, x *graph.Node, outputs int) *graph.Node {
	batch, inputs := x.Shape().Dim(0), x.Shape().Dim(-1)
	weight := neural.Weight(s, "weight", x, pretrained.RandomDeviation, outputs, inputs)
	bias := neural.Weight(s, "bias", x, 0, outputs)
	mapped := nn.Dense(graph.Reshape(x, -1, inputs), weight, bias, compute.DenseLayoutOutputsInput)
	return graph.Reshape(mapped, batch, -1, outputs)
}

func layerNorm(s *model.Scope, x *graph.Node) *graph.Node {
	width := x.Shape().Dim(-1)
	scale := neural.Weight(s, "weight", x, 1, width)
	shift := neural.Weight(s, "bias", x, 0, width)
	perToken := func(vector *graph.Node) *graph.Node { return graph.ExpandLeftToRank(vector, x.Rank()) }
	return nn.LayerNorm(x, []int{x.Rank() - 1}, normEpsilon, perToken(scale), perToken(shift), nil)
}

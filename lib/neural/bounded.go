package neural

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"
)

// Bounded is a linear layer whose Lipschitz constant is at most 1, whatever its weights.
// It divides each vector on the matrix's shorter side by √Σⱼ|WᵀW|ᵢⱼ (Prach and Lampert 2022).
func Bounded(s *model.Scope, x *graph.Node, width int) *graph.Node {
	inputs := x.Shape().Dim(-1)
	// Random vectors along the longer axis are nearly orthogonal, so the layer starts near its bound.
	weights := Weight(s, "weights", x, 0.25, inputs, width)
	long := 0 // the longer axis
	if width > inputs {
		long = 1
	}
	gram := graph.Dot(weights, weights).General([]int{long}, nil, []int{long}, nil)
	scales := graph.Rsqrt(graph.AddScalar(graph.ReduceSum(graph.Abs(gram), 1), 1e-12))
	scaled := graph.Mul(weights, graph.ExpandAxes(scales, long))
	return affine(s, x, scaled, Weight(s, "bias", x, 0, width), activation.TypeNone)
}

// MaxMin sorts pairs of columns (Anil et al. 2019). Unlike ReLU it keeps the length of a
// small difference, so a stack of [Bounded] layers can use all of its constant.
func MaxMin(x *graph.Node) *graph.Node {
	halves := graph.Split(x, 1, 2)
	return graph.Concatenate([]*graph.Node{graph.Max(halves[0], halves[1]), graph.Min(halves[0], halves[1])}, 1)
}

// BoundedHidden is a stack of [Bounded] layers of the given even widths, each through [MaxMin].
func BoundedHidden(s *model.Scope, x *graph.Node, widths ...int) *graph.Node {
	for i, width := range widths {
		x = MaxMin(Bounded(s.At("%s", hiddenScope(i)), x, width))
	}
	return x
}

// BoundedRead is [Patches.Read] with a Lipschitz constant of at most 1.
func (p Patches) BoundedRead(s *model.Scope, images *graph.Node, channels int, widths ...int) *graph.Node {
	codes := MaxMin(Bounded(s.At("patch"), graph.Sub(p.Cut(images), Background(s, images)), channels))
	return BoundedHidden(s, graph.Reshape(codes, -1, p.Count()*channels), widths...)
}

// BoundedPaint is [Patches.Paint] with a Lipschitz constant of at most a.
func (p Patches) BoundedPaint(s *model.Scope, latents []*graph.Node, a float64) *graph.Node {
	const width, channels = 64, 16
	var hidden []*graph.Node
	for i, latent := range latents {
		waves := graph.MulScalar(Waves(latent, paintFrequencies), a/wavesBound(paintFrequencies))
		hidden = append(hidden, BoundedHidden(s.At("latent%d", i), waves, width))
	}
	codes := Bounded(s.At("place"), graph.Concatenate(hidden, 1), p.Count()*channels)
	squares := MaxMin(Bounded(s.At("patch"), graph.Reshape(codes, -1, channels), width))
	return graph.Add(Bounded(s.At("output"), squares, p.Size()), Background(s, squares))
}

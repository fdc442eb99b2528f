package neural

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
)

// Batch is what a loss is computed from.
type Batch struct {
	Images *graph.Node // [batch, H, W, 3], from 0 to 1
	Labels *graph.Node // [batch, variables], normalised
	Step   *graph.Node // the number of steps taken, as a float
	// Partners has a random training image of each image's subject, and PartnerLabels its labels. An image with
	// no subject is its own partner, as all are in a model that does not train on pairs.
	Partners, PartnerLabels *graph.Node
	// Distorted has corrupted or noisy copies of the first of Images, for the terms that harden a model.
	// cfrlab adds those terms itself: in a family's own loss, or a user's, it is nil.
	Distorted *graph.Node

	draws *graph.Node
	taken *int // how many columns of draws have been handed out
}

// NewBatch returns a batch whose random numbers are the columns of draws.
func NewBatch(images, labels, draws, step *graph.Node) Batch {
	return Batch{
		Images: images, Labels: labels, Step: step, Partners: images, PartnerLabels: labels,
		draws: draws, taken: new(int),
	}
}

// Normal returns n fresh standard normal draws for each image. They come from
// the host, so every backend and every resumed run has the same ones.
func (b Batch) Normal(n int) *graph.Node {
	first := *b.taken
	*b.taken += n
	return Columns(b.draws, first, n)
}

// Uniform is [Batch.Normal] for draws between 0 and 1.
func (b Batch) Uniform(n int) *graph.Node { return NormalCDF(b.Normal(n)) }

// NormalCDF is Φ, which turns standard normal draws into uniform ones.
func NormalCDF(x *graph.Node) *graph.Node {
	erf := graph.Erf(graph.MulScalar(x, 1/math.Sqrt2))
	return graph.MulScalar(graph.OnePlus(erf), 0.5)
}

// Term is one named part of a loss, with its weight applied.
type Term struct {
	Name  string
	Value *graph.Node
	// Trains lists the scopes whose optimisers lower it. By default all do.
	Trains []string
}

// SquaredError is the squared distance between the rows of a and b, averaged over rows.
func SquaredError(a, b *graph.Node) *graph.Node {
	return graph.DivScalar(graph.ReduceAllSum(graph.Square(graph.Sub(a, b))), a.Shape().Dim(0))
}

// ClippedError is the mean loss of levels that will be clipped to 0..1. Its gradient is that of the squared
// error after clipping, but is never 0 for a wrong pixel. Overshooting white or black costs nothing, which
// keeps edges sharp.
func ClippedError(levels, target *graph.Node) *graph.Node {
	clipped := graph.StopGradient(graph.ClipScalar(levels, 0, 1))
	residual := graph.Sub(clipped, target)
	overshoot := graph.Sub(levels, clipped)
	return graph.ReduceAllMean(graph.Mul(residual, graph.Add(residual, graph.MulScalar(overshoot, 2))))
}

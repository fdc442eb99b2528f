package verdict

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/stat/distuv"

	"cfrlab/internal/seed"
)

// Resamples is the number of times that a bootstrap draws the images again.
const Resamples = 1000

// Bootstrap is one fixed set of resamples of the test images. Every figure of a study
// uses the same, so a comparison is paired: a hard image is hard on both of its sides.
type Bootstrap struct {
	n int
	// shares holds the weight of each image in each resample.
	shares []float32
}

// NewBootstrap resamples n images, of which there must be two or more.
func NewBootstrap(n int) *Bootstrap {
	b := &Bootstrap{n: n, shares: make([]float32, Resamples*n)}
	rng := seed.Rand(0, "bootstrap")
	for resample := range slices.Chunk(b.shares, n) {
		for range n {
			resample[rng.IntN(n)] += 1 / float32(n)
		}
	}
	return b
}

// Reach is how far below and above a figure the middle 95% of its resamples go, given each image's influence on it.
// With few images those percentiles are too narrow, so they are widened as Student's t widens the normal.
func (b *Bootstrap) Reach(influence []float32) [2]float64 {
	moves := make([]float32, 0, Resamples)
	vector := blas32.Vector{N: b.n, Inc: 1, Data: influence}
	for resample := range slices.Chunk(b.shares, b.n) {
		// Dot's order of adding depends on the alignment of its second vector.
		// A resample's alignment is the same in every run, so the resample goes second.
		moves = append(moves, blas32.Dot(vector, blas32.Vector{N: b.n, Inc: 1, Data: resample}))
	}
	slices.Sort(moves)
	const tail = Resamples * Level / 2
	widen := student(b.n, Level) / distuv.UnitNormal.Quantile(1-Level/2) * math.Sqrt(float64(b.n)/float64(b.n-1))
	return [2]float64{widen * max(0, -float64(moves[tail-1])), widen * max(0, float64(moves[Resamples-tail]))}
}

// student is the two-sided critical value for the mean of n values.
func student(n int, level float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)}.Quantile(1 - level/2)
}

// Package frechet computes the Fréchet distance between two sets of features, with means μ and covariances Σ:
//
//	‖μₐ − μᵦ‖² + tr Σₐ + tr Σᵦ − 2·tr √(Σₐ·Σᵦ)
//
// Each covariance is kept as a root: a matrix R with RᵀR = Σ, such as the centred features divided by √(N−1).
// The last trace is then the sum of the singular values of Rₐ·Rᵦᵀ. That needs no matrix square root,
// and is exact with fewer images than dimensions.
//
// Read frechet.go first.
package frechet

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/linalg"
)

const (
	// epsilon is the gap between 1 and the next float64.
	epsilon = 0x1p-52
	// sumRoundings is about how many rounding errors the traces add to those of the singular values.
	sumRoundings = 16
	// minNorm keeps a division finite for a set whose features are all the same.
	minNorm = 1e-300
)

// Gaussian is the mean and covariance of a set of features.
type Gaussian struct {
	mean  []float64
	root  *mat.Dense // rootᵀ·root is the covariance; it has at most as many rows as columns
	trace float64    // of the covariance
}

// newGaussian takes the root's rows, one after another.
func newGaussian(mean, root []float64) *Gaussian {
	d := len(mean)
	return &Gaussian{mean: mean, root: mat.NewDense(len(root)/d, d, root), trace: floats.Dot(root, root)}
}

// TooFew returns an error if n images are too few for a covariance, and otherwise nil.
func TooFew(n int) error {
	if n < 2 {
		return fmt.Errorf("a Fréchet distance needs at least two images in each set, and this has %d", n)
	}
	return nil
}

// Fit returns the Gaussian of features, which have a row per image.
func Fit(features [][]float64) (*Gaussian, error) {
	atOnce := max(1, len(features))
	if len(features) > 0 && isLarge(len(features), len(features[0])) {
		atOnce = partRows
	}
	var stream Stream
	for part := range slices.Chunk(features, atOnce) {
		if err := stream.Add(part); err != nil {
			return nil, err
		}
	}
	return stream.Gaussian()
}

// Distance is the Fréchet distance from g to other. It is never negative.
func (g *Gaussian) Distance(other *Gaussian) (float64, error) {
	if len(g.mean) != len(other.mean) {
		const format = "one set has %d features an image and the other %d: both need the same extractor"
		return 0, fmt.Errorf(format, len(g.mean), len(other.mean))
	}
	// The product of the roots has at most this norm. Dividing by it prevents overflow and underflow.
	norm := max(math.Sqrt(g.trace)*math.Sqrt(other.trace), minNorm)
	singular, err := linalg.SingularValues(g.rootRows(), other.rootRows(), 1/norm)
	if err != nil {
		return 0, err
	}
	traces := g.trace + other.trace
	covarianceTerm := traces - 2*norm*floats.Sum(singular)
	// For equal covariances the term is a rounding error, of either sign.
	if covarianceTerm < float64(len(singular)+sumRoundings)*epsilon*traces {
		covarianceTerm = 0
	}
	meanGap := floats.Distance(g.mean, other.mean, 2)
	return meanGap*meanGap + covarianceTerm, nil
}

func (g *Gaussian) rootRows() [][]float64 {
	return slices.Collect(slices.Chunk(g.root.RawMatrix().Data, len(g.mean)))
}

// Distance is the Fréchet distance between two sets of features, each with a row per image.
func Distance(a, b [][]float64) (float64, error) {
	// Each fit has steps that use one core, so the two run side by side.
	var first *Gaussian
	var firstErr error
	var fitting sync.WaitGroup
	fitting.Go(func() { first, firstErr = Fit(a) })
	second, secondErr := Fit(b)
	fitting.Wait()
	if firstErr != nil {
		return 0, fmt.Errorf("the first set: %w", firstErr)
	}
	if secondErr != nil {
		return 0, fmt.Errorf("the second set: %w", secondErr)
	}
	return first.Distance(second)
}

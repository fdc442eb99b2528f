// Package frechet computes the Fréchet distance between two sets of features:
//
//	‖μₐ − μᵦ‖² + tr Σₐ + tr Σᵦ − 2·tr √(Σₐ·Σᵦ)
//
// With A and B the centred features over √(N−1), the last trace is the sum of
// the singular values of A·Bᵀ. That needs no matrix square root, and is exact
// with fewer images than dimensions.
package frechet

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// Gaussian is the mean and covariance of a set of features.
type Gaussian struct {
	mean  []float64
	root  *mat.Dense // rootᵀ·root is the covariance; it has at most as many rows as columns
	trace float64
}

// TooFew returns the error for a set of n images, if there is one.
func TooFew(n int) error {
	if n < 2 {
		return fmt.Errorf("a Fréchet distance needs at least two images in each set, and this has %d", n)
	}
	return nil
}

// Fit summarises features, a row per image.
func Fit(features [][]float64) (*Gaussian, error) {
	n := len(features)
	if err := TooFew(n); err != nil {
		return nil, err
	}
	d := len(features[0])
	if d == 0 {
		return nil, errors.New("the features have no dimensions")
	}
	g := &Gaussian{mean: make([]float64, d), root: mat.NewDense(n, d, nil)}
	for i, row := range features {
		if len(row) != d {
			return nil, fmt.Errorf("row %d has %d features, and the first has %d", i+1, len(row), d)
		}
		if size := floats.Norm(row, 1); !(size < 1e100) {
			return nil, fmt.Errorf("row %d of the features holds a value that is infinite, huge or not a number", i+1)
		}
		floats.Add(g.mean, row)
	}
	floats.Scale(1/float64(n), g.mean)
	for i, row := range features {
		centred := floats.SubTo(g.root.RawRowView(i), row, g.mean)
		floats.Scale(1/math.Sqrt(float64(n-1)), centred)
		g.trace += floats.Dot(centred, centred)
	}
	if n > d {
		g.root = triangle(g.root)
	}
	return g, nil
}

// triangle returns R of a = Q·R, which has the same aᵀ·a. It spoils a.
func triangle(a *mat.Dense) *mat.Dense {
	_, d := a.Dims()
	tau, work := make([]float64, d), []float64{0}
	lapack64.Geqrf(a.RawMatrix(), tau, work, -1)
	work = make([]float64, int(work[0]))
	lapack64.Geqrf(a.RawMatrix(), tau, work, len(work))
	r := mat.NewDense(d, d, nil)
	for i := range d {
		copy(r.RawRowView(i)[i:], a.RawRowView(i)[i:])
	}
	return r
}

// Distance is the Fréchet distance from g to other. It is never negative.
func (g *Gaussian) Distance(other *Gaussian) (float64, error) {
	if len(g.mean) != len(other.mean) {
		return 0, fmt.Errorf("one set has %d features an image and the other %d: both need the same extractor", len(g.mean), len(other.mean))
	}
	var product mat.Dense
	product.Mul(g.root, other.root.T())
	var svd mat.SVD
	if !svd.Factorize(&product, mat.SVDNone) {
		return 0, errors.New("the singular values of the features did not converge")
	}
	singular := svd.Values(nil)
	spread := g.trace + other.trace - 2*floats.Sum(singular)
	// Equal covariances cancel to rounding error, of either sign.
	if spread < float64(len(singular)+16)*0x1p-52*(g.trace+other.trace) {
		spread = 0
	}
	shift := floats.Distance(g.mean, other.mean, 2)
	return shift*shift + spread, nil
}

// Distance is the Fréchet distance between two sets of features, a row per image.
func Distance(a, b [][]float64) (float64, error) {
	first, err := Fit(a)
	if err != nil {
		return 0, fmt.Errorf("the first set: %w", err)
	}
	second, err := Fit(b)
	if err != nil {
		return 0, fmt.Errorf("the second set: %w", err)
	}
	return first.Distance(second)
}

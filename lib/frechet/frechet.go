// Package frechet computes the Fréchet distance between two sets of features:
//
//	‖μₐ − μᵦ‖² + tr Σₐ + tr Σᵦ − 2·tr √(Σₐ·Σᵦ)
//
// With A and B the centred features over √(N−1), the last trace is the sum of
// the singular values of A·Bᵀ. That needs no matrix square root, and is exact
// with fewer images than dimensions.
package frechet

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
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
	var s Stream
	if err := s.Add(features); err != nil {
		return nil, err
	}
	return s.Gaussian()
}

// Distance is the Fréchet distance from g to other. It is never negative.
func (g *Gaussian) Distance(other *Gaussian) (float64, error) {
	if len(g.mean) != len(other.mean) {
		return 0, fmt.Errorf("one set has %d features an image and the other %d: both need the same extractor", len(g.mean), len(other.mean))
	}
	tall, short, norm := g.root, other.root, max(math.Sqrt(g.trace)*math.Sqrt(other.trace), 1e-300)
	if tall.RawMatrix().Rows < short.RawMatrix().Rows {
		tall, short = short, tall
	}
	singular, err := singularValues(product(tall, short, 1/norm), short.RawMatrix().Rows)
	if err != nil {
		return 0, err
	}
	spread := g.trace + other.trace - 2*norm*floats.Sum(singular)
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

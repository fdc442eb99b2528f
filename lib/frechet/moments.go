package frechet

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/linalg"
)

const (
	// float32Noise is the share of a feature's variance that may be rounding in a covariance saved as float32.
	float32Noise = 1e-6
	// covarianceTolerance is how far, relative to its entries, a saved matrix may be from a covariance.
	covarianceTolerance = 1e-3
)

// FromMoments returns the Gaussian with a mean of d numbers and a d×d covariance, given row by row.
// These are pytorch-fid's mu and sigma.
func FromMoments(mean, covariance []float64) (*Gaussian, error) {
	d := len(mean)
	if d == 0 || len(covariance) != d*d {
		return nil, fmt.Errorf("a mean of %d numbers does not go with a covariance of %d", d, len(covariance))
	}
	if !finite(mean) || !finite(covariance) {
		return nil, errors.New("the mean or the covariance holds a value that is infinite, huge or not a number")
	}
	noise := float64(d) * epsilon
	if linalg.FitsFloat32(covariance) {
		noise = float32Noise
	}
	gaussian := newGaussian(slices.Clone(mean), choleskyRoot(slices.Clone(covariance), d, noise))
	// Only a symmetric matrix with no negative eigenvalue is equal to RᵀR.
	largestError := floats.Distance(gaussian.Covariance(), covariance, math.Inf(1))
	if !(largestError <= covarianceTolerance*floats.Norm(covariance, math.Inf(1))) {
		return nil, errors.New("the matrix is not a covariance: it is not symmetric, or has a negative eigenvalue")
	}
	return gaussian, nil
}

// Mean returns the mean of the features.
func (g *Gaussian) Mean() []float64 { return slices.Clone(g.mean) }

// Covariance returns the d×d covariance of the features, row by row. Like numpy.cov, it divides by N−1.
func (g *Gaussian) Covariance() []float64 {
	d := len(g.mean)
	covariance := make([]float64, d*d)
	linalg.AddGram(covariance, g.root.RawMatrix().Data, d, 1)
	for i := range d {
		for j := range i {
			covariance[i*d+j] = covariance[j*d+i]
		}
	}
	return covariance
}

// choleskyRoot returns the rows of an R with RᵀR = S, from the upper triangle of S, which it overwrites.
// S may be singular: R has a row for each independent feature. A feature counts as dependent once
// the others explain all of its variance but the share noise.
func choleskyRoot(s []float64, d int, noise float64) []float64 {
	// Factor the correlations, so that the test of dependence is the same for features of every scale.
	deviations := make([]float64, d)
	for i := range d {
		deviations[i] = math.Sqrt(max(s[i*d+i], 0))
	}
	for i := range d {
		for j := i; j < d; j++ {
			if scale := deviations[i] * deviations[j]; scale > 0 {
				s[i*d+j] /= scale
			} else {
				s[i*d+j] = 0
			}
		}
	}
	root := linalg.PivotedCholesky(s, d, noise)
	if len(root) == 0 {
		return make([]float64, d)
	}
	for row := range slices.Chunk(root, d) {
		floats.Mul(row, deviations)
	}
	return root
}

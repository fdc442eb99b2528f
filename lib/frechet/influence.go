package frechet

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/linalg"
)

// rankTolerance is the share of the largest singular value below which one counts as 0.
const rankTolerance = 1e-13

// Influence returns how much each pair of images adds to the distance from g to other: the derivative
// of the distance in the pair's weight, up to a constant. g and other were fitted to a and b, whose rows pair up.
//
// With the roots' product Rₐ·Rᵦᵀ = U·S·Vᵀ, the share of pair i in the sum of the
// singular values is ½·Σₖ (Uᵢₖ² + Vᵢₖ²)·Sₖ.
func (g *Gaussian) Influence(other *Gaussian, a, b [][]float64) ([]float64, error) {
	var product mat.Dense
	product.Mul(g.root, other.root.T())
	var svd mat.SVD
	if !svd.Factorize(&product, mat.SVDThin) {
		return nil, linalg.ErrNoConvergence
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	singular := svd.Values(nil)
	influence := g.influenceOfRows(a, other, &v, singular)
	floats.Add(influence, other.influenceOfRows(b, g, &u, singular))
	return influence, nil
}

// influenceOfRows is the part of the influence that comes through g's own rows.
// otherVectors are the singular vectors on the other Gaussian's side of the product.
func (g *Gaussian) influenceOfRows(
	rows [][]float64, other *Gaussian, otherVectors *mat.Dense, singular []float64,
) []float64 {
	centred := mat.NewDense(len(rows), len(g.mean), nil)
	for i, row := range rows {
		floats.SubTo(centred.RawRowView(i), row, g.mean)
	}
	var directions mat.Dense
	directions.Mul(other.root.T(), otherVectors)
	var projected mat.Dense // √(N−1)·U·S, or the same with V
	projected.Mul(centred, &directions)

	meanGap := floats.SubTo(make([]float64, len(g.mean)), g.mean, other.mean)
	n := float64(len(rows))
	influence := make([]float64, len(rows))
	for i := range rows {
		x := centred.RawRowView(i)
		onCovariance := floats.Dot(x, x)
		for k, projection := range projected.RawRowView(i) {
			if singular[k] > rankTolerance*singular[0] {
				onCovariance -= projection * projection / singular[k]
			}
		}
		influence[i] = onCovariance*n/(n-1) + 2*floats.Dot(meanGap, x)
	}
	return influence
}

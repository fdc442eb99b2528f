package frechet

import (
	"errors"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Influence returns the derivative of the distance from g to other in the weight of each pair of
// images, up to a constant. a and b are the rows that the two were fitted to, pair by pair.
//
// With A·Bᵀ = U·S·Vᵀ, pair i has ½·Σₖ (Uᵢₖ² + Vᵢₖ²)·Sₖ of the sum of the singular values.
func (g *Gaussian) Influence(other *Gaussian, a, b [][]float64) ([]float64, error) {
	var product, left, right mat.Dense
	product.Mul(g.root, other.root.T())
	var svd mat.SVD
	if !svd.Factorize(&product, mat.SVDThin) {
		return nil, errors.New("the singular values of the features did not converge")
	}
	svd.UTo(&left)
	svd.VTo(&right)
	singular, n := svd.Values(nil), float64(len(a))
	influence := make([]float64, len(a))
	side := func(rows [][]float64, own, across *Gaussian, vectors *mat.Dense) {
		centred := mat.NewDense(len(rows), len(own.mean), nil)
		for i, row := range rows {
			floats.SubTo(centred.RawRowView(i), row, own.mean)
		}
		var directions, projected mat.Dense // the second is √(N−1)·U·S
		directions.Mul(across.root.T(), vectors)
		projected.Mul(centred, &directions)
		shift := floats.SubTo(make([]float64, len(own.mean)), own.mean, across.mean)
		for i := range rows {
			x := centred.RawRowView(i)
			spread := floats.Dot(x, x)
			for k, p := range projected.RawRowView(i) {
				if singular[k] > 1e-13*singular[0] {
					spread -= p * p / singular[k]
				}
			}
			influence[i] += spread*n/(n-1) + 2*floats.Dot(shift, x)
		}
	}
	side(a, g, other, &right)
	side(b, other, g, &left)
	return influence, nil
}

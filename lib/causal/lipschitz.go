package causal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/params"
	"cfrlab/lib/neural"
)

// Slope bounds the Lipschitz constant of a trained mechanism in one of its parents, which are counted from 0.
// w holds the mechanism's weights, and block is the size of a parent.
type Slope func(w params.Weights, parent, block int) float64

// NetworkSlope is the [Slope] of [Network].
func NetworkSlope(w params.Weights, parent, block int) float64 {
	return neural.HiddenBound(w, parent*block, block) * w.Norm(outputScope)
}

// MaskSlope is the [Slope] of [Mask].
func MaskSlope(w params.Weights, _, block int) float64 {
	return 1 + NetworkSlope(w, 0, block)
}

// Gain is an upper bound on the Lipschitz constant of [Layer.Solve] in the variables' noise, under do on the
// variables that are set. w holds the layer's weights, and slope is nil for [Sum].
//
// With [Sum] the bound is γ₁·γ₂·‖P‖₂, where P has neither the edges into a variable that is set nor its noise.
// With another mechanism, ‖Δzᵢ‖ ≤ Σ slope·|A[p][i]|·‖Δzₚ‖ + ‖Δηᵢ‖, so the same holds with those products as
// the weights of the edges.
func (l Layer) Gain(w params.Weights, slope Slope, set []int) float64 {
	n := l.Graph.Len()
	paths := mat.NewDense(n, n, nil)
	gamma1, gamma2 := 0.0, 0.0
	for _, i := range l.Graph.Order() {
		if slices.Contains(set, i) {
			continue
		}
		paths.Set(i, i, 1)
		gamma1 = max(gamma1, mapSlope(w.At(outerScope(i))))
		gamma2 = max(gamma2, mapSlope(w.At(innerScope(i))))
		for k, link := range l.Graph.Parents(i) {
			weight := 1.0
			switch l.Edges {
			case Given:
				weight = link.Weight
			case Learned:
				weight = float64(w.At(edgesScope).At(edgeScope(link.Parent, i)).In(edgeWeight).Values[0])
			}
			if slope != nil {
				weight = math.Abs(weight) * slope(w.At(equationScope(i)), k, l.Block)
			}
			floats.AddScaled(paths.RawRowView(i), weight, paths.RawRowView(link.Parent))
		}
	}
	var svd mat.SVD
	if !svd.Factorize(paths, mat.SVDNone) {
		return math.Inf(1)
	}
	return gamma1 * gamma2 * svd.Values(nil)[0]
}

// mapSlope is the steepest slope of the [Affine] or [Piecewise] map with these weights, or 1 if there are none.
func mapSlope(w params.Weights) float64 {
	logs := slices.Concat(w.In(affineSlope).Values, w.In(piecewiseSlopes).Values)
	if len(logs) == 0 {
		return 1
	}
	return math.Exp(float64(slices.Max(logs)))
}

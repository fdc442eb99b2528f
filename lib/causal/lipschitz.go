package causal

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"cfrlab/lib/neural"
)

// Slope bounds how fast the trained mechanism under a scope moves with its k-th parent, a block of the given size.
type Slope func(w neural.Weights, scope string, k, block int) float64

// NetworkSlope is that of [Network].
func NetworkSlope(w neural.Weights, scope string, k, block int) float64 {
	return w.HiddenBoundIn(scope, k*block, block) * w.LayerBound(scope+"/output")
}

// MaskSlope is that of [Mask].
func MaskSlope(w neural.Weights, scope string, _, block int) float64 {
	return 1 + NetworkSlope(w, scope, 0, block)
}

// Gain is an upper bound on the Lipschitz constant of [Layer.Solve] in the variables' noise, under do on those that are set.
// The layer's weights are under scope, and slope is nil for [Sum].
//
// With [Sum] that is γ₁·γ₂·‖P‖₂, where P has neither the edges into a variable that is set nor its noise. With another mechanism,
// ‖Δzᵢ‖ ≤ Σ slope·|A[p][i]|·‖Δzₚ‖ + ‖Δηᵢ‖, so the same holds with those products as the weights. A root passes its noise on whole.
func (l Layer) Gain(w neural.Weights, scope string, slope Slope, set []int) float64 {
	n := l.Graph.Len()
	paths, outer, inner := mat.NewDense(n, n, nil), 0.0, 0.0
	for _, i := range l.Graph.Order() {
		if slices.Contains(set, i) {
			continue
		}
		paths.Set(i, i, 1)
		outer, inner = max(outer, mapSlope(w, fmt.Sprintf("%s/outer%d", scope, i))), max(inner, mapSlope(w, fmt.Sprintf("%s/inner%d", scope, i)))
		for k, link := range l.Graph.Parents(i) {
			weight := 1.0
			switch l.Edges {
			case Given:
				weight = link.Weight
			case Learned:
				weight = float64(w.In(fmt.Sprintf("%s/edges/%d to %d/weight", scope, link.Parent, i)).Values[0])
			}
			if slope != nil {
				weight = math.Abs(weight) * slope(w, fmt.Sprintf("%s/equation%d", scope, i), k, l.Block)
			}
			floats.AddScaled(paths.RawRowView(i), weight, paths.RawRowView(link.Parent))
		}
	}
	var svd mat.SVD
	if !svd.Factorize(paths, mat.SVDNone) {
		return math.Inf(1)
	}
	return outer * inner * svd.Values(nil)[0]
}

// mapSlope is the steepest slope of the [Affine] or [Piecewise] under a scope, or 1 if there is none.
func mapSlope(w neural.Weights, scope string) float64 {
	logs := slices.Concat(w.In(scope+"/log_slope").Values, w.In(scope+"/log_slopes").Values)
	if len(logs) == 0 {
		return 1
	}
	return math.Exp(float64(slices.Max(logs)))
}

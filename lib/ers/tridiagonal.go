package ers

import "slices"

// largestEigenpair returns the largest eigenvalue of a symmetric tridiagonal matrix T, and its eigenvector.
// alpha is the diagonal, and beta the off-diagonal, which must be positive. The time is linear in the size.
func largestEigenpair(alpha, beta []float64) (float64, []float64) {
	if len(alpha) == 1 {
		return max(0, alpha[0]), []float64{1}
	}
	// Bisection. The eigenvalue is at least the largest diagonal entry, and Gershgorin's theorem bounds it above.
	const roundingMargin = 1e-14
	pivots := make([]float64, len(alpha))
	low := slices.Max(alpha)
	high := (low + 2*slices.Max(beta)) * (1 + roundingMargin)
	for {
		middle := (low + high) / 2
		if canSplit := low < middle && middle < high; !canSplit {
			break
		}
		if factorShifted(pivots, middle, alpha, beta) {
			high = middle
		} else {
			low = middle
		}
	}
	// Inverse iteration. The eigenvector is positive, because every β is, so a vector of ones is a safe start.
	factorShifted(pivots, high, alpha, beta)
	x := slices.Repeat([]float64{1}, len(alpha))
	for range 2 {
		solveShifted(x, pivots, beta)
		normalise(x)
	}
	return high, x
}

// factorShifted fills in the pivots D of the factorisation σI − T = LDLᵀ, and reports whether all are
// positive. They are exactly when σ is above every eigenvalue of T.
func factorShifted(pivots []float64, sigma float64, alpha, beta []float64) bool {
	pivots[0] = sigma - alpha[0]
	for i, b := range beta {
		if pivots[i] <= 0 {
			return false
		}
		pivots[i+1] = sigma - alpha[i+1] - b*b/pivots[i]
	}
	return pivots[len(beta)] > 0
}

// solveShifted replaces x by (σI − T)⁻¹·x, given the pivots from factorShifted.
func solveShifted(x, pivots, beta []float64) {
	last := len(beta)
	for i, b := range beta {
		x[i+1] += b / pivots[i] * x[i]
	}
	x[last] /= pivots[last]
	for i := last - 1; i >= 0; i-- {
		x[i] = (x[i] + beta[i]*x[i+1]) / pivots[i]
	}
}

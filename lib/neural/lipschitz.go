package neural

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// These are upper bounds on the Lipschitz constants of trained layers, as products of operator norms.

// siluBound is the steepest slope of SiLU, rounded up.
const siluBound = 1.09984

// wavesBound is exact: a sine and a cosine together move at a steady speed.
func wavesBound(frequencies int) float64 {
	n := float64(frequencies)
	return math.Sqrt(1 + waveStep*waveStep*n*(n+1)*(2*n+1)/6)
}

// Rows returns n rows of a matrix, from first on.
func (a Array) Rows(first, n int) Array {
	return Array{[]int{n, a.Dims[1]}, a.Values[first*a.Dims[1]:][:n*a.Dims[1]]}
}

// Norm is the largest singular value of a matrix, rounded up. Power iteration would only approach it from below.
func (a Array) Norm() float64 {
	matrix := mat.NewDense(a.Dims[0], a.Dims[1], nil)
	for i, value := range a.Values {
		matrix.RawMatrix().Data[i] = float64(value)
	}
	var gram mat.Dense
	if a.Dims[0] <= a.Dims[1] {
		gram.Mul(matrix, matrix.T())
	} else {
		gram.Mul(matrix.T(), matrix)
	}
	n := min(a.Dims[0], a.Dims[1])
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, gram.RawMatrix().Data), false) {
		return mat.Norm(matrix, 2) // Frobenius's, which is never less
	}
	return math.Sqrt(eigen.Values(nil)[n-1]) * (1 + 1e-9)
}

// LayerBound is that of the linear layer under a scope.
func (w Weights) LayerBound(scope string) float64 { return w.In(scope + "/weights").Norm() }

// StackBound is that of the layers under a scope that are named by a format and numbered from first on,
// each followed by an activation of the given steepest slope.
func (w Weights) StackBound(scope, format string, first int, slope float64) float64 {
	layer := scope + "/" + fmt.Sprintf(format, first)
	if w.In(layer+"/weights").Dims == nil {
		return 1
	}
	return slope * w.LayerBound(layer) * w.StackBound(scope, format, first+1, slope)
}

// HiddenBound is that of [Hidden].
func (w Weights) HiddenBound(scope string) float64 {
	return w.StackBound(scope, "hidden%d", 0, siluBound)
}

// HiddenBoundIn is that of [Hidden] in n of its inputs, from first on, while the others stay.
func (w Weights) HiddenBoundIn(scope string, first, n int) float64 {
	return siluBound * w.In(scope+"/hidden0/weights").Rows(first, n).Norm() * w.StackBound(scope, "hidden%d", 1, siluBound)
}

// ReadBound is that of [Patches.Read]. Squares do not overlap, so their layer counts once.
func (w Weights) ReadBound(scope string) float64 {
	return siluBound * w.LayerBound(scope+"/patch") * w.HiddenBound(scope)
}

// PaintBound is that of [Patches.Paint] on n latents, and on any free ones that are all the latents together.
func (w Weights) PaintBound(scope string, n int) float64 {
	// Each latent has inputs and outputs of its own, so the steepest of them decides.
	steepest, free := 0.0, 0.0
	for i := range n {
		steepest = max(steepest, wavesBound(paintFrequencies)*w.HiddenBound(fmt.Sprintf("%s/latent%d", scope, i)))
	}
	if w.Count(scope+"/free0") > 0 {
		free = w.HiddenBound(scope + "/free0")
	}
	return math.Hypot(steepest, free) * w.In(scope+"/place").Norm() * w.LayerBound(scope+"/patch") * w.LayerBound(scope+"/output")
}

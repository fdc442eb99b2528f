package neural

import (
	"fmt"
	"math"

	"cfrlab/internal/params"
)

// This file has upper bounds on the Lipschitz constants of trained layers, as products of operator norms.
// Each function takes the weights under the scope that its layer was built in.

// siluSlope is the steepest slope of SiLU, rounded up.
const siluSlope = 1.09984

// wavesBound is the Lipschitz constant of [Waves]. It is exact, because sin² + cos² = 1.
func wavesBound(frequencies int) float64 {
	n := float64(frequencies)
	return math.Sqrt(1 + waveStep*waveStep*n*(n+1)*(2*n+1)/6)
}

// hiddenBound bounds the layers of [Hidden] from the given one on.
func hiddenBound(w params.Weights, first int) float64 {
	layer := hiddenScope(first)
	if w.Count(layer) == 0 {
		return 1
	}
	return siluSlope * w.Norm(layer) * hiddenBound(w, first+1)
}

// HiddenBound bounds [Hidden] as a function of n of its inputs, from first on, while the others are held still.
func HiddenBound(w params.Weights, first, n int) float64 {
	matrix := w.At(hiddenScope(0)).In("weights")
	return siluSlope * matrix.Rows(first, n).Norm() * hiddenBound(w, 1)
}

// ReadBound bounds [Patches.Read]. Patches do not overlap, so their shared layer counts once.
func (Patches) ReadBound(w params.Weights) float64 {
	return siluSlope * w.Norm("patch") * hiddenBound(w, 0)
}

// PaintBound bounds [Patches.Paint] on n latents, and on one free input that holds all the latents.
func (Patches) PaintBound(w params.Weights, n int) float64 {
	// Each latent has inputs and outputs of its own, so the steepest of them decides.
	steepest := 0.0
	for i := range n {
		steepest = max(steepest, wavesBound(paintFrequencies)*hiddenBound(w.At(fmt.Sprint("latent", i)), 0))
	}
	free := 0.0
	if w.Count("free0") > 0 {
		free = hiddenBound(w.At("free0"), 0)
	}
	return math.Hypot(steepest, free) * w.In("place").Norm() * w.Norm("patch") * w.Norm("output")
}

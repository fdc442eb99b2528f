// Package margin bounds how large a perturbation a model withstands, and reports margins that were certified and
// measured. The bounds for a VAE are paper 2's, with its misprints corrected; docs/margins.md derives them.
//
// A model F samples η from its encoder, and sends it through the causal layer and the decoder.
// Its margin at an image x is the largest d for which
//
//	P[‖F(x+δ) − F(x)‖₂ ≤ r] ≥ ε  for every ‖δ‖₂ ≤ d
//
// Read bounds.go first, for the bounds on that probability, and then certificate.go, which solves them for d.
// smoothing.go certifies the same margin by sampling, for any model with noise on its input.
package margin

import (
	"errors"
	"fmt"
	"math"
)

// Constants outside this range would overflow when they are squared and multiplied.
const (
	smallestConstant = 1e-100
	largestConstant  = 1e100
)

// Constants are all that the bounds know of a model at one image. K, B and C must be upper bounds.
type Constants struct {
	K float64 `json:"k"` // Lipschitz constant from η to the image: see [Extended]
	B float64 `json:"b"` // of the encoder's mean
	C float64 `json:"c"` // of the encoder's standard deviation
	// S is ‖σ(x)‖₂. If σ is fixed, C is 0 and the margin is global: it holds at every image.
	S    float64 `json:"sigma"`
	Dims int     `json:"dims"` // of η, not the number of variables
}

// Extended is K for the papers' z = Mask(π₁(P·π₂(η))). Its arguments are the Lipschitz constants of the
// decoder (a), π₁, π₂, P and the mask. A part that is absent has the constant 1.
// lambda1 is 1 for a plain VAE, λ₁ for a causal one, and under do the intervention's gain.
func Extended(a, gamma1, gamma2, lambda1, mask float64) float64 {
	return a * gamma1 * gamma2 * lambda1 * mask
}

// Demand is what counts as robust: the output moves by at most R, with a probability of at least Eps.
type Demand struct {
	R   float64 `json:"r"`
	Eps float64 `json:"eps"`
}

// Check returns what is wrong with the demand.
func (d Demand) Check() error {
	switch {
	case !(d.R > 0 && d.R < largestConstant):
		return fmt.Errorf("r is %v: it must be a distance above 0", d.R)
	case !(d.Eps >= 0 && d.Eps < 1):
		return fmt.Errorf("ε is %v: it must be a probability from 0 to below 1", d.Eps)
	}
	return nil
}

// Check returns what is wrong with the constants.
func (c Constants) Check() error {
	type constant struct {
		name  string
		value float64
	}
	for _, constant := range []constant{
		{name: "k", value: c.K}, {name: "b", value: c.B}, {name: "c", value: c.C}, {name: "sigma", value: c.S},
	} {
		if !(constant.value >= 0 && constant.value < largestConstant) {
			return fmt.Errorf("%s is %v: it must be a finite number, 0 or above", constant.name, constant.value)
		}
	}
	switch {
	case c.Dims < 1:
		return fmt.Errorf("dims is %d: a latent has at least one dimension", c.Dims)
	case c.K*math.Hypot(c.B, c.C) < smallestConstant:
		return errors.New("with k at 0, or both b and c, the output ignores the input, and no margin is finite")
	}
	return nil
}

// Probability is a lower bound on P[‖F(x+δ) − F(x)‖₂ ≤ r], for every δ of norm d. It is 1 − min(p₁, p₂),
// where p₁ comes from Markov's inequality and p₂ from the tail of the χ² distribution.
func (c Constants) Probability(r, d float64) float64 {
	rootOfP1 := c.K * math.Hypot(c.B*d, c.C*d+2*c.S) / r
	return 1 - min(1, rootOfP1*rootOfP1, math.Exp(c.logTail(r, d)))
}

// logTail is ln p₂. As a logarithm it stays finite in any number of dimensions.
func (c Constants) logTail(r, d float64) float64 {
	m := float64(c.Dims)
	slack := r/c.K - c.B*d // how far the noise may move the latent, once δ has moved its mean
	noise := c.C*d + 2*c.S
	n := slack / noise * (slack / noise)
	switch {
	case slack < 0 || c.Dims < 2 || n <= m-2:
		return 0
	case noise == 0 || math.IsInf(n, 1):
		return math.Inf(-1)
	}
	return (m-(m-1)*math.Log(m)-math.Log(math.Pi)+m*math.Log(n)-n)/2 - math.Log(n-m+2)
}

// Package margin holds paper 2's bounds on how large a perturbation a VAE withstands, with
// its misprints corrected, and the reports of margins that were certified and measured.
//
// A model F samples η from its encoder, and sends it through the causal layer and the decoder.
// Its margin at x is the largest d for which every ‖δ‖₂ ≤ d keeps P[‖F(x+δ) − F(x)‖₂ ≤ r] ≥ ε.
package margin

import (
	"errors"
	"fmt"
	"math"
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

// Extended is K for the papers' z = Mask(π₁(P·π₂(η))), from the Lipschitz constants of the decoder, π₁, π₂ and the mask.
// lambda1 is 1 for a plain VAE, λ₁ for a causal one, and under do the intervention's gain. A part that is absent has the constant 1.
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
	case !(d.R > 0 && d.R < 1e100):
		return fmt.Errorf("r is %v: it must be a distance above 0", d.R)
	case !(d.Eps >= 0 && d.Eps < 1):
		return fmt.Errorf("ε is %v: it must be a probability from 0 to below 1", d.Eps)
	}
	return nil
}

// Check returns what is wrong with the constants.
func (c Constants) Check() error {
	for i, value := range []float64{c.K, c.B, c.C, c.S} {
		if !(value >= 0 && value < 1e100) {
			return fmt.Errorf("%s is %v: it must be a finite number, 0 or above", []string{"k", "b", "c", "sigma"}[i], value)
		}
	}
	switch {
	case c.Dims < 1:
		return fmt.Errorf("dims is %d: a latent has at least one dimension", c.Dims)
	case c.K*math.Hypot(c.B, c.C) < 1e-100:
		return errors.New("with k at 0, or both b and c, the output ignores the input, and no margin is finite")
	}
	return nil
}

// Certificate is a lower bound on the margin: the larger of two.
type Certificate struct {
	M1     float64 `json:"m1"` // from Markov's inequality
	M2     float64 `json:"m2"` // from the tail of χ²
	Margin float64 `json:"margin"`
}

// Probability is a lower bound on P[‖F(x+δ) − F(x)‖₂ ≤ r], for every δ of norm d.
func (c Constants) Probability(r, d float64) float64 {
	markov := c.K * math.Hypot(c.B*d, c.C*d+2*c.S) / r
	return 1 - min(1, markov*markov, math.Exp(c.logTail(r, d)))
}

// logTail is ln p₂, which stays finite in any number of dimensions.
func (c Constants) logTail(r, d float64) float64 {
	m, room, noise := float64(c.Dims), r/c.K-c.B*d, c.C*d+2*c.S
	n := room / noise * (room / noise)
	switch {
	case room < 0 || c.Dims < 2 || n <= m-2:
		return 0
	case noise == 0 || math.IsInf(n, 1):
		return math.Inf(-1)
	}
	return (m-(m-1)*math.Log(m)-math.Log(math.Pi)+m*math.Log(n)-n)/2 - math.Log(n-m+2)
}

// Certify returns the margin that the constants guarantee.
func (c Constants) Certify(d Demand) (cert Certificate, err error) {
	if err := errors.Join(d.Check(), c.Check()); err != nil {
		return cert, err
	}
	// The positive root of (b² + c²)·d² + 4cs·d + 4s² − (1 − ε)(r/k)², in a form that does not cancel.
	if allowed := math.Sqrt(1-d.Eps) * d.R / c.K; allowed > 2*c.S {
		root := math.Sqrt(allowed-2*c.S) * math.Sqrt(allowed+2*c.S)
		cert.M1 = root / (2*c.C*c.S/root + math.Hypot(2*c.C*c.S/root, math.Hypot(c.B, c.C)))
	}
	// p₂ rises with d. Only distances that have passed are kept, so rounding never flatters the bound.
	low, high := 0.0, d.R/c.K/c.B
	if c.C > 0 {
		high = min(high, 1e3*d.R/c.K/c.C) // where n is under 10⁻⁶
	}
	for range 200 {
		if middle := (low + high) / 2; c.logTail(d.R, middle) <= math.Log1p(-d.Eps) && c.logTail(d.R, middle) < 0 {
			low = middle
		} else {
			high = middle
		}
	}
	cert.M2, cert.Margin = low, max(cert.M1, low)
	return cert, nil
}

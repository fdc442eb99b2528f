package margin

import (
	"errors"
	"math"
)

// Certificate is a lower bound on the margin: the larger of M1 and M2.
type Certificate struct {
	M1     float64 `json:"m1"` // from Markov's inequality
	M2     float64 `json:"m2"` // from the tail of χ²
	Margin float64 `json:"margin"`
}

// Certify returns the margin that the constants guarantee.
func (c Constants) Certify(d Demand) (Certificate, error) {
	if err := errors.Join(d.Check(), c.Check()); err != nil {
		return Certificate{}, err
	}
	certificate := Certificate{M1: c.markovMargin(d), M2: c.tailMargin(d)}
	certificate.Margin = max(certificate.M1, certificate.M2)
	return certificate, nil
}

// markovMargin is m₁: the positive root of (b² + c²)·d² + 4cs·d + 4s² − (1 − ε)(r/k)², or 0 if there is none.
// It is written in a form that subtracts no two large numbers.
func (c Constants) markovMargin(d Demand) float64 {
	allowed := math.Sqrt(1-d.Eps) * d.R / c.K
	if allowed <= 2*c.S {
		return 0
	}
	root := math.Sqrt(allowed-2*c.S) * math.Sqrt(allowed+2*c.S)
	linear := 2 * c.C * c.S / root
	return root / (linear + math.Hypot(linear, math.Hypot(c.B, c.C)))
}

// tailMargin is m₂: the largest d with p₂ ≤ 1 − ε, or 0 if there is none. p₂ rises with d, so it bisects.
// It returns a d that has passed the test, so rounding never makes the margin too large.
func (c Constants) tailMargin(d Demand) float64 {
	const (
		bisections = 200
		// Where c·d is this many times r/k, the n of logTail is under 10⁻⁶ and p₂ bounds nothing.
		hopelessNoise = 1e3
	)
	low, high := 0.0, d.R/c.K/c.B
	if c.C > 0 {
		high = min(high, hopelessNoise*d.R/c.K/c.C)
	}
	for range bisections {
		middle := (low + high) / 2
		if logTail := c.logTail(d.R, middle); logTail <= math.Log1p(-d.Eps) && logTail < 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

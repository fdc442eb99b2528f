package margin

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// The limits of a [Smoothing].
const (
	maxSigma      = 100
	maxPairs      = 100_000
	maxConfidence = 1 - 1e-12
)

// Smoothing says how a margin is certified by sampling. The model that is certified is the smoothed one,
// G(x) = F(x + σ·ξ), where ξ is standard normal in each value of the image and F is any model.
//
// A pair is two runs of G with independent noise. A perturbation δ shifts the noise of the first run alone, so the
// pair's noise is a Gaussian of deviation σ whose mean moves by ‖δ‖₂. If the two outputs lie within r with a
// probability of at least p at δ = 0, then by the Neyman-Pearson lemma
//
//	margin ≥ σ·(Φ⁻¹(p) − Φ⁻¹(ε))
type Smoothing struct {
	Sigma float64 `json:"sigma"` // the deviation of the noise, where an image's values go from 0 to 1
	Pairs int     `json:"pairs"` // for each image
	// Confidence is the probability that one certificate, of one image under one intervention, is true.
	Confidence float64 `json:"confidence"`
}

// Check returns what is wrong with the settings.
func (s Smoothing) Check() error {
	switch {
	case !(s.Sigma > 0 && s.Sigma <= maxSigma):
		return fmt.Errorf("the noise of smoothing is %v: it must be a deviation above 0 and at most %v, "+
			"where an image's values go from 0 to 1", s.Sigma, maxSigma)
	case s.Pairs < 1 || s.Pairs > maxPairs:
		return fmt.Errorf("a certificate takes from 1 to %d pairs, not %d", maxPairs, s.Pairs)
	case !(s.Confidence >= 0.5 && s.Confidence <= maxConfidence):
		return fmt.Errorf("the confidence is %v: it must be a probability from 0.5 to below 1, such as 0.999",
			s.Confidence)
	}
	return nil
}

// Certify returns the margin that is certified if within of the pairs lay within r of each other.
// It is 0 if that does not show the probability to be above eps.
func (s Smoothing) Certify(within int, eps float64) float64 {
	p := LowerBound(within, s.Pairs, s.Confidence)
	if p <= eps {
		return 0
	}
	return s.Sigma * (distuv.UnitNormal.Quantile(p) - distuv.UnitNormal.Quantile(eps))
}

// Ceiling is the largest margin that so many pairs can certify: the one when all of them lie within r.
func (s Smoothing) Ceiling(eps float64) float64 { return s.Certify(s.Pairs, eps) }

// LowerBound is the one-sided Clopper-Pearson bound on a probability, from independent trials.
// The probability is at least that large, with the given confidence.
func LowerBound(successes, trials int, confidence float64) float64 {
	if successes == 0 {
		return 0
	}
	// The bound is a quantile of this distribution. gonum's own Quantile is far off in the tail for many trials,
	// so the CDF is bisected. Keeping the low end means that rounding never makes the bound too large.
	const bisections = 52
	beta := distuv.Beta{Alpha: float64(successes), Beta: float64(trials - successes + 1)}
	low, high := 0.0, 1.0
	for range bisections {
		middle := (low + high) / 2
		if beta.CDF(middle) <= 1-confidence {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// UpperBound is [LowerBound] from the other side.
func UpperBound(successes, trials int, confidence float64) float64 {
	return 1 - LowerBound(trials-successes, trials, confidence)
}

// Sampled is the certificates of a smoothed model under one intervention.
type Sampled struct {
	Median float64 `json:"median"`
	Least  float64 `json:"least"`
	// These have an entry for each image: the number of pairs that lay within r, and the margin that follows.
	Within    []int     `json:"within"`
	Certified []float64 `json:"certified"`
}

// CertifyAll certifies each image, from the distances between the two outputs of each of its pairs.
func (s Smoothing) CertifyAll(distances [][]float32, d Demand) *Sampled {
	all := &Sampled{Least: math.Inf(1)}
	for _, ofImage := range distances {
		within := CountWithin(ofImage, d.R)
		certified := s.Certify(within, d.Eps)
		all.Within = append(all.Within, within)
		all.Certified = append(all.Certified, certified)
		all.Least = min(all.Least, certified)
	}
	all.Median = Median(all.Certified)
	return all
}

// CountWithin counts the distances that are at most r.
func CountWithin(distances []float32, r float64) (within int) {
	for _, distance := range distances {
		if float64(distance) <= r {
			within++
		}
	}
	return within
}

package margin_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"cfrlab/internal/testkit"
	"cfrlab/lib/margin"
)

func TestClopperPearsonAndTheCertificateAgreeWithSciPy(t *testing.T) {
	// lower is beta.ppf(1 − confidence, within, pairs − within + 1), upper is beta.ppf(confidence, within + 1,
	// pairs − within), and half and strict are norm.ppf(lower) − norm.ppf(ε) for ε = 0.5 and 0.9, but at least 0.
	for _, c := range []struct {
		within, pairs                          int
		confidence, lower, upper, half, strict float64
	}{
		{within: 1, pairs: 10, confidence: 0.95, lower: 0.005116196891823705, upper: 0.39416330243650466},
		{within: 7, pairs: 20, confidence: 0.99, lower: 0.12917878429650664, upper: 0.6309391558251181},
		{within: 50000, pairs: 100000, confidence: 0.999, lower: 0.49510904290369595, upper: 0.504890957096304},
		{
			within: 480, pairs: 500, confidence: 0.999, lower: 0.9252857438864599, upper: 0.9819005659142668,
			half: 1.4415530116584705, strict: 0.16000144611387013,
		},
		{
			within: 1000, pairs: 1000, confidence: 0.999, lower: 0.9931160484209338, upper: 1,
			half: 2.4632626147808114, strict: 1.181711049236211,
		},
		{
			within: 99990, pairs: 100000, confidence: 1 - 1e-9, lower: 0.9995637935952255, upper: 0.9999939783987838,
			half: 3.3287352850775105, strict: 2.04718371953291,
		},
	} {
		const sigma = 0.25
		s := margin.Smoothing{Sigma: sigma, Pairs: c.pairs, Confidence: c.confidence}
		testkit.OK(t, s.Check())
		testkit.Near(t, "the lower bound", margin.LowerBound(c.within, c.pairs, c.confidence), c.lower, 1e-9)
		testkit.Near(t, "the upper bound", margin.UpperBound(c.within, c.pairs, c.confidence), c.upper, 1e-9)
		testkit.Near(t, "the margin at ε = 0.5", s.Certify(c.within, 0.5), sigma*c.half, 1e-7)
		testkit.Near(t, "the margin at ε = 0.9", s.Certify(c.within, 0.9), sigma*c.strict, 1e-7)
	}
}

// The chance of a false certificate is summed over every outcome of the pairs, for many true probabilities.
func TestACertificateIsFalseNoMoreOftenThanItsConfidenceAllows(t *testing.T) {
	const eps = 0.3
	s := margin.Smoothing{Sigma: 2, Pairs: 60, Confidence: 0.95}
	var certified []float64
	for within := range s.Pairs + 1 {
		certified = append(certified, s.Certify(within, eps))
	}
	worst := 0.0
	for p := 0.005; p < 1; p += 0.01 {
		guaranteed := s.Sigma * max(0, distuv.UnitNormal.Quantile(p)-distuv.UnitNormal.Quantile(eps))
		chance := 0.0
		for within, margin := range certified {
			if margin > guaranteed {
				chance += distuv.Binomial{N: float64(s.Pairs), P: p}.Prob(float64(within))
			}
		}
		worst = max(worst, chance)
	}
	if worst > 0.05 || worst < 0.04 {
		t.Errorf("a certificate at 95%% is false with a probability of up to %v", worst)
	}
}

func TestBadSmoothingIsRefused(t *testing.T) {
	for phrase, s := range map[string]margin.Smoothing{
		"deviation above 0": {Sigma: math.NaN(), Pairs: 10, Confidence: 0.9},
		"pairs, not -1":     {Sigma: 1, Pairs: -1, Confidence: 0.9},
		"such as 0.999":     {Sigma: 1, Pairs: 10, Confidence: 99.9},
	} {
		testkit.Fails(t, s.Check(), phrase)
	}
}

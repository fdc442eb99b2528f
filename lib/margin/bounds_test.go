package margin_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"cfrlab/internal/testkit"
	"cfrlab/lib/margin"
)

// The expected values are NumPy's, from the formulas of docs/margins.md.
func TestAgainstNumPy(t *testing.T) {
	for _, c := range []struct {
		constants      margin.Constants
		r, eps, m1, m2 float64
	}{
		{
			constants: margin.Constants{K: 2, B: 1.5, C: 0.5, S: 0.1, Dims: 16},
			r:         8, eps: 0.5, m1: 1.744825, m2: 0.865964,
		},
		{
			constants: margin.Constants{K: 1.77, B: 1, C: 0, S: 0.05, Dims: 4},
			r:         8, eps: 0.9, m1: 1.425775, m2: 4.236173,
		},
		{
			constants: margin.Constants{K: 3, B: 2, C: 1, S: 0.3, Dims: 16},
			r:         20, eps: 0.5, m1: 1.97448, m2: 0.655215,
		},
		{
			constants: margin.Constants{K: 2, B: 1, C: 1, S: 0.5, Dims: 16},
			r:         1, eps: 0.5, m1: 0, m2: 0,
		},
		{
			constants: margin.Constants{K: 1, B: 1, C: 0.2, S: 0.1, Dims: 512},
			r:         50, eps: 0.99, m1: 4.860669, m2: 7.700626,
		},
	} {
		got := testkit.Must(c.constants.Certify(margin.Demand{R: c.r, Eps: c.eps}))
		testkit.Near(t, fmt.Sprint("m1 of ", c), got.M1, c.m1, 1e-6)
		testkit.Near(t, fmt.Sprint("m2 of ", c), got.M2, c.m2, 1e-6)
		testkit.Near(t, "the margin", got.Margin, max(c.m1, c.m2), 1e-6)
	}
}

func TestManyDimensionsAndNoNoise(t *testing.T) {
	for _, dims := range []int{10_000, 10_000_000} {
		c := margin.Constants{K: 1, B: 1, S: 1e-4, Dims: dims}
		// χ² of many dimensions is all but its mean, so n must just pass their number.
		got := testkit.Must(c.Certify(margin.Demand{R: 1, Eps: 0.9}))
		testkit.Near(t, "n over the dimensions", (1-got.M2)*(1-got.M2)/4e-8/float64(dims), 1.02, 0.02)
	}
	noiseless := testkit.Must(margin.Constants{K: 2, B: 4, Dims: 2}.Certify(margin.Demand{R: 8, Eps: 0.99}))
	testkit.Near(t, "with σ = 0", noiseless.Margin, 1, 1e-12)
}

func TestEachMarginIsWhereItsProbabilityReachesEps(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		size := func() float64 { return math.Exp(2 * rng.NormFloat64()) }
		c := margin.Constants{
			K: size(), B: size(), C: size() * float64(rng.IntN(2)), S: size() / 100, Dims: 1 + rng.IntN(300),
		}
		d := margin.Demand{R: 10 * size(), Eps: 0.01 + 0.98*rng.Float64()}
		m := testkit.Must(c.Certify(d)).Margin
		if m > 0 && c.Probability(d.R, m*(1-1e-9)) < d.Eps || c.Probability(d.R, m*(1+1e-6)+1e-12) >= d.Eps {
			t.Fatalf("%+v %+v: the margin is %v", c, d, m)
		}
	}
}

// In one dimension F(x) = k·(b·x + σ(x)·noise) with σ = s + c·x, so the truth is a normal integral.
func TestNoCertificatePassesTheTrueMargin(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	closest := 0.0
	for range 2000 {
		c := margin.Constants{
			K: 0.1 + rng.Float64(), B: rng.ExpFloat64(), C: rng.ExpFloat64() / 10, S: rng.ExpFloat64() / 10,
			Dims: 1 + rng.IntN(3),
		}
		d := margin.Demand{R: 1, Eps: rng.Float64()}
		truth := func(norm float64) float64 {
			moved := distuv.Normal{Mu: c.K * c.B * norm, Sigma: c.K * math.Hypot(c.S, c.S+c.C*norm)}
			return moved.CDF(d.R) - moved.CDF(-d.R)
		}
		m := testkit.Must(c.Certify(d)).Margin
		if m > 0 && truth(m) < d.Eps {
			t.Fatalf("%+v %+v: at the certificate %v the probability is %v", c, d, m, truth(m))
		}
		// The proof as printed doubles m₁.
		if doubled := 2 * testkit.Must(c.Certify(d)).M1; doubled > 0 {
			closest = max(closest, d.Eps-truth(doubled))
		}
	}
	if closest < 0.1 {
		t.Error("the test cannot tell a false certificate")
	}
}

func TestBadConstants(t *testing.T) {
	for phrase, c := range map[string]margin.Constants{
		"k is -1":           {K: -1, B: 1, Dims: 1},
		"sigma is NaN":      {K: 1, B: 1, S: math.NaN(), Dims: 1},
		"dims is 0":         {K: 1, B: 1},
		"ignores the input": {K: 1, Dims: 1},
	} {
		_, err := c.Certify(margin.Demand{R: 1, Eps: 0.5})
		testkit.Fails(t, err, phrase)
	}
	testkit.Fails(t, margin.Demand{R: 1, Eps: 1}.Check(), "ε is 1")
}

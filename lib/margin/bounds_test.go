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
	for _, row := range [][9]float64{
		{8, 2, 1.5, 0.5, 0.1, 0.5, 16, 1.744825, 0.865964},
		{8, 1.77, 1, 0, 0.05, 0.9, 4, 1.425775, 4.236173},
		{20, 3, 2, 1, 0.3, 0.5, 16, 1.974480, 0.655215},
		{1, 2, 1, 1, 0.5, 0.5, 16, 0, 0},
		{50, 1, 1, 0.2, 0.1, 0.99, 512, 4.860669, 7.700626},
	} {
		got := testkit.Must(margin.Constants{K: row[1], B: row[2], C: row[3], S: row[4], Dims: int(row[6])}.Certify(margin.Demand{R: row[0], Eps: row[5]}))
		testkit.Near(t, fmt.Sprint("m1 of ", row), got.M1, row[7], 1e-6)
		testkit.Near(t, fmt.Sprint("m2 of ", row), got.M2, row[8], 1e-6)
		testkit.Near(t, "the margin", got.Margin, max(row[7], row[8]), 1e-6)
	}
}

func TestManyDimensionsAndNoNoise(t *testing.T) {
	for _, dims := range []int{10_000, 10_000_000} {
		c := margin.Constants{K: 1, B: 1, S: 1e-4, Dims: dims}
		// χ² of many dimensions is all but its mean, so n must just pass their number.
		got := testkit.Must(c.Certify(margin.Demand{R: 1, Eps: 0.9}))
		testkit.Near(t, "n over the dimensions", (1-got.M2)*(1-got.M2)/4e-8/float64(dims), 1.02, 0.02)
	}
	testkit.Near(t, "with σ = 0", testkit.Must(margin.Constants{K: 2, B: 4, Dims: 2}.Certify(margin.Demand{R: 8, Eps: 0.99})).Margin, 1, 1e-12)
}

func TestEachMarginIsWhereItsProbabilityReachesEps(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		size := func() float64 { return math.Exp(2 * rng.NormFloat64()) }
		c := margin.Constants{K: size(), B: size(), C: size() * float64(rng.IntN(2)), S: size() / 100, Dims: 1 + rng.IntN(300)}
		d := margin.Demand{R: 10 * size(), Eps: 0.01 + 0.98*rng.Float64()}
		m := testkit.Must(c.Certify(d)).Margin
		if m > 0 && c.Probability(d.R, m*(1-1e-9)) < d.Eps || c.Probability(d.R, m*(1+1e-6)+1e-12) >= d.Eps {
			t.Fatalf("%+v %+v: the margin is %v", c, d, m)
		}
	}
}

// In one dimension F(x) = k·(b·x + σ(x)·noise) with σ = s + c·x, so the truth is a normal integral.
func TestNoCertificatePassesTheTrueMargin(t *testing.T) {
	rng, closest := rand.New(rand.NewPCG(2, 2)), 0.0
	for range 2000 {
		c := margin.Constants{K: 0.1 + rng.Float64(), B: rng.ExpFloat64(), C: rng.ExpFloat64() / 10, S: rng.ExpFloat64() / 10, Dims: 1 + rng.IntN(3)}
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
		"k is -1": {K: -1, B: 1, Dims: 1}, "sigma is NaN": {K: 1, B: 1, S: math.NaN(), Dims: 1}, "dims is 0": {K: 1, B: 1}, "ignores the input": {K: 1, Dims: 1},
	} {
		_, err := c.Certify(margin.Demand{R: 1, Eps: 0.5})
		testkit.Fails(t, err, phrase)
	}
	testkit.Fails(t, margin.Demand{R: 1, Eps: 1}.Check(), "ε is 1")
}

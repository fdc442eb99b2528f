package frechet

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/testkit"
)

func TestSingularValuesAgainstGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 300 {
		n, d := 1+rng.IntN(45), 1+rng.IntN(70)
		if trial == 0 { // large enough to be shared among cores
			n, d = 540, 600
		}
		a, b := mat.NewDense(n+rng.IntN(20), d, nil), mat.NewDense(n, d, nil)
		for _, m := range []*mat.Dense{a, b} {
			zeros := rng.Float64() * float64(rng.IntN(2)) // which leave rows and columns with nothing to reflect
			m.Apply(func(int, int, float64) float64 { return max(0, rng.Float64()-zeros) * rng.NormFloat64() / 100 }, m)
		}
		var whole mat.Dense
		var svd mat.SVD
		whole.Mul(a, b.T())
		svd.Factorize(&whole, mat.SVDNone)
		for k, got := range testkit.Must(singularValues(product(a, b, 1), n)) {
			testkit.Near(t, "a singular value", got, svd.Values(nil)[k], 1e-13*svd.Values(nil)[0])
		}
	}
}

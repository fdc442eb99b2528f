package linalg

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/testkit"
)

// randomRows often has many zeros, which leave rows and columns with nothing to reflect.
func randomRows(rng *rand.Rand, n, d int) [][]float64 {
	zeroShare := rng.Float64() * float64(rng.IntN(2))
	rows := make([][]float64, n)
	for i := range rows {
		for range d {
			rows[i] = append(rows[i], max(0, rng.Float64()-zeroShare)*rng.NormFloat64()/100)
		}
	}
	return rows
}

func TestSingularValuesAgainstGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 300 {
		m, n, d := 1+rng.IntN(60), 1+rng.IntN(45), 1+rng.IntN(70)
		if trial == 0 { // large enough to be shared among cores
			m, n, d = 550, 540, 600
		}
		a, b := randomRows(rng, m, d), randomRows(rng, n, d)
		var product mat.Dense
		product.Mul(mat.NewDense(m, d, slices.Concat(a...)), mat.NewDense(n, d, slices.Concat(b...)).T())
		var svd mat.SVD
		svd.Factorize(&product, mat.SVDNone)
		want := svd.Values(nil)
		got := testkit.Must(SingularValues(a, b, 1))
		for k := range want {
			testkit.Near(t, "a singular value", got[k], want[k], 1e-13*want[0])
		}
	}
}

// Nearest neighbours rely on this to put equal rows at a distance of exactly 0.
func TestAnEntryDoesNotDependOnItsPlace(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 50 {
		rows := randomRows(rng, 1+rng.IntN(40), 1+rng.IntN(70))
		product := Product(rows, rows, 1)
		for i, row := range rows {
			testkit.Near(t, "the diagonal", product[i][i], SquaredNorm(row), 0)
			testkit.Near(t, "the transpose", product[i][0], product[0][i], 0)
		}
	}
}

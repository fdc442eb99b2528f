package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/testkit"
)

func normalValues(rng *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

// gram is gonum's AᵀA.
func gram(a []float64, d int) *mat.Dense {
	matrix := mat.NewDense(len(a)/d, d, a)
	var product mat.Dense
	product.Mul(matrix.T(), matrix)
	return &product
}

func TestTheKernelGivesWhatItsPortableTwinDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		rows := 1 + rng.IntN(depth)
		x, y := normalValues(rng, rows*strip), normalValues(rng, rows*strip)
		first := height * rng.IntN(strip/height)
		var got, want [height][strip]float64
		outerProducts(&got, x, y, first)
		portableOuterProducts(&want, x, y, first)
		for i := range got {
			testkit.Near(t, "a row", floats.Distance(got[i][:], want[i][:], math.Inf(1)), 0, 1e-12)
		}
	}
}

func TestGramAgainstGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		d := 1 + rng.IntN(250)
		a := normalValues(rng, d*(1+rng.IntN(600)))
		before := normalValues(rng, d*d)
		sum := slices.Clone(before)
		AddGram(sum, a, d, -0.5)
		want := gram(a, d)
		for i := range d {
			for j := i; j < d; j++ {
				testkit.Near(t, "an entry", sum[i*d+j], before[i*d+j]-0.5*want.At(i, j), 1e-11)
			}
		}
	}
}

func TestCholeskysFactorHasTheRankAndTheProductOfItsMatrix(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		d := 1 + rng.IntN(200)
		rows := 1 + rng.IntN(300)
		want := gram(normalValues(rng, rows*d), d)
		root := PivotedCholesky(slices.Clone(want.RawMatrix().Data), d, 1e-9)
		if rank := len(root) / d; rank != min(rows, d) {
			t.Errorf("%d rows of %d numbers have the rank %d", rows, d, rank)
		}
		if !mat.EqualApprox(gram(root, d), want, 1e-9) {
			t.Errorf("the factor of %d rows of %d numbers has another product", rows, d)
		}
	}
}

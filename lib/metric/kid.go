package metric

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// KIDBlock is the most images that KID takes at once.
// With more, KID is the mean over random blocks of this size, which is also unbiased.
const KIDBlock = 1000

// kernel returns k(x, y) = (x·y/d + 1)³ for each row x of a and each row y of b.
func kernel(a, b [][]float64) *mat.Dense {
	d := len(a[0])
	left := mat.NewDense(len(a), d, slices.Concat(a...))
	right := mat.NewDense(len(b), d, slices.Concat(b...))
	var k mat.Dense
	k.Mul(left, right.T())
	values := k.RawMatrix().Data
	for i, dot := range values {
		base := dot/float64(d) + 1
		values[i] = base * base * base
	}
	return &k
}

// IndependentKID is KID between two independent sets: the mean kernel within a, plus that within b,
// less twice that across. Each set needs two or more rows of one length. The result can be below 0.
func IndependentKID(a, b [][]float64) float64 {
	return meanKernelWithin(a) + meanKernelWithin(b) - 2*mat.Sum(kernel(a, b))/float64(len(a)*len(b))
}

// meanKernelWithin leaves out the kernel of each row with itself.
func meanKernelWithin(rows [][]float64) float64 {
	k := kernel(rows, rows)
	n := float64(len(rows))
	return (mat.Sum(k) - k.Trace()) / (n * (n - 1))
}

// pairedKID returns a term for each pair, whose mean is KID. It leaves out the
// kernel of an image with its own partner, which would make the distance too low.
func pairedKID(a, b [][]float64) []float64 {
	withinA := kernel(a, a)
	withinB := kernel(b, b)
	across := kernel(a, b)
	terms := make([]float64, len(a))
	for i := range terms {
		for j := range terms {
			if i == j {
				continue
			}
			fromA := withinA.At(i, j) - across.At(i, j)
			fromB := withinB.At(i, j) - across.At(j, i)
			terms[i] += (fromA + fromB) / float64(len(a)-1)
		}
	}
	return terms
}

package metric

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// KIDBlock is the most images that KID takes at once. Over more it is the mean of random blocks, which is as unbiased.
const KIDBlock = 1000

// kernel is (x·y/d + 1)³ for each row x of a and y of b.
func kernel(a, b [][]float64) *mat.Dense {
	d := len(a[0])
	var k mat.Dense
	k.Mul(mat.NewDense(len(a), d, slices.Concat(a...)), mat.NewDense(len(b), d, slices.Concat(b...)).T())
	values := k.RawMatrix().Data
	for i, dot := range values {
		x := dot/float64(d) + 1
		values[i] = x * x * x
	}
	return &k
}

// IndependentKID is KID between two independent sets, each of two rows or more of one length. It can be below 0.
func IndependentKID(a, b [][]float64) float64 {
	within := func(rows [][]float64) float64 {
		k, n := kernel(rows, rows), float64(len(rows))
		return (mat.Sum(k) - k.Trace()) / (n * (n - 1))
	}
	return within(a) + within(b) - 2*mat.Sum(kernel(a, b))/float64(len(a)*len(b))
}

// pairedKID returns a term for each pair, whose mean is KID. It leaves out the
// kernel of an image with its own partner, which would make the distance too low.
func pairedKID(a, b [][]float64) []float64 {
	aa, bb, ab := kernel(a, a), kernel(b, b), kernel(a, b)
	terms := make([]float64, len(a))
	for i := range terms {
		for j := range terms {
			if i != j {
				terms[i] += (aa.At(i, j) - ab.At(i, j) + (bb.At(i, j) - ab.At(j, i))) / float64(len(a)-1)
			}
		}
	}
	return terms
}

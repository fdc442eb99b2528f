package linalg

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
)

// ErrNoConvergence is the error of a singular value decomposition that failed.
var ErrNoConvergence = errors.New("the singular values of the features did not converge")

const (
	// parts is how many ranges the rows are cut into for the cores. It is fixed, so that sums
	// are added in the same order on every machine.
	parts = 4
	// minParallelEntries is the smallest update that is worth sharing among cores.
	minParallelEntries = 1 << 18
	// negligible is a sum of squares that is nothing in a matrix of norm 1, and is close to underflow.
	negligible = 1e-200
)

// SingularValues returns the singular values of scale·A·Bᵀ, the largest first.
// The scale must bring the product's norm to at most 1.
//
// The method is Golub and Kahan's. Householder reflections from the left and the right reduce the
// matrix to a diagonal and the line above it, whose singular values LAPACK's dlasq1 then finds.
func SingularValues(a, b [][]float64, scale float64) ([]float64, error) {
	if len(a) < len(b) {
		a, b = b, a
	}
	columns := len(b)
	r := newReduction(Product(a, b, scale))
	diagonal := make([]float64, columns)
	above := make([]float64, columns)
	for k := range columns {
		left := newReflection(r.rows[k][k], r.columnDots[k])
		diagonal[k] = left.beta
		if k < columns-1 {
			right := r.reflectRow(k, left)
			above[k] = right.beta
			r.updateBelow(k, left, right)
		}
	}
	work := make([]float64, 4*columns) // the size that dlasq1 asks for
	if (gonum.Implementation{}).Dlasq1(columns, diagonal, above, work) != 0 {
		return nil, ErrNoConvergence
	}
	return diagonal, nil
}

// reflection is the Householder matrix I − τ·u·uᵀ that takes a vector x to (β, 0, …, 0).
// The first entry of u is 1, and the others are those of x times the factor.
type reflection struct{ beta, tau, factor float64 }

// newReflection takes the first entry of x, and the sum of the squares of the others.
func newReflection(first, otherSquares float64) reflection {
	if otherSquares < negligible {
		return reflection{beta: first}
	}
	beta := -math.Copysign(math.Sqrt(first*first+otherSquares), first)
	return reflection{beta: beta, tau: (beta - first) / beta, factor: 1 / (first - beta)}
}

// reduction is a matrix M on its way to two diagonals. Step k clears column k and row k.
// All its vectors are padded with zeros to a multiple of [lanes].
type reduction struct {
	rows    [][]float64
	columns int // without the padding
	// columnDots holds the dot product of column k with every column, over the rows below k.
	columnDots []float64
	// partDots holds each part's share of the next step's columnDots. The first is columnDots itself.
	partDots [][]float64
	y        []float64 // uᵀ·M, for the left reflection's u
	v        []float64 // the right reflection's u
}

func newReduction(product [][]float64) *reduction {
	columns, width := len(product[0]), cap(product[0])
	for i, row := range product {
		product[i] = row[:width]
	}
	partDots := slices.Collect(slices.Chunk(make([]float64, parts*width), width))
	for _, row := range product[1:] {
		floats.AddScaled(partDots[0], row[0], row)
	}
	return &reduction{
		rows:       product,
		columns:    columns,
		columnDots: partDots[0],
		partDots:   partDots,
		y:          make([]float64, width),
		v:          make([]float64, width),
	}
}

// reflectRow applies the left reflection to row k, and returns the right reflection
// that clears that row beyond column k+1. It sets y and v.
func (r *reduction) reflectRow(k int, left reflection) reflection {
	floats.AddScaledTo(r.y, r.rows[k], left.factor, r.columnDots)
	clear(r.y[:k+1])
	floats.AddScaledTo(r.v, r.rows[k], -left.tau, r.y)
	right := newReflection(r.v[k+1], floats.Dot(r.v[k+2:], r.v[k+2:]))
	floats.Scale(right.factor, r.v)
	clear(r.v[:k+1])
	r.v[k+1] = 1
	return right
}

// updateBelow applies both reflections to the rows below k, and sums the next step's columnDots.
// Doing all three while a row is in the cache is what makes this faster than LAPACK's reduction.
func (r *reduction) updateBelow(k int, left, right reflection) {
	below := r.rows[k+1:]
	start := (k + 1) / lanes * lanes // the columns before this are finished
	update := func(first, end int, dots []float64) {
		clear(dots)
		for i := first; i < end; i++ {
			row := below[i]
			alongV := addThenDot(row[start:], -left.tau*left.factor*row[k], r.y[start:], r.v[start:])
			step := -right.tau * alongV
			inNextColumn := row[k+1] + step
			if i == 0 { // row k+1 is not below the next step's row
				inNextColumn = 0
			}
			addThenSum(row[start:], step, r.v[start:], inNextColumn, dots[start:])
		}
	}
	if len(below)*(r.columns-k) < minParallelEntries {
		update(0, len(below), r.columnDots)
		return
	}
	inParallel(parts, func(part int) {
		update(part*len(below)/parts, (part+1)*len(below)/parts, r.partDots[part])
	})
	for _, dots := range r.partDots[1:] {
		floats.Add(r.columnDots, dots)
	}
}

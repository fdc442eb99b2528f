package frechet

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/parallel"
)

// gonum's product and its SVD have no wide vectors, and together take three times as long as these.

// lanes is the length of the widest vector. Rows are padded with zeros to a multiple of it.
const lanes = 8

// product returns the rows of scale · a·bᵀ.
func product(a, b *mat.Dense, scale float64) [][]float64 {
	const tile, panel = 4, 32 // a panel of b stays in the cache while all of a passes it
	m, d := a.Dims()
	n, _ := b.Dims()
	width, out := (n+lanes-1)/lanes*lanes, make([][]float64, m)
	all := make([]float64, m*width)
	for i := range out {
		out[i] = all[i*width:][:width]
	}
	rows := func(matrix *mat.Dense, first, end int) (four [tile][]float64) {
		for k := range four {
			four[k] = matrix.RawRowView(min(first+k, end-1))
		}
		return four
	}
	_ = parallel.For(context.Background(), (n+panel-1)/panel, func(p int) error { // the work cannot fail
		for i := 0; i < m; i += tile {
			for j := p * panel; j < min(n, (p+1)*panel); j += tile {
				x, y := rows(a, i, m), rows(b, j, n)
				sums := dots(&x, &y, d/lanes*lanes)
				for r := range min(tile, m-i) {
					for c := range min(tile, n-j) {
						for k := d / lanes * lanes; k < d; k++ {
							sums[r][c] += x[r][k] * y[c][k]
						}
						out[i+r][j+c] = scale * sums[r][c]
					}
				}
			}
		}
		return nil
	})
	return out
}

// reflector returns the Householder reflection I − τ·u·uᵀ that takes a vector to (β, 0, …), given its first
// entry and the sum of the squares of the rest. u is 1, and then the rest times the factor.
func reflector(first, rest float64) (beta, tau, factor float64) {
	if rest < 1e-200 { // negligible in a matrix of norm 1, and near to underflow
		return first, 0, 0
	}
	beta = -math.Copysign(math.Sqrt(first*first+rest), first)
	return beta, (beta - first) / beta, 1 / (first - beta)
}

// singularValues spoils the rows, of which there are at least n, with a norm of at most 1. It is Golub and
// Kahan's reduction to two diagonals, with both reflections of a step and the next step's sums in one pass over memory.
func singularValues(rows [][]float64, n int) ([]float64, error) {
	width := len(rows[0])
	diagonal, above := make([]float64, n), make([]float64, n)
	// The number of parts is fixed, so that the bits do not follow the number of cores.
	partial := slices.Collect(slices.Chunk(make([]float64, 4*width), width))
	y, v, sums := make([]float64, width), make([]float64, width), partial[0]
	for _, row := range rows[1:] {
		floats.AddScaled(sums, row[0], row)
	}
	for k := range n {
		// sums holds the rows below k, each times its entry in column k.
		top := rows[k]
		beta, tau, factor := reflector(top[k], sums[k])
		if diagonal[k] = beta; k == n-1 {
			break
		}
		floats.AddScaledTo(y, top, factor, sums)
		clear(y[:k+1])
		floats.AddScaledTo(v, top, -tau, y)
		var rightTau, rightFactor float64
		above[k], rightTau, rightFactor = reflector(v[k+1], floats.Dot(v[k+2:], v[k+2:]))
		floats.Scale(rightFactor, v)
		clear(v[:k+1])
		v[k+1] = 1
		from, below, parts := (k+1)/lanes*lanes, rows[k+1:], 1
		pass := func(part int) error {
			clear(partial[part])
			for i := part * len(below) / parts; i < (part+1)*len(below)/parts; i++ {
				row := below[i]
				step := -rightTau * addThenDot(row[from:], -tau*factor*row[k], y[from:], v[from:])
				weight := row[k+1] + step
				if i == 0 { // the next top row
					weight = 0
				}
				addThenSum(row[from:], step, v[from:], weight, partial[part][from:])
			}
			return nil
		}
		if len(below)*(n-k) < 1<<18 { // too little to wake a core for
			_ = pass(0)
			continue
		}
		parts = len(partial)
		_ = parallel.For(context.Background(), parts, pass) // the work cannot fail
		for _, part := range partial[1:] {
			floats.Add(sums, part)
		}
	}
	if (gonum.Implementation{}).Dlasq1(n, diagonal, above, make([]float64, 4*n)) != 0 {
		return nil, errors.New("the singular values of the features did not converge")
	}
	return diagonal, nil
}

package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// choleskyBlock is the number of rows of the factor that are found between two updates of the whole matrix.
const choleskyBlock = 64

// PivotedCholesky returns the rows of an R with RᵀR = S, one after another. It reads the upper triangle of the d×d
// matrix S, and overwrites it. Each row explains the column that has the most variance left.
// It stops once none has more than tolerance, so R has as many rows as S has independent columns.
func PivotedCholesky(s []float64, d int, tolerance float64) []float64 {
	left := make([]float64, d) // the variance that the rows so far do not explain
	for j := range left {
		left[j] = s[j*d+j]
	}
	var pivots []int
	root := make([]float64, 0, d*d)
	applied := 0 // the length of the start of root whose product has been taken from s
	for pivot := floats.MaxIdx(left); left[pivot] > tolerance; pivot = floats.MaxIdx(left) {
		if len(root)-applied == choleskyBlock*d {
			AddGram(s, root[applied:], d, -1)
			applied = len(root)
		}
		recent := root[applied:]
		root = root[:len(root)+d]
		row := root[len(root)-d:]
		readSymmetricRow(row, s, pivot)
		for ; len(recent) > 0; recent = recent[d:] {
			floats.AddScaled(row, -recent[pivot], recent[:d])
		}
		deviation := math.Sqrt(left[pivot])
		floats.Scale(1/deviation, row)
		for _, j := range pivots {
			row[j] = 0 // it holds only rounding, since that column is explained
		}
		row[pivot] = deviation
		pivots = append(pivots, pivot)
		for j, value := range row {
			left[j] -= value * value
		}
		left[pivot] = 0
	}
	return root
}

// readSymmetricRow fills row with row i of a matrix of which s holds the upper triangle.
func readSymmetricRow(row, s []float64, i int) {
	d := len(row)
	for j := range i {
		row[j] = s[j*d+i]
	}
	copy(row[i:], s[i*d+i:])
}

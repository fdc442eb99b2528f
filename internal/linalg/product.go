// Package linalg has the matrix operations that distances spend their time in: the products A·Bᵀ and AᵀA,
// Cholesky's factor, and singular values. They use the CPU's wide vectors, which gonum does not.
// Their results do not depend on the number of cores.
//
// Read product.go first. The inner loops are in kernels_simd.go, and in kernels_scalar.go for builds without SIMD.
package linalg

import (
	"context"
	"slices"

	"cfrlab/internal/parallel"
)

const (
	// lanes is the number of float64 values in the widest vector register.
	lanes = 8
	// tile is the number of rows of each matrix that the kernel multiplies at once.
	tile = 4
	// panel is the number of rows of B that stay in the cache while all of A is multiplied with them.
	panel = 32
)

// Product returns the rows of scale·A·Bᵀ. All the rows of a and b must have one length.
// Each entry depends only on its own two rows, and not on where they stand.
func Product(a, b [][]float64, scale float64) [][]float64 {
	// Each row has spare capacity, of zeros, up to a whole number of vectors. SingularValues relies on that.
	padded := roundUp(len(b), lanes)
	entries := make([]float64, len(a)*padded)
	product := make([][]float64, len(a))
	for i := range product {
		product[i] = entries[i*padded : i*padded+len(b) : (i+1)*padded]
	}
	inParallel(roundUp(len(b), panel)/panel, func(p int) {
		for i := 0; i < len(a); i += tile {
			for j := p * panel; j < min(len(b), (p+1)*panel); j += tile {
				sums := tileProduct(a[i:], b[j:])
				for row := range min(tile, len(a)-i) {
					for column := range min(tile, len(b)-j) {
						product[i+row][j+column] = scale * sums[row][column]
					}
				}
			}
		}
	})
	return product
}

// SquaredNorm is x·x, to the same bits as [Product] gives it.
func SquaredNorm(x []float64) float64 {
	row := [][]float64{x}
	return tileProduct(row, row)[0][0]
}

// tileProduct returns the dot products of the first rows of a with the first rows of b.
// Where there are too few rows to fill a tile, the last is repeated.
func tileProduct(a, b [][]float64) [tile][tile]float64 {
	var x, y [tile][]float64
	for k := range tile {
		x[k] = a[min(k, len(a)-1)]
		y[k] = b[min(k, len(b)-1)]
	}
	length := len(x[0])
	inVectors := length / lanes * lanes
	sums := dots(&x, &y, inVectors)
	for k := inVectors; k < length; k++ {
		for row := range tile {
			for column := range tile {
				sums[row][column] += x[row][k] * y[column][k]
			}
		}
	}
	return sums
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// inParallel calls work(0) to work(n-1) on all the cores.
func inParallel(n int, work func(i int)) {
	_ = parallel.For(context.Background(), n, func(i int) error { // neither the context nor the work can fail
		work(i)
		return nil
	})
}

// FitsFloat32 reports whether every value can be stored as a float32 without loss.
func FitsFloat32(values []float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return float64(float32(value)) != value })
}

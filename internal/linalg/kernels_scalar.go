//go:build !goexperiment.simd

package linalg

import "gonum.org/v1/gonum/floats"

// These are the functions of kernels_simd.go, which describes them.

func dots(x, y *[tile][]float64, n int) (sums [tile][tile]float64) {
	for r := range sums {
		for c := range sums[r] {
			sums[r][c] = floats.Dot(x[r][:n], y[c][:n])
		}
	}
	return sums
}

func portableOuterProducts(product *[height][strip]float64, x, y []float64, first int) {
	*product = [height][strip]float64{}
	for k := 0; k < len(y); k += strip {
		for i := range product {
			floats.AddScaled(product[i][:], x[k+first+i], y[k:k+strip])
		}
	}
}

func addThenDot(row []float64, step float64, y, v []float64) float64 {
	floats.AddScaled(row, step, y)
	return floats.Dot(row, v)
}

func addThenSum(row []float64, step float64, v []float64, weight float64, sums []float64) {
	floats.AddScaled(row, step, v)
	floats.AddScaled(sums, weight, row)
}

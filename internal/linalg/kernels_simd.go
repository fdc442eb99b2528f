//go:build goexperiment.simd

package linalg

import (
	"simd"

	_ "cfrlab/internal/oldcpu" // for a CPU with no AVX2
)

// total adds the lanes of a vector, in a fixed order.
func total(v simd.Float64s) float64 {
	var p [lanes]float64
	v.Store(p[:])
	return (p[0] + p[1]) + (p[2] + p[3]) + ((p[4] + p[5]) + (p[6] + p[7]))
}

// dots returns the dot product of each row of x with each row of y, over their first n entries.
// It takes two rows of x at a time, so that its eleven vectors fit the registers of any machine.
func dots(x, y *[tile][]float64, n int) (sums [tile][tile]float64) {
	y0, y1, y2, y3 := y[0][:n], y[1][:n], y[2][:n], y[3][:n]
	for r := 0; r < tile; r += 2 {
		var a0, a1, a2, a3 simd.Float64s // the sums of the upper row
		var b0, b1, b2, b3 simd.Float64s // the sums of the lower row
		upper, lower := x[r][:n], x[r+1][:n]
		width := a0.Len()
		for k := 0; k <= n-width; k += width {
			a := simd.LoadFloat64s(upper[k : k+width])
			b := simd.LoadFloat64s(lower[k : k+width])
			c := simd.LoadFloat64s(y0[k : k+width])
			a0, b0 = a.MulAdd(c, a0), b.MulAdd(c, b0)
			c = simd.LoadFloat64s(y1[k : k+width])
			a1, b1 = a.MulAdd(c, a1), b.MulAdd(c, b1)
			c = simd.LoadFloat64s(y2[k : k+width])
			a2, b2 = a.MulAdd(c, a2), b.MulAdd(c, b2)
			c = simd.LoadFloat64s(y3[k : k+width])
			a3, b3 = a.MulAdd(c, a3), b.MulAdd(c, b3)
		}
		sums[r] = [tile]float64{total(a0), total(a1), total(a2), total(a3)}
		sums[r+1] = [tile]float64{total(b0), total(b1), total(b2), total(b3)}
	}
	return sums
}

// portableOuterProducts sets product to XᵀY, for some columns of the packed strip x and all of the packed strip y.
// Each entry is summed row by row, so its bits do not depend on the width of the vectors.
func portableOuterProducts(product *[height][strip]float64, x, y []float64, first int) {
	for row := 0; row < height; row += tile {
		fourOuterProducts((*[tile][strip]float64)(product[row:]), x, y, first+row)
	}
}

func fourOuterProducts(product *[tile][strip]float64, x, y []float64, first int) {
	var zero simd.Float64s
	width := zero.Len()
	for column := 0; column < strip; column += 3 * width {
		var a0, a1, a2, b0, b1, b2, c0, c1, c2, d0, d1, d2 simd.Float64s // a row of sums has one letter
		for k := 0; k+strip <= len(y); k += strip {
			fromX := (*[tile]float64)(x[k+first:])
			fromY := y[k+column:][:3*width]
			y0 := simd.LoadFloat64s(fromY)
			y1 := simd.LoadFloat64s(fromY[width:])
			y2 := simd.LoadFloat64s(fromY[2*width:])
			factor := simd.BroadcastFloat64s(fromX[0])
			a0, a1, a2 = factor.MulAdd(y0, a0), factor.MulAdd(y1, a1), factor.MulAdd(y2, a2)
			factor = simd.BroadcastFloat64s(fromX[1])
			b0, b1, b2 = factor.MulAdd(y0, b0), factor.MulAdd(y1, b1), factor.MulAdd(y2, b2)
			factor = simd.BroadcastFloat64s(fromX[2])
			c0, c1, c2 = factor.MulAdd(y0, c0), factor.MulAdd(y1, c1), factor.MulAdd(y2, c2)
			factor = simd.BroadcastFloat64s(fromX[3])
			d0, d1, d2 = factor.MulAdd(y0, d0), factor.MulAdd(y1, d1), factor.MulAdd(y2, d2)
		}
		storeThree(product[0][column:], a0, a1, a2)
		storeThree(product[1][column:], b0, b1, b2)
		storeThree(product[2][column:], c0, c1, c2)
		storeThree(product[3][column:], d0, d1, d2)
	}
}

func storeThree(to []float64, first, second, third simd.Float64s) {
	first.Store(to)
	second.Store(to[first.Len():])
	third.Store(to[2*first.Len():])
}

// addThenDot adds step·y to row, and returns the dot product of the new row with v.
func addThenDot(row []float64, step float64, y, v []float64) float64 {
	var sum, other simd.Float64s // two sums take turns, so that an addition need not wait for the one before
	steps := simd.BroadcastFloat64s(step)
	width := sum.Len()
	y, v = y[:len(row)], v[:len(row)] // lets the compiler drop the bounds checks
	for k := 0; k <= len(row)-width; k += width {
		updated := simd.LoadFloat64s(y[k:k+width]).MulAdd(steps, simd.LoadFloat64s(row[k:k+width]))
		updated.Store(row[k : k+width])
		sum = updated.MulAdd(simd.LoadFloat64s(v[k:k+width]), sum)
		sum, other = other, sum
	}
	return total(sum.Add(other))
}

// addThenSum adds step·v to row, and then weight times the new row to sums.
func addThenSum(row []float64, step float64, v []float64, weight float64, sums []float64) {
	steps := simd.BroadcastFloat64s(step)
	weights := simd.BroadcastFloat64s(weight)
	width := steps.Len()
	v, sums = v[:len(row)], sums[:len(row)] // lets the compiler drop the bounds checks
	for k := 0; k <= len(row)-width; k += width {
		updated := simd.LoadFloat64s(v[k:k+width]).MulAdd(steps, simd.LoadFloat64s(row[k:k+width]))
		updated.Store(row[k : k+width])
		updated.MulAdd(weights, simd.LoadFloat64s(sums[k:k+width])).Store(sums[k : k+width])
	}
}

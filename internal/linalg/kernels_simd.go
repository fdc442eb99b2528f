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

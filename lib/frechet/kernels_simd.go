//go:build goexperiment.simd

package frechet

import "simd"

func total(v simd.Float64s) float64 {
	var p [lanes]float64
	v.Store(p[:])
	return (p[0] + p[1]) + (p[2] + p[3]) + ((p[4] + p[5]) + (p[6] + p[7]))
}

// dots returns the products of four rows with four others, over their first n entries. Twelve
// vectors fit the registers of any machine, so it takes two rows of x at a time.
func dots(x, y *[4][]float64, n int) (sums [4][4]float64) {
	y0, y1, y2, y3 := y[0][:n], y[1][:n], y[2][:n], y[3][:n]
	for r := 0; r < 4; r += 2 {
		var a0, a1, a2, a3, b0, b1, b2, b3 simd.Float64s
		upper, lower, step := x[r][:n], x[r+1][:n], a0.Len()
		for k := 0; k <= n-step; k += step {
			a, b := simd.LoadFloat64s(upper[k:k+step]), simd.LoadFloat64s(lower[k:k+step])
			c := simd.LoadFloat64s(y0[k : k+step])
			a0, b0 = a.MulAdd(c, a0), b.MulAdd(c, b0)
			c = simd.LoadFloat64s(y1[k : k+step])
			a1, b1 = a.MulAdd(c, a1), b.MulAdd(c, b1)
			c = simd.LoadFloat64s(y2[k : k+step])
			a2, b2 = a.MulAdd(c, a2), b.MulAdd(c, b2)
			c = simd.LoadFloat64s(y3[k : k+step])
			a3, b3 = a.MulAdd(c, a3), b.MulAdd(c, b3)
		}
		sums[r], sums[r+1] = [4]float64{total(a0), total(a1), total(a2), total(a3)}, [4]float64{total(b0), total(b1), total(b2), total(b3)}
	}
	return sums
}

// addThenDot adds step·y to row, and returns its product with v.
func addThenDot(row []float64, step float64, y, v []float64) float64 {
	var sum, other simd.Float64s // they take turns, so that neither waits for the one before
	factor, n := simd.BroadcastFloat64s(step), sum.Len()
	y, v = y[:len(row)], v[:len(row)]
	for k := 0; k <= len(row)-n; k += n {
		r := simd.LoadFloat64s(y[k:k+n]).MulAdd(factor, simd.LoadFloat64s(row[k:k+n]))
		r.Store(row[k : k+n])
		sum, other = other, r.MulAdd(simd.LoadFloat64s(v[k:k+n]), sum)
	}
	return total(sum.Add(other))
}

// addThenSum adds step·v to row, and then weight·row to sums.
func addThenSum(row []float64, step float64, v []float64, weight float64, sums []float64) {
	factor, share := simd.BroadcastFloat64s(step), simd.BroadcastFloat64s(weight)
	n := factor.Len()
	v, sums = v[:len(row)], sums[:len(row)]
	for k := 0; k <= len(row)-n; k += n {
		r := simd.LoadFloat64s(v[k:k+n]).MulAdd(factor, simd.LoadFloat64s(row[k:k+n]))
		r.Store(row[k : k+n])
		r.MulAdd(share, simd.LoadFloat64s(sums[k:k+n])).Store(sums[k : k+n])
	}
}

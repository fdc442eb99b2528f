//go:build goexperiment.simd

package corrupt

import (
	"simd"

	_ "cfrlab/internal/oldcpu" // for a CPU with no AVX2
)

// weightedSum is [weightedSumScalar] in vectors. It keeps four sums, so that none waits for another.
func weightedSum(out, in []float32, terms []term) {
	var zero simd.Float32s
	n := zero.Len()
	if len(out) < 4*n {
		weightedSumScalar(out, in, terms)
		return
	}
	for i := 0; i < len(out); i += 4 * n {
		i = min(i, len(out)-4*n) // the last step overlaps the one before
		var a, b, c, d simd.Float32s
		for _, t := range terms {
			weight := simd.BroadcastFloat32s(t.weight)
			values := in[t.offset+i:][:4*n]
			a = simd.LoadFloat32s(values).MulAdd(weight, a)
			b = simd.LoadFloat32s(values[n:]).MulAdd(weight, b)
			c = simd.LoadFloat32s(values[2*n:]).MulAdd(weight, c)
			d = simd.LoadFloat32s(values[3*n:]).MulAdd(weight, d)
		}
		a.Store(out[i:])
		b.Store(out[i+n:])
		c.Store(out[i+2*n:])
		d.Store(out[i+3*n:])
	}
}

// resample is [resampleScalar] in vectors.
func resample(out, padded []float32, r resampling) {
	var zero simd.Float32s
	n := zero.Len()
	wholeBlocks := len(out) / lanes
	for block := range wholeBlocks {
		slices := r.slices[r.starts[block]:r.starts[block+1]]
		for lane := 0; lane < lanes; lane += n {
			to := out[block*lanes+lane:]
			sum := simd.LoadFloat32s(to)
			for k := range slices {
				values := simd.LoadFloat32s(padded[slices[k].offset+lane:])
				sum = values.MulAdd(simd.LoadFloat32s(slices[k].weights[lane:]), sum)
			}
			sum.Store(to)
		}
	}
	resampleScalar(out, padded, r, wholeBlocks)
}

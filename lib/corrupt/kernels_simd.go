//go:build goexperiment.simd

package corrupt

import "simd"

// mix is [mixScalar] in vectors, four at a time so that the sums do not wait on each other.
func mix(out, in []float32, sources []source) {
	var zero simd.Float32s
	n := zero.Len()
	if len(out) < 4*n {
		mixScalar(out, in, sources)
		return
	}
	for i := 0; i < len(out); i += 4 * n {
		i = min(i, len(out)-4*n) // the last block overlaps the one before
		a, b, c, d := zero, zero, zero, zero
		for _, s := range sources {
			weight, v := simd.BroadcastFloat32s(s.weight), in[s.offset+i:][:4*n]
			a = simd.LoadFloat32s(v).MulAdd(weight, a)
			b = simd.LoadFloat32s(v[n:]).MulAdd(weight, b)
			c = simd.LoadFloat32s(v[2*n:]).MulAdd(weight, c)
			d = simd.LoadFloat32s(v[3*n:]).MulAdd(weight, d)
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
	n, whole := zero.Len(), len(out)/lanes
	for block := range whole {
		stretches := r.stretches[r.starts[block]:r.starts[block+1]]
		for lane := 0; lane < lanes; lane += n {
			to := out[block*lanes+lane:]
			sum := simd.LoadFloat32s(to)
			for k := range stretches {
				s := &stretches[k]
				sum = simd.LoadFloat32s(padded[s.offset+lane:]).MulAdd(simd.LoadFloat32s(s.weights[lane:]), sum)
			}
			sum.Store(to)
		}
	}
	resampleScalar(out, padded, r, whole)
}

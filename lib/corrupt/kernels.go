package corrupt

// The inner loops. Each has a twin in vectors, where the build and the CPU allow.

// mixScalar sets out[i] to the sum over the sources of weight·in[offset+i].
func mixScalar(out, in []float32, sources []source) {
	clear(out)
	for _, s := range sources {
		for i, v := range in[s.offset:][:len(out)] {
			out[i] += s.weight * v
		}
	}
}

// resampleScalar adds the resampling of a padded line to out, from its block first on.
func resampleScalar(out, padded []float32, r resampling, first int) {
	for block := first; block*lanes < len(out); block++ {
		to := out[block*lanes : min(len(out), (block+1)*lanes)]
		for k := r.starts[block]; k < r.starts[block+1]; k++ {
			for i, v := range padded[r.stretches[k].offset:][:len(to)] {
				to[i] += r.stretches[k].weights[i] * v
			}
		}
	}
}

func widenScalar(to []float32, from []uint8) {
	for i, level := range from[:len(to)] {
		to[i] = float32(level)
	}
}

// narrowScalar adds a constant to each level, clips it and rounds it down.
func narrowScalar(to []uint8, from []float32, plus float32) {
	for i, level := range from[:len(to)] {
		to[i] = clip(int32(level + plus))
	}
}

// roundTripScalar sends a block of levels through the DCT, rounds each value to a multiple of its step, and comes back.
// The steps are transposed. libjpeg's integer DCT yields eighths, and that decides the ties.
func roundTripScalar(levels []uint8, stride int, steps *block) {
	var values block
	for i := range values {
		values[i] = float32(levels[i/8*stride+i%8]) - 128
	}
	values = turned(&cosines, new(turned(&cosines, &values)))
	for i, v := range values {
		step := steps[i%8*8+i/8]
		if values[i] = step * float32(int32((max(v, -v)+1.0/16)/step+0.5)); v < 0 {
			values[i] = -values[i]
		}
	}
	values = turned(&transposed, new(turned(&transposed, &values)))
	for y := range 8 {
		narrowScalar(levels[y*stride:][:8], values[8*y:], 128.5+nudge)
	}
}

// turned is the transpose of a·b.
func turned(a, b *block) (to block) {
	for i := range to {
		r, c := (*[8]float32)(a[i&7*8:]), (*[57]float32)(b[i>>3:])
		to[i] = r[0]*c[0] + r[1]*c[8] + r[2]*c[16] + r[3]*c[24] + r[4]*c[32] + r[5]*c[40] + r[6]*c[48] + r[7]*c[56]
	}
	return to
}

// weighScalar makes one channel from pixels, by a row of [toYCbCr].
func weighScalar(to, pixels []uint8, w [4]int32) {
	for i := range to {
		p := pixels[3*i:][:3]
		to[i] = uint8((w[0]*int32(p[0]) + w[1]*int32(p[1]) + w[2]*int32(p[2]) + w[3]) >> 16)
	}
}

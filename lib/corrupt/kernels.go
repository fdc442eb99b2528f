package corrupt

// The inner loops, in plain Go. Where the build and the CPU allow, a version in vectors takes the place of each:
// kernels_simd.go has the portable ones, and kernels_amd64.go those that need AVX2.

// term is a weight, and where to read the values that it multiplies.
type term struct {
	offset int
	weight float32
}

// weightedSumScalar sets out[i] to the sum over the terms of weight·in[offset+i].
func weightedSumScalar(out, in []float32, terms []term) {
	clear(out)
	for _, t := range terms {
		for i, value := range in[t.offset:][:len(out)] {
			out[i] += t.weight * value
		}
	}
}

// resampleScalar adds the resampling of a padded line to out, from firstBlock on.
func resampleScalar(out, padded []float32, r resampling, firstBlock int) {
	for block := firstBlock; block*lanes < len(out); block++ {
		to := out[block*lanes : min(len(out), (block+1)*lanes)]
		for k := r.starts[block]; k < r.starts[block+1]; k++ {
			slice := &r.slices[k]
			for lane, value := range padded[slice.offset:][:len(to)] {
				to[lane] += slice.weights[lane] * value
			}
		}
	}
}

func toFloatsScalar(to []float32, from []uint8) {
	for i, level := range from[:len(to)] {
		to[i] = float32(level)
	}
}

// toLevelsScalar adds an offset to each value, clips it to 0..255 and rounds it down.
func toLevelsScalar(to []uint8, from []float32, offset float32) {
	for i, value := range from[:len(to)] {
		to[i] = clip(int32(value + offset))
	}
}

// weighColoursScalar makes one component of a JPEG from RGB pixels.
func weighColoursScalar(to, pixels []uint8, weights colourWeights) {
	for i := range to {
		rgb := pixel(pixels, i)
		sum := weights.r*int32(rgb[0]) + weights.g*int32(rgb[1]) + weights.b*int32(rgb[2]) + weights.offset
		to[i] = uint8(sum >> 16)
	}
}

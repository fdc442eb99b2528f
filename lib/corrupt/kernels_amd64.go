//go:build goexperiment.simd

package corrupt

// The loops that convert between bytes and wider numbers, which portable vectors cannot do.
// Each clears the upper bits of the vector registers when it ends, because scalar code runs slowly on Intel's CPUs
// until that is done. The scalar version then finishes the row.

import "simd/archsimd"

var hasAVX2 = archsimd.X86.AVX2() && archsimd.X86.FMA()

// toFloats is [toFloatsScalar] in vectors.
func toFloats(to []float32, from []uint8) {
	if hasAVX2 {
		for len(to) >= 16 && len(from) >= 16 {
			bytes := archsimd.LoadUint8x16(from)
			lowBytesToFloats(bytes).Store(to)
			lowBytesToFloats(bytes.ConcatShiftBytesRight(bytes, 8)).Store(to[8:])
			to, from = to[16:], from[16:]
		}
		archsimd.ClearAVXUpperBits()
	}
	toFloatsScalar(to, from)
}

func lowBytesToFloats(bytes archsimd.Uint8x16) archsimd.Float32x8 {
	return bytes.ExtendLo8ToUint32().BitsToInt32().ConvertToFloat32()
}

// toLevels is [toLevelsScalar] in vectors.
func toLevels(to []uint8, from []float32, offset float32) {
	if hasAVX2 {
		offsets := archsimd.BroadcastFloat32x8(offset)
		for len(to) >= 16 && len(from) >= 16 {
			first := archsimd.LoadFloat32x8(from).Add(offsets)
			second := archsimd.LoadFloat32x8(from[8:]).Add(offsets)
			packLevels(first, second).Store(to)
			to, from = to[16:], from[16:]
		}
		archsimd.ClearAVXUpperBits()
	}
	toLevelsScalar(to, from, offset)
}

// AVX2 moves bytes only within each half of a vector. So gathering bytes takes two steps: a shuffle of the bytes in
// each half, and then a permutation of 32-bit words. An index of -1 in a shuffle gives a zero.
var (
	// From 16-bit levels to bytes.
	evenBytes        = [32]int8{0, 2, 4, 6, 8, 10, 12, 14, 16: 0, 2, 4, 6, 8, 10, 12, 14}
	firstTwoOfHalves = [8]uint32{0, 4, 1, 5}

	// From 24 bytes of RGB to a word for each pixel.
	fourPixelsToEachHalf = [8]uint32{0, 1, 2, 0, 3, 4, 5}
	wordForEachPixel     = [32]int8{
		0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1,
		0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1,
	}

	// From words in a fixed point of 16 bits to bytes.
	thirdBytes    = [32]int8{2, 6, 10, 14, 16: 2, 6, 10, 14}
	firstOfHalves = [8]uint32{0, 4}
)

// packLevels clips 16 values to 0..255, and rounds them down to bytes.
func packLevels(first, second archsimd.Float32x8) archsimd.Uint8x16 {
	levels := first.ConvertToInt32().SaturateToUint16ConcatGrouped(second.ConvertToInt32())
	levels = levels.Min(archsimd.BroadcastUint16x16(255))
	bytes := levels.ReshapeToUint8s().PermuteOrZeroGrouped(archsimd.LoadInt8x32Array(&evenBytes))
	return bytes.ReshapeToUint32s().Permute(archsimd.LoadUint32x8Array(&firstTwoOfHalves)).ReshapeToUint8s().GetLo()
}

// weighColours is [weighColoursScalar] in vectors. Each step makes 8 samples.
func weighColours(to, pixels []uint8, weights colourWeights) {
	if hasAVX2 {
		all := archsimd.BroadcastInt32x8
		weightR, weightG, weightB := all(weights.r), all(weights.g), all(weights.b)
		offset, lowByte := all(weights.offset), all(255)
		spreadWords := archsimd.LoadUint32x8Array(&fourPixelsToEachHalf)
		spreadBytes := archsimd.LoadInt8x32Array(&wordForEachPixel)
		gatherBytes := archsimd.LoadInt8x32Array(&thirdBytes)
		gatherWords := archsimd.LoadUint32x8Array(&firstOfHalves)
		for len(to) >= 16 && len(pixels) >= 32 {
			halves := archsimd.LoadUint8x32(pixels).ReshapeToUint32s().Permute(spreadWords)
			rgb := halves.ReshapeToUint8s().PermuteOrZeroGrouped(spreadBytes).ReshapeToUint32s().BitsToInt32()
			r := rgb.And(lowByte)
			g := rgb.ShiftAllRight(8).And(lowByte)
			b := rgb.ShiftAllRight(16)
			sums := r.Mul(weightR).Add(g.Mul(weightG)).Add(b.Mul(weightB)).Add(offset)
			bytes := sums.ToBits().ReshapeToUint8s().PermuteOrZeroGrouped(gatherBytes)
			bytes.ReshapeToUint32s().Permute(gatherWords).ReshapeToUint8s().GetLo().Store(to)
			to, pixels = to[8:], pixels[24:]
		}
		archsimd.ClearAVXUpperBits()
	}
	weighColoursScalar(to, pixels, weights)
}

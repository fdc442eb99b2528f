//go:build goexperiment.simd

package picture

import "simd/archsimd"

// blend is [blendScalar] in vectors.
func blend(to []int32, near, far []uint8) {
	if archsimd.X86.AVX2() {
		for ; len(to) >= 8 && len(near) >= 16 && len(far) >= 16; to, near, far = to[8:], near[8:], far[8:] {
			a, b := archsimd.LoadUint8x16(near).ExtendLo8ToUint32(), archsimd.LoadUint8x16(far).ExtendLo8ToUint32()
			a.Add(a).Add(a.Add(b)).BitsToInt32().Store(to)
		}
		archsimd.ClearAVXUpperBits()
	}
	blendScalar(to, near, far)
}

// toRGB is [toRGBScalar] in vectors. It may write over the 4 bytes after the row.
func toRGB(pixels, luma []uint8, blue, red []int32, bias [2]int32) {
	if archsimd.X86.AVX2() {
		all, load := archsimd.BroadcastInt32x8, archsimd.LoadInt32x8
		zero, top, half := all(0), all(255), all(1<<15)
		rr, gb, gr, bb := all(crInRed), all(cbInGreen), all(crInGreen), all(cbInBlue)
		centred := [2]archsimd.Int32x8{all(bias[0] - 128<<4), all(bias[1] - 128<<4)}
		triples := archsimd.LoadInt8x32Array(&[32]int8{0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16: 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14})
		for ; len(luma) >= 16 && len(pixels) >= 52; pixels, luma, blue, red = pixels[48:], luma[16:], blue[8:], red[8:] {
			b, r := (*[10]int32)(blue), (*[10]int32)(red)
			nearB, nearR, levels := load(b[1:]), load(r[1:]), archsimd.LoadUint8x16(luma).ReshapeToUint16s().ExtendToUint32().BitsToInt32()
			nearB, nearR = nearB.Add(nearB).Add(nearB), nearR.Add(nearR).Add(nearR)
			var words [2]archsimd.Uint32x8 // of the even pixels, and of the odd ones
			for odd := range words {
				cb, cr := nearB.Add(load(b[2*odd:])).Add(centred[odd]).ShiftAllRight(4), nearR.Add(load(r[2*odd:])).Add(centred[odd]).ShiftAllRight(4)
				l := levels.And(top).ShiftAllLeft(16).Add(half)
				word := l.Add(cr.Mul(rr)).ShiftAllRight(16).Max(zero).Min(top)
				word = word.Or(l.Add(cb.Mul(gb)).Add(cr.Mul(gr)).ShiftAllRight(16).Max(zero).Min(top).ShiftAllLeft(8))
				words[odd] = word.Or(l.Add(cb.Mul(bb)).ShiftAllRight(16).Max(zero).Min(top).ShiftAllLeft(16)).ToBits()
				levels = levels.ShiftAllRight(8)
			}
			first := words[0].InterleaveLoGrouped(words[1]).ReshapeToUint8s().PermuteOrZeroGrouped(triples)
			second := words[0].InterleaveHiGrouped(words[1]).ReshapeToUint8s().PermuteOrZeroGrouped(triples)
			first.GetLo().Store(pixels)
			second.GetLo().Store(pixels[12:])
			first.GetHi().Store(pixels[24:])
			second.GetHi().Store(pixels[36:])
		}
		archsimd.ClearAVXUpperBits()
	}
	toRGBScalar(pixels, luma, blue, red, bias)
}

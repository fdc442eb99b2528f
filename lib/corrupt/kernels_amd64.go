//go:build goexperiment.simd

package corrupt

import "simd/archsimd"

// These need what portable vectors lack: a change of width, or exactly eight lanes.
// Each clears the vectors' upper bits, which would slow the scalar code after it on Intel's CPUs.

var avx2 = archsimd.X86.AVX2() && archsimd.X86.FMA()

func widen(to []float32, from []uint8) {
	if avx2 {
		for ; len(to) >= 16 && len(from) >= 16; to, from = to[16:], from[16:] {
			bytes := archsimd.LoadUint8x16(from)
			bytes.ExtendLo8ToUint32().BitsToInt32().ConvertToFloat32().Store(to)
			bytes.ConcatShiftBytesRight(bytes, 8).ExtendLo8ToUint32().BitsToInt32().ConvertToFloat32().Store(to[8:])
		}
		archsimd.ClearAVXUpperBits()
	}
	widenScalar(to, from)
}

func narrow(to []uint8, from []float32, plus float32) {
	if avx2 {
		add, top := archsimd.BroadcastFloat32x8(plus), archsimd.BroadcastUint16x16(255)
		order := archsimd.LoadUint32x8Array(&[8]uint32{0, 4, 1, 5}) // packing works within each half
		even := archsimd.LoadInt8x32Array(&[32]int8{0, 2, 4, 6, 8, 10, 12, 14, 16: 0, 2, 4, 6, 8, 10, 12, 14})
		for ; len(to) >= 16 && len(from) >= 16; to, from = to[16:], from[16:] {
			a, b := archsimd.LoadFloat32x8(from).Add(add).ConvertToInt32(), archsimd.LoadFloat32x8(from[8:]).Add(add).ConvertToInt32()
			a.SaturateToUint16ConcatGrouped(b).Min(top).ReshapeToUint8s().PermuteOrZeroGrouped(even).ReshapeToUint32s().Permute(order).ReshapeToUint8s().GetLo().Store(to)
		}
		archsimd.ClearAVXUpperBits()
	}
	narrowScalar(to, from, plus)
}

func product(to, a, b *block) {
	if !avx2 {
		productScalar(to, a, b)
		return
	}
	load, all := archsimd.LoadFloat32x8, archsimd.BroadcastFloat32x8
	b0, b1, b2, b3, b4, b5, b6, b7 := load(b[:]), load(b[8:]), load(b[16:]), load(b[24:]), load(b[32:]), load(b[40:]), load(b[48:]), load(b[56:])
	for i := 0; i < 64; i += 8 {
		r := (*[8]float32)(a[i:])
		left := b0.MulAdd(all(r[0]), b1.MulAdd(all(r[1]), b2.MulAdd(all(r[2]), b3.Mul(all(r[3])))))
		left.Add(b4.MulAdd(all(r[4]), b5.MulAdd(all(r[5]), b6.MulAdd(all(r[6]), b7.Mul(all(r[7])))))).Store(to[i:])
	}
	archsimd.ClearAVXUpperBits()
}

func round(values, steps *block) {
	if !avx2 {
		roundScalar(values, steps)
		return
	}
	var zero archsimd.Float32x8
	tie, half := archsimd.BroadcastFloat32x8(1.0/16), archsimd.BroadcastFloat32x8(0.5)
	for i := 0; i < 64; i += 8 {
		v, step := archsimd.LoadFloat32x8(values[i:]), archsimd.LoadFloat32x8(steps[i:])
		size := v.Abs().Add(tie).Div(step).Add(half).Trunc().Mul(step)
		size.Neg().IfElse(v.Less(zero), size).Store(values[i:])
	}
	archsimd.ClearAVXUpperBits()
}

func weigh(to, pixels []uint8, w [4]int32) {
	if avx2 {
		all := archsimd.BroadcastInt32x8
		wr, wg, wb, plus, low := all(w[0]), all(w[1]), all(w[2]), all(w[3]), all(255)
		// Each half gets four pixels, a word each. Then the third byte of each sum is gathered.
		halves := archsimd.LoadUint32x8Array(&[8]uint32{0, 1, 2, 0, 3, 4, 5})
		words := archsimd.LoadInt8x32Array(&[32]int8{0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1, 0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1})
		thirds, order := archsimd.LoadInt8x32Array(&[32]int8{2, 6, 10, 14, 16: 2, 6, 10, 14}), archsimd.LoadUint32x8Array(&[8]uint32{0, 4})
		for ; len(to) >= 16 && len(pixels) >= 32; to, pixels = to[8:], pixels[24:] {
			p := archsimd.LoadUint8x32(pixels).ReshapeToUint32s().Permute(halves).ReshapeToUint8s().PermuteOrZeroGrouped(words).ReshapeToUint32s().BitsToInt32()
			sum := p.And(low).Mul(wr).Add(p.ShiftAllRight(8).And(low).Mul(wg)).Add(p.ShiftAllRight(16).Mul(wb)).Add(plus)
			sum.ToBits().ReshapeToUint8s().PermuteOrZeroGrouped(thirds).ReshapeToUint32s().Permute(order).ReshapeToUint8s().GetLo().Store(to)
		}
		archsimd.ClearAVXUpperBits()
	}
	weighScalar(to, pixels, w)
}

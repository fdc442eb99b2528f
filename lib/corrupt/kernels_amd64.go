//go:build goexperiment.simd

package corrupt

import "simd/archsimd"

// These need what portable vectors lack: a change of width.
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
		add := archsimd.BroadcastFloat32x8(plus)
		for ; len(to) >= 16 && len(from) >= 16; to, from = to[16:], from[16:] {
			packed(archsimd.LoadFloat32x8(from).Add(add), archsimd.LoadFloat32x8(from[8:]).Add(add)).Store(to)
		}
		archsimd.ClearAVXUpperBits()
	}
	narrowScalar(to, from, plus)
}

// Packing works within each half of a vector. These put its bytes in order.
var (
	evenBytes   = [32]int8{0, 2, 4, 6, 8, 10, 12, 14, 16: 0, 2, 4, 6, 8, 10, 12, 14}
	packedOrder = [8]uint32{0, 4, 1, 5}
)

// packed clips 16 levels, and rounds them down to bytes.
func packed(a, b archsimd.Float32x8) archsimd.Uint8x16 {
	words := a.ConvertToInt32().SaturateToUint16ConcatGrouped(b.ConvertToInt32()).Min(archsimd.BroadcastUint16x16(255))
	return words.ReshapeToUint8s().PermuteOrZeroGrouped(archsimd.LoadInt8x32Array(&evenBytes)).ReshapeToUint32s().Permute(archsimd.LoadUint32x8Array(&packedOrder)).ReshapeToUint8s().GetLo()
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

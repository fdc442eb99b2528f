//go:build goexperiment.simd

package picture

// The loops of chroma.go in AVX2. Each clears the upper bits of the vector registers when it ends, because scalar
// code runs slowly on Intel's CPUs until that is done. The scalar version then finishes the row.

import "simd/archsimd"

// blend is [blendScalar] in vectors.
func blend(to []int32, near, far []uint8) {
	if archsimd.X86.AVX2() {
		for len(to) >= 8 && len(near) >= 16 && len(far) >= 16 {
			a := archsimd.LoadUint8x16(near).ExtendLo8ToUint32()
			b := archsimd.LoadUint8x16(far).ExtendLo8ToUint32()
			a.Add(a).Add(a.Add(b)).BitsToInt32().Store(to)
			to, near, far = to[8:], near[8:], far[8:]
		}
		archsimd.ClearAVXUpperBits()
	}
	blendScalar(to, near, far)
}

// A step converts 16 pixels, as 8 even and 8 odd ones. It writes their 48 bytes, and 4 more that hold nothing.
const (
	stepPixels = 16
	stepChroma = stepPixels / 2
	stepBytes  = 3 * stepPixels
	spareBytes = 4
)

// toRGB is [toRGBScalar] in vectors. It may write over the 4 bytes after the row.
func toRGB(pixels, luma []uint8, blue, red []int32, half rounding) {
	if archsimd.X86.AVX2() {
		all := archsimd.BroadcastInt32x8
		redFromCr, blueFromCb := all(crInRed), all(cbInBlue)
		greenFromCb, greenFromCr := all(cbInGreen), all(crInGreen)
		lowByte, halfLevel := all(255), all(1<<15)
		centring := [2]archsimd.Int32x8{all(half[0] - neutralChroma<<4), all(half[1] - neutralChroma<<4)}
		for len(luma) >= stepPixels && len(pixels) >= stepBytes+spareBytes {
			lumaPairs := loadPairs(luma)
			var words [2]archsimd.Uint32x8
			for odd := range words {
				cb := chromaSums(blue, odd).Add(centring[odd]).ShiftAllRight(4)
				cr := chromaSums(red, odd).Add(centring[odd]).ShiftAllRight(4)
				grey := lumaPairs.And(lowByte).ShiftAllLeft(16).Add(halfLevel)
				r := grey.Add(cr.Mul(redFromCr)).ShiftAllRight(16)
				g := grey.Add(cb.Mul(greenFromCb)).Add(cr.Mul(greenFromCr)).ShiftAllRight(16)
				b := grey.Add(cb.Mul(blueFromCb)).ShiftAllRight(16)
				words[odd] = packColours(r, g, b, lowByte)
				lumaPairs = lumaPairs.ShiftAllRight(8)
			}
			storePixels(pixels, words[0], words[1])
			pixels, luma = pixels[stepBytes:], luma[stepPixels:]
			blue, red = blue[stepChroma:], red[stepChroma:]
		}
		archsimd.ClearAVXUpperBits()
	}
	toRGBScalar(pixels, luma, blue, red, half)
}

// videoToRGB is [videoToRGBScalar] in vectors. It may write over the 4 bytes after the row.
func videoToRGB(pixels, luma []uint8, blue, red []int32) {
	if archsimd.X86.AVX2() {
		all := archsimd.BroadcastInt32x8
		lowByte, half := all(255), all(videoRounding)
		for len(luma) >= stepPixels && len(pixels) >= stepBytes+spareBytes {
			lumaPairs := loadPairs(luma)
			var words [2]archsimd.Uint32x8
			for odd := range words {
				cb := chromaSums(blue, odd).Add(half).ShiftAllRight(4)
				cr := chromaSums(red, odd).Add(half).ShiftAllRight(4)
				grey := weighted(lumaPairs.And(lowByte), videoLuma)
				r := grey.Add(weighted(cr, videoCrInRed)).Add(all(videoRedOffset))
				g := grey.Sub(weighted(cb, videoCbInGreen)).Sub(weighted(cr, videoCrInGreen)).Add(all(videoGreenOffset))
				b := grey.Add(weighted(cb, videoCbInBlue)).Add(all(videoBlueOffset))
				words[odd] = packColours(r.ShiftAllRight(6), g.ShiftAllRight(6), b.ShiftAllRight(6), lowByte)
				lumaPairs = lumaPairs.ShiftAllRight(8)
			}
			storePixels(pixels, words[0], words[1])
			pixels, luma = pixels[stepBytes:], luma[stepPixels:]
			blue, red = blue[stepChroma:], red[stepChroma:]
		}
		archsimd.ClearAVXUpperBits()
	}
	videoToRGBScalar(pixels, luma, blue, red)
}

// weighted is one of libwebp's products.
func weighted(samples archsimd.Int32x8, weight int32) archsimd.Int32x8 {
	return samples.Mul(archsimd.BroadcastInt32x8(weight)).ShiftAllRight(8)
}

// loadPairs loads 16 samples. Each lane has an even one in its low byte, and the odd one after it in the next.
func loadPairs(samples []uint8) archsimd.Int32x8 {
	return archsimd.LoadUint8x16(samples).ReshapeToUint16s().ExtendToUint32().BitsToInt32()
}

// chromaSums is 3·near + far for the 8 even pixels of a step, or for the 8 odd ones.
func chromaSums(row []int32, odd int) archsimd.Int32x8 {
	near := archsimd.LoadInt32x8(row[1:])
	return near.Add(near).Add(near).Add(archsimd.LoadInt32x8(row[2*odd:]))
}

// packColours clips the colours to 0..white, and puts them in the low three bytes of each lane.
func packColours(r, g, b, white archsimd.Int32x8) archsimd.Uint32x8 {
	var black archsimd.Int32x8
	r = r.Max(black).Min(white)
	g = g.Max(black).Min(white)
	b = b.Max(black).Min(white)
	return r.Or(g.ShiftAllLeft(8)).Or(b.ShiftAllLeft(16)).ToBits()
}

// withoutFourthBytes is the shuffle that keeps three bytes of each lane, within each half of a vector.
var withoutFourthBytes = [32]int8{
	0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14,
	16: 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14,
}

// storePixels interleaves the even and the odd pixels of a step, and stores them four at a time.
func storePixels(pixels []uint8, even, odd archsimd.Uint32x8) {
	shuffle := archsimd.LoadInt8x32Array(&withoutFourthBytes)
	first := even.InterleaveLoGrouped(odd).ReshapeToUint8s().PermuteOrZeroGrouped(shuffle)
	second := even.InterleaveHiGrouped(odd).ReshapeToUint8s().PermuteOrZeroGrouped(shuffle)
	first.GetLo().Store(pixels)
	second.GetLo().Store(pixels[12:])
	first.GetHi().Store(pixels[24:])
	second.GetHi().Store(pixels[36:])
}

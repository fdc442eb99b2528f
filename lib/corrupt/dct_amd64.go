//go:build goexperiment.simd

package corrupt

import (
	"encoding/binary"
	"simd/archsimd"
)

// row8 is a row of a block. The functions here take the eight rows one by one, because the compiler would keep an
// array of them in memory, not in registers.
type row8 = archsimd.Float32x8

// quantiseBlock is [quantiseBlockScalar] in vectors.
func quantiseBlock(levels []uint8, stride int, transposedSteps *block) {
	if !hasAVX2 {
		quantiseBlockScalar(levels, stride, transposedSteps)
		return
	}
	all := archsimd.BroadcastFloat32x8
	load := func(y int) row8 {
		bytes := archsimd.Uint64x2{}.SetElem(0, binary.LittleEndian.Uint64(levels[y*stride:]))
		return lowBytesToFloats(bytes.ReshapeToUint8s()).Sub(all(midLevel))
	}
	quantise := func(coefficients row8, y int) row8 {
		step := archsimd.LoadFloat32x8(transposedSteps[8*y:])
		multiples := coefficients.Abs().Add(all(halfEighth)).Div(step).Add(all(0.5)).Trunc()
		magnitude := multiples.Mul(step)
		return magnitude.Neg().IfElse(coefficients.Less(row8{}), magnitude)
	}
	storeTwo := func(y int, upper, lower row8) {
		bytes := packLevels(upper.Add(all(backToLevels)), lower.Add(all(backToLevels))).ReshapeToUint64s()
		binary.LittleEndian.PutUint64(levels[y*stride:], bytes.GetElem(0))
		binary.LittleEndian.PutUint64(levels[(y+1)*stride:], bytes.GetElem(1))
	}

	r0, r1, r2, r3, r4, r5, r6, r7 := dct(load(0), load(1), load(2), load(3), load(4), load(5), load(6), load(7))
	r0, r1, r2, r3, r4, r5, r6, r7 = dct(transpose(r0, r1, r2, r3, r4, r5, r6, r7))
	r0, r1, r2, r3, r4, r5, r6, r7 = inverseDCT(
		quantise(r0, 0), quantise(r1, 1), quantise(r2, 2), quantise(r3, 3),
		quantise(r4, 4), quantise(r5, 5), quantise(r6, 6), quantise(r7, 7),
	)
	r0, r1, r2, r3, r4, r5, r6, r7 = inverseDCT(transpose(r0, r1, r2, r3, r4, r5, r6, r7))
	storeTwo(0, r0, r1)
	storeTwo(2, r2, r3)
	storeTwo(4, r4, r5)
	storeTwo(6, r6, r7)
	archsimd.ClearAVXUpperBits()
}

// halfCosine is cos(kπ/16)/2 in every lane.
func halfCosine(k int) row8 { return archsimd.BroadcastFloat32x8(dctMatrix[8*k]) }

// dct transforms the columns of a block. The even rows of the matrix are symmetric and the odd ones antisymmetric,
// so the even frequencies need only the sums of opposite samples, and the odd ones only their differences.
func dct(x0, x1, x2, x3, x4, x5, x6, x7 row8) (y0, y1, y2, y3, y4, y5, y6, y7 row8) {
	y1, y3, y5, y7 = oddPart(x0.Sub(x7), x1.Sub(x6), x2.Sub(x5), x3.Sub(x4))
	s0, s1, s2, s3 := x0.Add(x7), x1.Add(x6), x2.Add(x5), x3.Add(x4)
	y0, y4, y2, y6 = evenPart(s0.Add(s3), s1.Add(s2), s0.Sub(s3), s1.Sub(s2))
	return y0, y1, y2, y3, y4, y5, y6, y7
}

// inverseDCT takes the steps of [dct] backwards. The matrix of each part is its own transpose.
func inverseDCT(y0, y1, y2, y3, y4, y5, y6, y7 row8) (x0, x1, x2, x3, x4, x5, x6, x7 row8) {
	d0, d1, d2, d3 := oddPart(y1, y3, y5, y7)
	a, b, c, d := evenPart(y0, y4, y2, y6)
	s0, s1, s2, s3 := a.Add(c), b.Add(d), b.Sub(d), a.Sub(c)
	return s0.Add(d0), s1.Add(d1), s2.Add(d2), s3.Add(d3), s3.Sub(d3), s2.Sub(d2), s1.Sub(d1), s0.Sub(d0)
}

func evenPart(a, b, c, d row8) (w, x, y, z row8) {
	c2, c4, c6 := halfCosine(2), halfCosine(4), halfCosine(6)
	w = a.Add(b).Mul(c4)
	x = a.Sub(b).Mul(c4)
	y = c.MulAdd(c2, d.Mul(c6))
	z = c.Mul(c6).Sub(d.Mul(c2))
	return w, x, y, z
}

func oddPart(a, b, c, d row8) (w, x, y, z row8) {
	c1, c3, c5, c7 := halfCosine(1), halfCosine(3), halfCosine(5), halfCosine(7)
	w = a.MulAdd(c1, b.Mul(c3)).Add(c.MulAdd(c5, d.Mul(c7)))
	x = a.Mul(c3).Sub(b.MulAdd(c7, c.MulAdd(c1, d.Mul(c5))))
	y = a.MulAdd(c5, c.MulAdd(c7, d.Mul(c3))).Sub(b.Mul(c1))
	z = a.MulAdd(c7, c.Mul(c3)).Sub(b.MulAdd(c5, d.Mul(c1)))
	return w, x, y, z
}

// transpose transposes each 4×4 quarter of a block by interleaving twice, and then swaps the off-diagonal quarters.
func transpose(x0, x1, x2, x3, x4, x5, x6, x7 row8) (y0, y1, y2, y3, y4, y5, y6, y7 row8) {
	interleave := func(a, b row8) (low, high row8) { // within each half of the rows
		x, y := a.ToBits(), b.ToBits()
		return x.InterleaveLoGrouped(y).BitsToFloat32(), x.InterleaveHiGrouped(y).BitsToFloat32()
	}
	y0, y1 = interleave(x0, x2)
	y2, y3 = interleave(x1, x3)
	y4, y5 = interleave(x4, x6)
	y6, y7 = interleave(x5, x7)
	x0, x1 = interleave(y0, y2)
	x2, x3 = interleave(y1, y3)
	x4, x5 = interleave(y4, y6)
	x6, x7 = interleave(y5, y7)
	return x0.SetHi(x4.GetLo()), x1.SetHi(x5.GetLo()), x2.SetHi(x6.GetLo()), x3.SetHi(x7.GetLo()),
		x4.SetLo(x0.GetHi()), x5.SetLo(x1.GetHi()), x6.SetLo(x2.GetHi()), x7.SetLo(x3.GetHi())
}

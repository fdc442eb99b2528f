//go:build goexperiment.simd

package corrupt

import (
	"encoding/binary"
	"simd/archsimd"
)

// eight is a row of a block. Rows are passed one by one, which keeps them in registers.
type eight = archsimd.Float32x8

// roundTrip is [roundTripScalar] in vectors.
func roundTrip(levels []uint8, stride int, steps *block) {
	if !avx2 {
		roundTripScalar(levels, stride, steps)
		return
	}
	all := archsimd.BroadcastFloat32x8
	load := func(y int) eight {
		bytes := archsimd.Uint64x2{}.SetElem(0, binary.LittleEndian.Uint64(levels[y*stride:]))
		return bytes.ReshapeToUint8s().ExtendLo8ToUint32().BitsToInt32().ConvertToFloat32().Sub(all(128))
	}
	a, b, c, d, e, f, g, h := dct(transpose(dct(load(0), load(1), load(2), load(3), load(4), load(5), load(6), load(7))))
	round := func(v eight, y int) eight {
		step := archsimd.LoadFloat32x8(steps[8*y:])
		size := v.Abs().Add(all(1.0 / 16)).Div(step).Add(all(0.5)).Trunc().Mul(step)
		return size.Neg().IfElse(v.Less(eight{}), size)
	}
	a, b, c, d, e, f, g, h = inverseDCT(transpose(inverseDCT(round(a, 0), round(b, 1), round(c, 2), round(d, 3), round(e, 4), round(f, 5), round(g, 6), round(h, 7))))
	store := func(y int, upper, lower eight) {
		bytes := packed(upper.Add(all(128.5+nudge)), lower.Add(all(128.5+nudge))).ReshapeToUint64s()
		binary.LittleEndian.PutUint64(levels[y*stride:], bytes.GetElem(0))
		binary.LittleEndian.PutUint64(levels[(y+1)*stride:], bytes.GetElem(1))
	}
	store(0, a, b)
	store(2, c, d)
	store(4, e, f)
	store(6, g, h)
	archsimd.ClearAVXUpperBits()
}

// halfCosine is cos(kπ/16)/2.
func halfCosine(k int) eight { return archsimd.BroadcastFloat32x8(cosines[8*k]) }

// dct transforms the columns. The even rows of the matrix are symmetric, and the odd ones antisymmetric.
func dct(x0, x1, x2, x3, x4, x5, x6, x7 eight) (y0, y1, y2, y3, y4, y5, y6, y7 eight) {
	y1, y3, y5, y7 = oddPart(x0.Sub(x7), x1.Sub(x6), x2.Sub(x5), x3.Sub(x4))
	x0, x1, x2, x3 = x0.Add(x7), x1.Add(x6), x2.Add(x5), x3.Add(x4)
	y0, y4, y2, y6 = evenPart(x0.Add(x3), x1.Add(x2), x0.Sub(x3), x1.Sub(x2))
	return y0, y1, y2, y3, y4, y5, y6, y7
}

// inverseDCT is the steps of dct backwards. Each part is its own transpose.
func inverseDCT(y0, y1, y2, y3, y4, y5, y6, y7 eight) (x0, x1, x2, x3, x4, x5, x6, x7 eight) {
	y1, y3, y5, y7 = oddPart(y1, y3, y5, y7)
	y0, y4, y2, y6 = evenPart(y0, y4, y2, y6)
	x0, x1, x2, x3 = y0.Add(y2), y4.Add(y6), y4.Sub(y6), y0.Sub(y2)
	return x0.Add(y1), x1.Add(y3), x2.Add(y5), x3.Add(y7), x3.Sub(y7), x2.Sub(y5), x1.Sub(y3), x0.Sub(y1)
}

func evenPart(a, b, c, d eight) (w, x, y, z eight) {
	c2, c4, c6 := halfCosine(2), halfCosine(4), halfCosine(6)
	return a.Add(b).Mul(c4), a.Sub(b).Mul(c4), c.MulAdd(c2, d.Mul(c6)), c.Mul(c6).Sub(d.Mul(c2))
}

func oddPart(a, b, c, d eight) (w, x, y, z eight) {
	c1, c3, c5, c7 := halfCosine(1), halfCosine(3), halfCosine(5), halfCosine(7)
	return a.MulAdd(c1, b.Mul(c3)).Add(c.MulAdd(c5, d.Mul(c7))),
		a.Mul(c3).Sub(b.MulAdd(c7, c.MulAdd(c1, d.Mul(c5)))),
		a.MulAdd(c5, c.MulAdd(c7, d.Mul(c3))).Sub(b.Mul(c1)),
		a.MulAdd(c7, c.Mul(c3)).Sub(b.MulAdd(c5, d.Mul(c1)))
}

func transpose(x0, x1, x2, x3, x4, x5, x6, x7 eight) (y0, y1, y2, y3, y4, y5, y6, y7 eight) {
	zip := func(a, b eight) (low, high eight) { // within each half
		x, y := a.ToBits(), b.ToBits()
		return x.InterleaveLoGrouped(y).BitsToFloat32(), x.InterleaveHiGrouped(y).BitsToFloat32()
	}
	y0, y1 = zip(x0, x2)
	y2, y3 = zip(x1, x3)
	y4, y5 = zip(x4, x6)
	y6, y7 = zip(x5, x7)
	x0, x1 = zip(y0, y2)
	x2, x3 = zip(y1, y3)
	x4, x5 = zip(y4, y6)
	x6, x7 = zip(y5, y7)
	return x0.SetHi(x4.GetLo()), x1.SetHi(x5.GetLo()), x2.SetHi(x6.GetLo()), x3.SetHi(x7.GetLo()),
		x4.SetLo(x0.GetHi()), x5.SetLo(x1.GetHi()), x6.SetLo(x2.GetHi()), x7.SetLo(x3.GetHi())
}

package corrupt

import (
	"image"
	"math"

	"cfrlab/lib/picture"
)

// The quantisation tables of the JPEG standard's Annex K.
var (
	lumaSteps = [64]int32{
		16, 11, 10, 16, 24, 40, 51, 61, 12, 12, 14, 19, 26, 58, 60, 55,
		14, 13, 16, 24, 40, 57, 69, 56, 14, 17, 22, 29, 51, 87, 80, 62,
		18, 22, 37, 56, 68, 109, 103, 77, 24, 35, 55, 64, 81, 104, 113, 92,
		49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99,
	}
	chromaSteps = [64]int32{
		17, 18, 24, 47, 99, 99, 99, 99, 18, 21, 26, 66, 99, 99, 99, 99,
		24, 26, 56, 99, 99, 99, 99, 99, 47, 66, 99, 99, 99, 99, 99, 99,
		99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99,
		99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99,
	}
)

// channel is one 8-bit component of an image.
type channel struct {
	w, h int
	v    []uint8
}

func newChannel(w, h int) channel { return channel{w, h, make([]uint8, w*h)} }

func (c channel) row(y int) []uint8 { return c.v[clamp(y, c.h)*c.w:][:c.w] }

// jpegCompression gives the pixels of a round trip through libjpeg at 4:2:0.
// Go's own codec handles chroma differently, and ends several levels away.
func jpegCompression(_ *work, m *picture.Image, level int) *picture.Image {
	quality := [...]int32{25, 18, 15, 10, 7}[level]
	luma, cb, cr := newChannel(m.W, m.H), newChannel(m.W, m.H), newChannel(m.W, m.H)
	const half = 1 << 15 // of the 16-bit fixed point below
	for i := range luma.v {
		r, g, b := int32(m.Pix[3*i]), int32(m.Pix[3*i+1]), int32(m.Pix[3*i+2])
		luma.v[i] = uint8((19595*r + 38470*g + 7471*b + half) >> 16)
		cb.v[i] = uint8((-11059*r - 21709*g + half*b + 128<<16 + half - 1) >> 16)
		cr.v[i] = uint8((half*r - 27439*g - 5329*b + 128<<16 + half - 1) >> 16)
	}
	luma.quantise(lumaSteps, quality)
	cb, cr = cb.halved(), cr.halved()
	cb.quantise(chromaSteps, quality)
	cr.quantise(chromaSteps, quality)
	return picture.From(&image.YCbCr{
		Y: luma.v, Cb: cb.v, Cr: cr.v, YStride: luma.w, CStride: cb.w, SubsampleRatio: image.YCbCrSubsampleRatio420, Rect: image.Rect(0, 0, m.W, m.H),
	})
}

// halved averages 2×2 cells, after repeating the last column to fill whole blocks.
func (c channel) halved() channel {
	small := newChannel((c.w+15)/16*8, (c.h+1)/2)
	for y := range small.h {
		upper, lower, to := c.row(2*y), c.row(2*y+1), small.row(y)
		for x := range to {
			a, b := min(2*x, c.w-1), min(2*x+1, c.w-1)
			to[x] = uint8((int(upper[a]) + int(upper[b]) + int(lower[a]) + int(lower[b]) + 1 + x&1) >> 2)
		}
	}
	return small
}

// quantise sends each 8×8 block through the DCT, the quantiser, and back.
func (c channel) quantise(steps [64]int32, quality int32) {
	for i, step := range steps {
		steps[i] = min(max((step*(5000/quality)+50)/100, 1), 255)
	}
	var block, scratch [64]float32
	for top := 0; top < c.h; top += 8 {
		for left := 0; left < c.w; left += 8 {
			for y := range 8 {
				from := c.row(top + y)
				for x := range 8 {
					block[8*y+x] = float32(from[min(left+x, c.w-1)]) - 128
				}
			}
			dct(&scratch, &block)
			dct(&block, &scratch)
			for i, v := range &block {
				// libjpeg's integer DCT yields eighths, and that decides the ties.
				eighths := int32(8*math.Abs(float64(v)) + 0.5)
				if block[i] = 0; eighths >= 4*steps[i] {
					block[i] = float32(math.Copysign(float64((eighths+4*steps[i])/(8*steps[i])*steps[i]), float64(v)))
				}
			}
			inverseDCT(&scratch, &block)
			inverseDCT(&block, &scratch)
			for y := range min(8, c.h-top) {
				to := c.row(top + y)[left:]
				for x := range min(8, len(to)) {
					to[x] = nearest(block[8*y+x] + 128 + 1.0/1024)
				}
			}
		}
	}
}

// cosines is the left half of the orthonormal DCT matrix. Its even rows are
// symmetric and its odd rows antisymmetric.
var cosines = func() (table [8][4]float32) {
	for u := range table {
		for x := range table[u] {
			table[u][x] = float32(math.Cos(float64((2*x+1)*u)*math.Pi/16) / 2)
			if u == 0 {
				table[u][x] = math.Sqrt2 / 4
			}
		}
	}
	return table
}()

// dct transforms the rows of from into the columns of to, so two calls transform a block.
func dct(to, from *[64]float32) {
	for y := range 8 {
		r := (*[8]float32)(from[8*y:])
		s0, s1, s2, s3 := r[0]+r[7], r[1]+r[6], r[2]+r[5], r[3]+r[4]
		d0, d1, d2, d3 := r[0]-r[7], r[1]-r[6], r[2]-r[5], r[3]-r[4]
		for u := 0; u < 8; u += 2 {
			even, odd := &cosines[u], &cosines[u+1]
			to[8*u+y] = even[0]*s0 + even[1]*s1 + even[2]*s2 + even[3]*s3
			to[8*u+8+y] = odd[0]*d0 + odd[1]*d1 + odd[2]*d2 + odd[3]*d3
		}
	}
}

func inverseDCT(to, from *[64]float32) {
	for y := range 8 {
		r := (*[8]float32)(from[8*y:])
		for x := range 4 {
			even := cosines[0][x]*r[0] + cosines[2][x]*r[2] + cosines[4][x]*r[4] + cosines[6][x]*r[6]
			odd := cosines[1][x]*r[1] + cosines[3][x]*r[3] + cosines[5][x]*r[5] + cosines[7][x]*r[7]
			to[8*x+y], to[8*(7-x)+y] = even+odd, even-odd
		}
	}
}

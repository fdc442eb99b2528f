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

// toYCbCr has the weights of R, G and B, and a constant, in libjpeg's fixed point of 16 bits.
var toYCbCr = [3][4]int32{{19595, 38470, 7471, 1 << 15}, {-11059, -21709, 1 << 15, 257<<15 - 1}, {1 << 15, -27439, -5329, 257<<15 - 1}}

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
	for k, c := range []channel{luma, cb, cr} {
		weigh(c.v, m.Pix, toYCbCr[k])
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

// block is 8×8 values, row by row.
type block = [64]float32

// quantise sends each block through the DCT, the quantiser, and back.
func (c channel) quantise(table [64]int32, quality int32) {
	var steps, values, scratch block
	for i, step := range table {
		steps[i] = float32(min(max((step*(5000/quality)+50)/100, 1), 255))
	}
	flat := make([]uint8, 64)
	for top := 0; top < c.h; top += 8 {
		for left := 0; left < c.w; left += 8 {
			n := min(8, c.w-left)
			for y := range 8 {
				from, to := c.row(top + y)[left:], (*[8]uint8)(flat[8*y:])
				if n == 8 {
					*to = [8]uint8(from)
					continue
				}
				for x := range to {
					to[x] = from[min(x, n-1)]
				}
			}
			widen(values[:], flat)
			product(&scratch, &cosines, &values)
			product(&values, &scratch, &transposed)
			values[0] -= 8 * 128 // as if the levels were centred
			round(&values, &steps)
			product(&scratch, &transposed, &values)
			product(&values, &scratch, &cosines)
			narrow(flat, values[:], 128.5+nudge)
			for y := range min(8, c.h-top) {
				if to := c.row(top + y)[left:]; n == 8 {
					*(*[8]uint8)(to) = [8]uint8(flat[8*y:])
				} else {
					copy(to, flat[8*y:][:n])
				}
			}
		}
	}
}

// cosines is the orthonormal DCT matrix.
var cosines, transposed = func() (matrix, transposed block) {
	for i := range matrix {
		u, x := i/8, i%8
		if matrix[i] = float32(math.Cos(float64((2*x+1)*u)*math.Pi/16) / 2); u == 0 {
			matrix[i] = math.Sqrt2 / 4
		}
		transposed[8*x+u] = matrix[i]
	}
	return matrix, transposed
}()

package corrupt

import (
	"encoding/binary"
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
		x := 0
		for ; 2*x+8 <= c.w; x += 4 { // four cells at once, in 16 bits each
			const even = 0x00ff00ff00ff00ff
			a, b := binary.LittleEndian.Uint64(upper[2*x:]), binary.LittleEndian.Uint64(lower[2*x:])
			means := (a&even + a>>8&even + b&even + b>>8&even + 0x0002000100020001) >> 2 & even
			means |= means >> 8
			binary.LittleEndian.PutUint32(to[x:], uint32(means&0xffff|means>>16&0xffff0000))
		}
		for ; x < len(to); x++ {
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
	var steps block
	for i, step := range table {
		steps[i%8*8+i/8] = float32(min(max((step*(5000/quality)+50)/100, 1), 255))
	}
	var edge [64]uint8
	for top := 0; top < c.h; top += 8 {
		for left := 0; left < c.w; left += 8 {
			if top+8 <= c.h && left+8 <= c.w {
				roundTrip(c.v[top*c.w+left:], c.w, &steps)
				continue
			}
			for i := range edge {
				edge[i] = c.row(top + i/8)[min(left+i%8, c.w-1)]
			}
			roundTrip(edge[:], 8, &steps)
			for y := range min(8, c.h-top) {
				copy(c.row(top + y)[left:], edge[8*y:][:8])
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

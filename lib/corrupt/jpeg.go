package corrupt

import (
	"encoding/binary"
	"image"

	"cfrlab/lib/picture"
)

var jpegQualities = [Severities]int32{25, 18, 15, 10, 7}

// The quantisation tables of the JPEG standard's Annex K.
var (
	lumaSteps = [64]int32{
		16, 11, 10, 16, 24, 40, 51, 61,
		12, 12, 14, 19, 26, 58, 60, 55,
		14, 13, 16, 24, 40, 57, 69, 56,
		14, 17, 22, 29, 51, 87, 80, 62,
		18, 22, 37, 56, 68, 109, 103, 77,
		24, 35, 55, 64, 81, 104, 113, 92,
		49, 64, 78, 87, 103, 121, 120, 101,
		72, 92, 95, 98, 112, 100, 103, 99,
	}
	chromaSteps = [64]int32{
		17, 18, 24, 47, 99, 99, 99, 99,
		18, 21, 26, 66, 99, 99, 99, 99,
		24, 26, 56, 99, 99, 99, 99, 99,
		47, 66, 99, 99, 99, 99, 99, 99,
		99, 99, 99, 99, 99, 99, 99, 99,
		99, 99, 99, 99, 99, 99, 99, 99,
		99, 99, 99, 99, 99, 99, 99, 99,
		99, 99, 99, 99, 99, 99, 99, 99,
	}
)

// colourWeights makes one component from R, G and B, in libjpeg's fixed point of 16 bits.
type colourWeights struct{ r, g, b, offset int32 }

const (
	fixedHalf = 1 << 15
	// chromaOffset centres chroma on 128, and rounds halves down.
	chromaOffset = 128<<16 + fixedHalf - 1
)

var (
	lumaWeights = colourWeights{r: 19595, g: 38470, b: 7471, offset: fixedHalf}
	cbWeights   = colourWeights{r: -11059, g: -21709, b: fixedHalf, offset: chromaOffset}
	crWeights   = colourWeights{r: fixedHalf, g: -27439, b: -5329, offset: chromaOffset}
)

// jpegCompression gives the pixels that libjpeg would after saving and loading the image with 4:2:0 chroma.
// It leaves out the entropy coding, which loses nothing. Go's own codec handles chroma differently, and would be
// several levels off.
func jpegCompression(_ *work, m *picture.Image, severity int) *picture.Image {
	quality := jpegQualities[severity-1]
	luma := componentOf(m, lumaWeights)
	cb := componentOf(m, cbWeights).halved()
	cr := componentOf(m, crWeights).halved()
	luma.quantise(lumaSteps, quality)
	cb.quantise(chromaSteps, quality)
	cr.quantise(chromaSteps, quality)
	return picture.From(&image.YCbCr{
		Y: luma.levels, Cb: cb.levels, Cr: cr.levels,
		YStride: luma.width, CStride: cb.width,
		SubsampleRatio: image.YCbCrSubsampleRatio420,
		Rect:           image.Rect(0, 0, m.W, m.H),
	})
}

// component is Y, Cb or Cr.
type component struct {
	width, height int
	levels        []uint8
}

func newComponent(width, height int) component {
	return component{width: width, height: height, levels: make([]uint8, width*height)}
}

func componentOf(m *picture.Image, weights colourWeights) component {
	c := newComponent(m.W, m.H)
	weighColours(c.levels, m.Pix, weights)
	return c
}

// row returns row y, or the last row if y lies below it.
func (c component) row(y int) []uint8 { return c.levels[clamp(y, c.height)*c.width:][:c.width] }

// halved averages cells of 2×2 samples, after repeating the last column to fill whole blocks.
// Like libjpeg, it rounds a half down in even columns and up in odd ones.
func (c component) halved() component {
	blocks := (c.width + 15) / 16
	small := newComponent(8*blocks, (c.height+1)/2)
	for y := range small.height {
		upper, lower, to := c.row(2*y), c.row(2*y+1), small.row(y)
		x := 0
		for ; 2*x+8 <= c.width; x += 4 {
			means := fourCellMeans(binary.LittleEndian.Uint64(upper[2*x:]), binary.LittleEndian.Uint64(lower[2*x:]))
			binary.LittleEndian.PutUint32(to[x:], means)
		}
		for ; x < len(to); x++ {
			left, right := min(2*x, c.width-1), min(2*x+1, c.width-1)
			sum := int(upper[left]) + int(upper[right]) + int(lower[left]) + int(lower[right])
			to[x] = uint8((sum + 1 + x%2) / 4)
		}
	}
	return small
}

// fourCellMeans averages four cells at once, given eight bytes of each of two rows. Each sum has 16 bits of a word.
func fourCellMeans(upper, lower uint64) uint32 {
	const (
		lowBytes = 0x00ff_00ff_00ff_00ff
		rounding = 0x0002_0001_0002_0001
	)
	sums := upper&lowBytes + (upper>>8)&lowBytes + lower&lowBytes + (lower>>8)&lowBytes
	means := ((sums + rounding) >> 2) & lowBytes
	pairs := means | means>>8
	return uint32(pairs&0xffff | (pairs>>16)&0xffff0000)
}

// quantise sends each block through the DCT, the quantiser, and back. The quality must be below 50.
func (c component) quantise(table [64]int32, quality int32) {
	percent := 5000 / quality // libjpeg's scaling of the table
	var transposedSteps block
	for i, step := range table {
		row, column := i/8, i%8
		transposedSteps[8*column+row] = float32(min(max((step*percent+50)/100, 1), 255))
	}
	var padded [64]uint8
	for top := 0; top < c.height; top += 8 {
		for left := 0; left < c.width; left += 8 {
			if top+8 <= c.height && left+8 <= c.width {
				quantiseBlock(c.levels[top*c.width+left:], c.width, &transposedSteps)
				continue
			}
			// A block that crosses the edge repeats the last row and column.
			for i := range padded {
				padded[i] = c.row(top + i/8)[min(left+i%8, c.width-1)]
			}
			quantiseBlock(padded[:], 8, &transposedSteps)
			for y := range min(8, c.height-top) {
				copy(c.row(top + y)[left:], padded[8*y:][:8])
			}
		}
	}
}

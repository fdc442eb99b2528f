package picture

// JPEG and lossy WebP store fewer samples of chroma (Cb and Cr) than of luma (Y). Go repeats each one, whereas
// libjpeg and libwebp, and so Pillow, interpolate: along each halved axis, the nearer sample weighs 3 and the farther
// one 1. Repeating moves an FID by 0.2%, so this file interpolates as they do, down to their rounding.

import "image"

// hasInterpolatedChroma reports whether libjpeg would interpolate the chroma of source.
func hasInterpolatedChroma(source *image.YCbCr) bool {
	switch source.SubsampleRatio {
	case image.YCbCrSubsampleRatio420, image.YCbCrSubsampleRatio422, image.YCbCrSubsampleRatio440:
		return source.Rect.Min == image.Point{} && !source.Rect.Empty()
	}
	return false
}

// rounding is what is added to 16 times an interpolated sample before the division, in even and in odd columns.
type rounding [2]int32

var (
	rounding420 = rounding{8, 7}
	rounding422 = rounding{4, 8}
)

// fromYCbCr gives the pixels that libjpeg would.
func fromYCbCr(source *image.YCbCr) *Image {
	m := New(source.Rect.Dx(), source.Rect.Dy())
	chroma := newChromaRows(source)
	for y := range m.H {
		chroma.load(y)
		luma := source.Y[y*source.YStride:][:m.W]
		switch source.SubsampleRatio {
		case image.YCbCrSubsampleRatio420:
			toRGB(m.Pix[3*y*m.W:], luma, chroma.blue, chroma.red, rounding420)
		case image.YCbCrSubsampleRatio422:
			toRGB(m.Pix[3*y*m.W:], luma, chroma.blue, chroma.red, rounding422)
		default: // 4:4:0 has a sample of chroma in every column
			half := int32(1 + y%2)
			for x, level := range luma {
				cb, cr := (chroma.blue[x+1]+half)>>2, (chroma.red[x+1]+half)>>2
				setJPEGColour(m.Pix[3*(y*m.W+x):], level, cb, cr)
			}
		}
	}
	return m
}

// fromVideoYCbCr gives the pixels that libwebp would. Lossy WebP is 4:2:0 with the limited range of BT.601 video,
// in which luma runs from 16 for black to 235 for white.
func fromVideoYCbCr(source *image.YCbCr) *Image {
	m := New(source.Rect.Dx(), source.Rect.Dy())
	chroma := newChromaRows(source)
	for y := range m.H {
		chroma.load(y)
		videoToRGB(m.Pix[3*y*m.W:], source.Y[y*source.YStride:][:m.W], chroma.blue, chroma.red)
	}
	return m
}

// chromaRows holds Cb and Cr for one row of pixels, interpolated vertically and so multiplied by 4.
// The first and last samples are repeated at the ends, so that every sample has two neighbours.
type chromaRows struct {
	source    *image.YCbCr
	blue, red []int32
}

func newChromaRows(source *image.YCbCr) chromaRows {
	samples := (source.Rect.Dx() + 1) / 2
	if source.SubsampleRatio == image.YCbCrSubsampleRatio440 {
		samples = source.Rect.Dx()
	}
	return chromaRows{source: source, blue: make([]int32, samples+2), red: make([]int32, samples+2)}
}

// load fills the rows for row y of the image.
func (c chromaRows) load(y int) {
	near, far := y, y
	if c.source.SubsampleRatio != image.YCbCrSubsampleRatio422 {
		lastRow := (c.source.Rect.Dy() - 1) / 2
		near = y / 2
		far = min(max(near-1+2*(y%2), 0), lastRow)
	}
	fill := func(row []int32, plane []uint8) {
		last := len(row) - 1
		blend(row[1:last], plane[near*c.source.CStride:], plane[far*c.source.CStride:])
		row[0] = row[1]
		row[last] = row[last-1]
	}
	fill(c.blue, c.source.Cb)
	fill(c.red, c.source.Cr)
}

// blendScalar sets each sample to 3·near + far.
func blendScalar(to []int32, near, far []uint8) {
	for x := range to {
		to[x] = 3*int32(near[x]) + int32(far[x])
	}
}

// chromaAt interpolates a row of [chromaRows] horizontally, at the pixel in column x.
func chromaAt(row []int32, x int, half int32) int32 {
	near, far := x/2+1, x/2+2*(x&1)
	return (3*row[near] + row[far] + half) >> 4
}

// The weights of Cb and Cr in each colour, in libjpeg's fixed point of 16 bits.
const (
	crInRed   = 91881
	cbInGreen = -22554
	crInGreen = -46802
	cbInBlue  = 116130

	neutralChroma = 128
)

// toRGBScalar converts a row of a JPEG, given its luma and the rows of [chromaRows].
func toRGBScalar(pixels, luma []uint8, blue, red []int32, half rounding) {
	for x, level := range luma {
		setJPEGColour(pixels[3*x:], level, chromaAt(blue, x, half[x&1]), chromaAt(red, x, half[x&1]))
	}
}

func setJPEGColour(pixel []uint8, luma uint8, cb, cr int32) {
	grey := int32(luma)<<16 + 1<<15
	cb -= neutralChroma
	cr -= neutralChroma
	pixel[0] = clipLevel((grey + crInRed*cr) >> 16)
	pixel[1] = clipLevel((grey + cbInGreen*cb + crInGreen*cr) >> 16)
	pixel[2] = clipLevel((grey + cbInBlue*cb) >> 16)
}

// libwebp's weights, in a fixed point of 14 bits. It drops 8 bits from each product, and the last 6 from the sum.
// The offsets remove the 16 of black and the 128 of neutral chroma.
const (
	videoLuma      = 19077
	videoCrInRed   = 26149
	videoCbInGreen = 6419
	videoCrInGreen = 13320
	videoCbInBlue  = 33050

	videoRedOffset   = -14234
	videoGreenOffset = 8708
	videoBlueOffset  = -17685

	videoRounding = 8
)

// videoToRGBScalar converts a row of a lossy WebP, given its luma and the rows of [chromaRows].
func videoToRGBScalar(pixels, luma []uint8, blue, red []int32) {
	for x, level := range luma {
		cb, cr := chromaAt(blue, x, videoRounding), chromaAt(red, x, videoRounding)
		grey := (int32(level) * videoLuma) >> 8
		pixel := pixels[3*x:][:3]
		pixel[0] = clipLevel((grey + (cr*videoCrInRed)>>8 + videoRedOffset) >> 6)
		pixel[1] = clipLevel((grey - (cb*videoCbInGreen)>>8 - (cr*videoCrInGreen)>>8 + videoGreenOffset) >> 6)
		pixel[2] = clipLevel((grey + (cb*videoCbInBlue)>>8 + videoBlueOffset) >> 6)
	}
}

func clipLevel(level int32) uint8 { return uint8(min(max(level, 0), 255)) }

package picture

import (
	"image"
	"image/color"
	"image/draw"
)

// From converts any standard image. Of a 16-bit sample it keeps the high byte.
func From(source image.Image) *Image {
	bounds := source.Bounds()
	switch source := source.(type) {
	case *image.Gray:
		return greyLayout.copy(source.Pix, source.Stride, bounds)
	case *image.Gray16:
		return grey16Layout.copy(source.Pix, source.Stride, bounds)
	case *image.NRGBA:
		return rgbaLayout.withAlpha(!source.Opaque()).copy(source.Pix, source.Stride, bounds)
	case *image.NRGBA64:
		return rgba64Layout.withAlpha(!source.Opaque()).copy(source.Pix, source.Stride, bounds)
	case *image.RGBA:
		if source.Opaque() {
			return rgbaLayout.copy(source.Pix, source.Stride, bounds)
		}
		return fromPixels(bounds, func(x, y int) color.NRGBA { return divideByAlpha(source.RGBAAt(x, y)) })
	case *image.RGBA64:
		if source.Opaque() {
			return rgba64Layout.copy(source.Pix, source.Stride, bounds)
		}
		return fromPixels(bounds, func(x, y int) color.NRGBA { return divideByAlpha64(source.RGBA64At(x, y)) })
	case *image.Paletted:
		var palette [256]color.NRGBA
		for i := range min(len(source.Palette), len(palette)) {
			palette[i] = toNRGBA(source.Palette[i])
		}
		return fromPixels(bounds, func(x, y int) color.NRGBA { return palette[source.Pix[source.PixOffset(x, y)]] })
	case *image.YCbCr:
		if hasInterpolatedChroma(source) {
			return fromYCbCr(source)
		}
		return fromOpaque(source)
	case *image.CMYK:
		return fromOpaque(source)
	}
	return fromPixels(bounds, func(x, y int) color.NRGBA { return toNRGBA(source.At(x, y)) })
}

// layout says where the high bytes of R, G, B and alpha lie in the pixels of a standard image.
type layout struct {
	pixelBytes   int
	channelBytes int // from one channel to the next; 0 for grey
	hasAlpha     bool
}

var (
	greyLayout   = layout{pixelBytes: 1}
	grey16Layout = layout{pixelBytes: 2}
	rgbaLayout   = layout{pixelBytes: 4, channelBytes: 1}
	rgba64Layout = layout{pixelBytes: 8, channelBytes: 2}
)

func (l layout) withAlpha(hasAlpha bool) layout {
	l.hasAlpha = hasAlpha
	return l
}

// copy converts pixels whose rows are stride bytes apart.
func (l layout) copy(pix []uint8, stride int, bounds image.Rectangle) *Image {
	m := New(bounds.Dx(), bounds.Dy())
	for y := range m.H {
		from, to := pix[y*stride:], m.row(y)
		for x := range m.W {
			at := x * l.pixelBytes
			*(*[3]uint8)(to[3*x:]) = [3]uint8{from[at], from[at+l.channelBytes], from[at+2*l.channelBytes]}
		}
	}
	if !l.hasAlpha {
		return m
	}
	m.Alpha = make([]uint8, m.W*m.H)
	for y := range m.H {
		for x := range m.W {
			m.Alpha[y*m.W+x] = pix[y*stride+x*l.pixelBytes+3*l.channelBytes]
		}
	}
	m.dropOpaqueAlpha() // 16-bit alpha may be opaque in its high byte alone
	return m
}

func (m *Image) dropOpaqueAlpha() {
	for _, alpha := range m.Alpha {
		if alpha != 255 {
			return
		}
	}
	m.Alpha = nil
}

// fromOpaque converts an image for which the standard library has a fast path to RGBA.
func fromOpaque(source image.Image) *Image {
	rgba := image.NewRGBA(source.Bounds())
	draw.Draw(rgba, rgba.Rect, source, rgba.Rect.Min, draw.Src)
	return rgbaLayout.copy(rgba.Pix, rgba.Stride, rgba.Rect)
}

func fromPixels(bounds image.Rectangle, at func(x, y int) color.NRGBA) *Image {
	m := New(bounds.Dx(), bounds.Dy())
	m.Alpha = make([]uint8, m.W*m.H)
	for y := range m.H {
		for x := range m.W {
			c, i := at(bounds.Min.X+x, bounds.Min.Y+y), y*m.W+x
			*(*[3]uint8)(m.Pix[3*i:]) = [3]uint8{c.R, c.G, c.B}
			m.Alpha[i] = c.A
		}
	}
	m.dropOpaqueAlpha()
	return m
}

func toNRGBA(c color.Color) color.NRGBA { return color.NRGBAModel.Convert(c).(color.NRGBA) }

// divideByAlpha undoes premultiplication, and rounds down as Pillow does.
func divideByAlpha(c color.RGBA) color.NRGBA {
	if c.A == 0 {
		return color.NRGBA{}
	}
	divide := func(level uint8) uint8 { return uint8(int(level) * 255 / int(c.A)) }
	return color.NRGBA{R: divide(c.R), G: divide(c.G), B: divide(c.B), A: c.A}
}

// divideByAlpha64 undoes premultiplication. The high byte of alpha decides what is transparent or opaque.
func divideByAlpha64(c color.RGBA64) color.NRGBA {
	switch c.A >> 8 {
	case 0:
		return color.NRGBA{}
	case 255:
		c.A = maxSample
	}
	divide := func(sample uint16) uint8 { return uint8(uint32(sample) * maxSample / uint32(c.A) >> 8) }
	return color.NRGBA{R: divide(c.R), G: divide(c.G), B: divide(c.B), A: uint8(c.A >> 8)}
}

// NRGBA converts m to a standard image.
func (m *Image) NRGBA() *image.NRGBA {
	rgba := image.NewNRGBA(image.Rect(0, 0, m.W, m.H))
	for i := range m.W * m.H {
		pixel := rgba.Pix[4*i : 4*i+4]
		*(*[3]uint8)(pixel) = [3]uint8(m.Pix[3*i:])
		pixel[3] = 255
	}
	for i, alpha := range m.Alpha {
		rgba.Pix[4*i+3] = alpha
	}
	return rgba
}

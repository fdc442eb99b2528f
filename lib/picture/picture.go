// Package picture holds 8-bit images, and reads and writes their files.
package picture

import (
	"bytes"
	"image"
	"math"

	"github.com/disintegration/imaging"
)

// Image is W×H pixels of R, G, B, row by row from the top. Grey files become
// three equal channels.
type Image struct {
	W, H  int
	Pix   []uint8
	Alpha []uint8 // one value a pixel, not premultiplied; nil if opaque
}

// New returns a black image.
func New(w, h int) *Image {
	return &Image{W: w, H: h, Pix: make([]uint8, 3*w*h)}
}

// White returns a white image.
func White(w, h int) *Image {
	return &Image{W: w, H: h, Pix: bytes.Repeat([]byte{255}, 3*w*h)}
}

// From converts any standard image.
func From(source image.Image) *Image {
	if c, is := source.(*image.YCbCr); is && c.Rect.Min == (image.Point{}) &&
		(c.SubsampleRatio == image.YCbCrSubsampleRatio420 || c.SubsampleRatio == image.YCbCrSubsampleRatio422) {
		return fromYCbCr(c)
	}
	rgba := imaging.Clone(source)
	m := New(rgba.Rect.Dx(), rgba.Rect.Dy())
	for i := range m.W * m.H {
		m.Pix[3*i], m.Pix[3*i+1], m.Pix[3*i+2] = rgba.Pix[4*i], rgba.Pix[4*i+1], rgba.Pix[4*i+2]
	}
	if !rgba.Opaque() {
		m.Alpha = make([]uint8, m.W*m.H)
		for i := range m.Alpha {
			m.Alpha[i] = rgba.Pix[4*i+3]
		}
	}
	return m
}

// NRGBA converts m to a standard image.
func (m *Image) NRGBA() *image.NRGBA {
	rgba := image.NewNRGBA(image.Rect(0, 0, m.W, m.H))
	for i := range m.W * m.H {
		p := rgba.Pix[4*i : 4*i+4]
		p[0], p[1], p[2], p[3] = m.Pix[3*i], m.Pix[3*i+1], m.Pix[3*i+2], 255
	}
	for i, a := range m.Alpha {
		rgba.Pix[4*i+3] = a
	}
	return rgba
}

// Fit returns m as a network takes it: laid over white and resized to w×h.
// An image that is so already is returned as it is.
func (m *Image) Fit(w, h int) *Image {
	if m.Alpha != nil {
		flat := New(m.W, m.H)
		for i, p := range m.Pix {
			a := int(m.Alpha[i/3])
			flat.Pix[i] = uint8((int(p)*a + 255*(255-a) + 127) / 255)
		}
		m = flat
	}
	if m.W != w || m.H != h {
		m = From(imaging.Resize(m.NRGBA(), w, h, imaging.Linear))
	}
	return m
}

// Crop returns the part of m in box.
func (m *Image) Crop(box image.Rectangle) *Image { return From(m.NRGBA().SubImage(box)) }

// Strip lays opaque images of one height side by side.
func Strip(images []*Image) *Image {
	strip := &Image{H: images[0].H}
	for y := range strip.H {
		for _, m := range images {
			strip.Pix = append(strip.Pix, m.Pix[3*y*m.W:][:3*m.W]...)
		}
	}
	strip.W = len(strip.Pix) / (3 * strip.H)
	return strip
}

// MeanDifference is the mean absolute difference between two images of one
// size, in levels of 0 to 255.
func MeanDifference(a, b *Image) float64 {
	sum := 0
	for i, p := range a.Pix {
		d := int(p) - int(b.Pix[i])
		sum += max(d, -d)
	}
	return float64(sum) / float64(len(a.Pix))
}

// Distance is the Euclidean distance between two images of one size, with values from 0 to 1.
func Distance(a, b *Image) float64 {
	sum := 0
	for i, p := range a.Pix {
		d := int(p) - int(b.Pix[i])
		sum += d * d
	}
	return math.Sqrt(float64(sum)) / 255
}

// Mean returns the pixel-wise mean of one or more images of one size.
func Mean(images []*Image) *Image {
	mean := New(images[0].W, images[0].H)
	sums := make([]int, len(mean.Pix))
	for _, m := range images {
		for i, p := range m.Pix {
			sums[i] += int(p)
		}
	}
	for i, sum := range sums {
		mean.Pix[i] = uint8((sum + len(images)/2) / len(images))
	}
	return mean
}

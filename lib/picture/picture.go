// Package picture holds 8-bit RGB images, and reads and writes their files.
//
// [Read] aims to give the pixels that Python's Pillow gives after ImageOps.exif_transpose, so that a distance
// measured here can be compared with a published one. A file that it cannot decode is refused with the reason.
//
// Read picture.go first, for the type [Image]. Then read.go shows how a file is opened, and formats.go lists the
// decoders, each of which has a file of its own.
package picture

import (
	"bytes"
	"image"
)

// Image is W×H pixels of R, G, B, row by row from the top. Grey files become
// three equal channels.
type Image struct {
	W, H  int
	Pix   []uint8
	Alpha []uint8 // one value a pixel, not premultiplied; nil if opaque
	// Name is that of the data set's item or the file that the image came from, and may be empty. Corruptions
	// keep it. A model's random draws follow from it, so an image and its corrupted copies share them.
	Name string
}

// New returns a black image.
func New(w, h int) *Image {
	return &Image{W: w, H: h, Pix: make([]uint8, 3*w*h)}
}

// White returns a white image.
func White(w, h int) *Image {
	return &Image{W: w, H: h, Pix: bytes.Repeat([]byte{255}, 3*w*h)}
}

// row returns the 3·W samples of row y.
func (m *Image) row(y int) []uint8 { return m.Pix[3*y*m.W:][:3*m.W] }

// Fit returns m as a network takes it: laid over white, and resized to w×h with an antialiased bilinear filter.
// An opaque image of that size is returned as it is, not copied.
func (m *Image) Fit(w, h int) *Image {
	if m.Alpha != nil {
		m = m.overWhite()
	}
	return m.resize(w, h)
}

func (m *Image) overWhite() *Image {
	opaque := New(m.W, m.H)
	for i, level := range m.Pix {
		alpha := int(m.Alpha[i/3])
		opaque.Pix[i] = uint8((int(level)*alpha + 255*(255-alpha) + 127) / 255)
	}
	return opaque
}

// Crop returns the part of m in box.
func (m *Image) Crop(box image.Rectangle) *Image { return From(m.NRGBA().SubImage(box)) }

// Strip lays opaque images of one height side by side.
func Strip(images []*Image) *Image {
	strip := &Image{H: images[0].H}
	for _, m := range images {
		strip.W += m.W
	}
	for y := range strip.H {
		for _, m := range images {
			strip.Pix = append(strip.Pix, m.row(y)...)
		}
	}
	return strip
}

package corrupt

import (
	"slices"

	"cfrlab/lib/picture"
)

// plane is an image of floats, row by row. One made from a [picture.Image] holds its levels, from 0 to 255.
type plane struct {
	width, height, channels int
	values                  []float32
}

// plane returns a plane that is not cleared.
func (w *work) plane(width, height, channels int) plane {
	return plane{width: width, height: height, channels: channels, values: w.floats(width * height * channels)}
}

func (w *work) planeOf(m *picture.Image) plane {
	p := w.plane(m.W, m.H, 3)
	toFloats(p.values, m.Pix)
	return p
}

// normalPlane returns one channel of independent normal draws.
func (w *work) normalPlane(width, height int, mean, sigma float32) plane {
	return plane{width: width, height: height, channels: 1, values: w.normals(width*height, mean, sigma)}
}

func (p plane) row(y int) []float32 {
	length := p.width * p.channels
	return p.values[y*length:][:length]
}

// image truncates a plane of three channels to 8 bits.
func (p plane) image() *picture.Image {
	m := picture.New(p.width, p.height)
	toLevels(m.Pix, p.values, truncationGuard)
	return m
}

func imageRow(m *picture.Image, y int) []uint8 { return m.Pix[3*y*m.W:][:3*m.W] }

// pixel returns the R, G and B of pixel i.
func pixel(samples []uint8, i int) *[3]uint8 { return (*[3]uint8)(samples[3*i : 3*i+3]) }

// clone copies an image without its alpha.
func clone(m *picture.Image) *picture.Image {
	return &picture.Image{W: m.W, H: m.H, Pix: slices.Clone(m.Pix)}
}

// truncationGuard is added before rounding down. Without it, an error in the last bit of a float32 could make a
// flat area a whole level darker.
const truncationGuard = 1.0 / 1024

// truncate clips a level to 0..255 and rounds it down, as imagecorruptions does.
func truncate(level float32) uint8 { return clip(int32(level + truncationGuard)) }

// round clips a level to 0..255 and rounds it to the nearest.
func round(level float32) uint8 { return clip(int32(level + 0.5)) }

func clip(level int32) uint8 { return uint8(min(max(level, 0), 255)) }

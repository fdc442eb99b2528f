package corrupt

import (
	"math/bits"
	"slices"

	"cfrlab/lib/picture"
)

func snow(w *work, m *picture.Image, level int) *picture.Image {
	c := [...]struct {
		mean, cut, keep float32
		zoom, sigma     float64
		radius          int
	}{
		{0.1, 0.5, 0.8, 3, 4, 10}, {0.2, 0.5, 0.7, 2, 4, 12}, {0.55, 0.9, 0.7, 4, 8, 12},
		{0.55, 0.85, 0.65, 4.5, 8, 12}, {0.55, 0.85, 0.55, 2.5, 12, 12},
	}[level]
	rows, columns := zoomAxis(m.H, c.zoom), zoomAxis(m.W, c.zoom)
	flakes := w.plane(len(columns), len(rows), 1)
	clear(flakes.v)
	w.addZoomed(flakes, plane{m.W, m.H, 1, w.normals(m.W*m.H, c.mean, 0.3)}, rows, columns)
	for i, v := range flakes.v {
		if flakes.v[i] = 255 * min(v, 1); v < c.cut {
			flakes.v[i] = 0
		}
	}
	flakes = w.streak(flakes, c.radius, c.sigma, w.uniform(-135, -45))

	out := picture.New(m.W, m.H)
	for y := range m.H {
		near, far := flakes.row(y), flakes.row(m.H-1-y)
		for x := range m.W {
			from, to := m.Pix[3*(y*m.W+x):][:3], out.Pix[3*(y*m.W+x):][:3]
			glare := 1.5*(0.299*float32(from[0])+0.587*float32(from[1])+0.114*float32(from[2])) + 127.5
			fallen := float32(nearest(near[x])) + float32(nearest(far[m.W-1-x]))
			for k, p := range from {
				v := float32(p)
				to[k] = truncate(c.keep*v + (1-c.keep)*max(v, glare) + fallen)
			}
		}
	}
	return out
}

func fog(w *work, m *picture.Image, level int) *picture.Image {
	amount, decay := [...]float32{1.5, 2, 2.5, 2.5, 3}[level], [...]float32{2, 2, 1.7, 1.5, 1.4}[level]
	cloud := w.plasma(m.W, m.H, decay)
	low, high := cloud.v[0], cloud.v[0]
	for _, v := range cloud.v {
		if v < low {
			low = v
		} else if v > high {
			high = v
		}
	}
	thickness := 255 * amount / max(high-low, 1e-20)
	brightest := float32(slices.Max(m.Pix)) / 255
	scale := brightest / (brightest + amount)
	out := picture.New(m.W, m.H)
	for y := range m.H {
		for x, v := range cloud.row(y)[:m.W] {
			from, to, veil := m.Pix[3*(y*m.W+x):][:3], out.Pix[3*(y*m.W+x):][:3], (v-low)*thickness
			for k, p := range from {
				to[k] = truncate((float32(p) + veil) * scale)
			}
		}
	}
	return out
}

// plasma is a diamond-square map on a torus that covers the image. It is
// square, as the peer's is, unless that would dwarf a long thin image.
func (w *work) plasma(width, height int, decay float32) plane {
	power := func(n int) int { return 1 << bits.Len(uint(n-1)) }
	side := power(max(width, height))
	p := w.plane(min(side, max(power(width), 4096)), min(side, max(power(height), 4096)), 1)
	clear(p.v)
	at := func(y, x int) *float32 { return &p.v[(y&(p.h-1))*p.w+x&(p.w-1)] }
	roughness := float32(1)
	for step := side; step >= 2; step /= 2 {
		e := step / 2
		// Each point becomes the mean of its neighbours at ±(dy, dx) and ±(dx, −dy).
		fill := func(top, left, dy, dx int) {
			for y := top; y < top+p.h; y += step {
				for x := left; x < left+p.w; x += step {
					sum := *at(y+dy, x+dx) + *at(y-dy, x-dx) + *at(y+dx, x-dy) + *at(y-dx, x+dy)
					*at(y, x) = sum/4 + roughness*float32(int32(w.source.Uint64()))/(1<<31)
				}
			}
		}
		fill(e, e, e, e)
		fill(0, e, 0, e)
		fill(e, 0, 0, e)
		roughness /= decay * decay
	}
	return p
}

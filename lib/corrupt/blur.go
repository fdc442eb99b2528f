package corrupt

import (
	"sync"

	"cfrlab/lib/picture"
)

func gaussianBlur(w *work, m *picture.Image, level int) *picture.Image {
	return w.blur(w.levels(m), [...]float64{1, 2, 3, 4, 6}[level]).image()
}

func defocusBlur(w *work, m *picture.Image, level int) *picture.Image {
	return w.filter(w.levels(m), discs()[level], mirror).image()
}

var discs = sync.OnceValue(func() [Severities][]tap {
	return [...][]tap{disc(3, 0.1), disc(4, 0.5), disc(6, 0.5), disc(8, 0.5), disc(10, 0.5)}
})

// disc is a smoothed disc. Mirroring at the edge of its grid makes the two
// largest sum to about 1.01, and the peer leaves them so.
func disc(radius int, sigma float64) []tap {
	half, reach := max(8, radius), 1
	if radius > 8 {
		reach = 2
	}
	side := 2*half + 1
	inside := func(y, x int) bool {
		y, x = mirror(y, side)-half, mirror(x, side)-half
		return x*x+y*y <= radius*radius
	}
	area := 0.0
	for i := range side * side {
		if inside(i/side, i%side) {
			area++
		}
	}
	smooth := bell(-reach, reach, sigma)
	var taps []tap
	for i := range side * side {
		y, x, weight := i/side, i%side, 0.0
		for j, down := range smooth {
			for k, across := range smooth {
				if inside(y+j-reach, x+k-reach) {
					weight += down * across / area
				}
			}
		}
		if weight > 1e-12 {
			taps = append(taps, tap{y - half, x - half, float32(weight)})
		}
	}
	return taps
}

func glassBlur(w *work, m *picture.Image, level int) *picture.Image {
	c := [...]struct {
		sigma         float64
		reach, passes int
	}{{0.7, 1, 2}, {0.9, 2, 1}, {1, 2, 3}, {1.1, 3, 2}, {1.5, 4, 2}}[level]
	out := w.blur(w.levels(m), c.sigma).image()
	span := uint64(2 * c.reach)
	for range c.passes {
		for y := m.H - c.reach; y > c.reach; y-- {
			for x := m.W - c.reach; x > c.reach; x-- {
				bits := w.source.Uint64()
				dx, dy := int(bits>>32*span>>32)-c.reach, int(bits<<32>>32*span>>32)-c.reach
				// The peer means to swap the two pixels, but copies.
				*(*[3]uint8)(out.Pix[3*(y*m.W+x):]) = [3]uint8(out.Pix[3*((y+dy)*m.W+x+dx):])
			}
		}
	}
	return w.blur(w.levels(out), c.sigma).image()
}

func motionBlur(w *work, m *picture.Image, level int) *picture.Image {
	radius, sigma := [...]int{10, 15, 15, 15, 20}[level], [...]float64{3, 5, 8, 12, 15}[level]
	return w.streak(w.levels(m), radius, sigma, w.uniform(-45, 45)).image()
}

func zoomBlur(w *work, m *picture.Image, level int) *picture.Image {
	count, step := [...]int{12, 16, 11, 13, 11}[level], [...]float64{0.01, 0.01, 0.02, 0.02, 0.03}[level]
	step = (1 + step) - 1 // as NumPy's arange has it; the crop's size can turn on the last bit
	p, sum := w.levels(m), w.plane(m.W, m.H, 3)
	mix(sum.v, p.v, []source{{0, 2}}) // the image itself, and its zoom by 1
	for k := 1; k < count; k++ {
		zoom := 1 + float64(float64(k)*step) // the conversion forbids a fused multiply-add
		w.addZoomed(sum, p, zoomAxis(m.H, zoom), zoomAxis(m.W, zoom))
	}
	mix(p.v, sum.v, []source{{0, 1 / float32(count+1)}})
	return p.image()
}

package corrupt

import (
	"math"
	"slices"

	"cfrlab/lib/picture"
)

func spatter(w *work, m *picture.Image, level int) *picture.Image {
	c := [...]struct {
		mean, deviation, cut float32
		sigma, strength      float64
	}{
		{0.65, 0.3, 0.69, 4, 0.6}, {0.65, 0.3, 0.68, 3, 0.6}, {0.65, 0.3, 0.68, 2, 0.5},
		{0.65, 0.3, 0.65, 1, 1.5}, {0.67, 0.4, 0.65, 1, 1.5},
	}[level]
	liquid := w.blur(plane{m.W, m.H, 1, w.normals(m.W*m.H, c.mean, c.deviation)}, c.sigma)
	for i, v := range liquid.v {
		if v < c.cut {
			liquid.v[i] = 0
		}
	}
	if level < 3 {
		return w.water(m, liquid, float32(c.strength))
	}
	return w.mud(m, liquid, c.strength)
}

func (w *work) mud(m *picture.Image, liquid plane, sigma float64) *picture.Image {
	for i, v := range liquid.v {
		if v > 0 {
			liquid.v[i] = 1
		}
	}
	out := clone(m)
	for i, cover := range w.blur(liquid, sigma).v {
		if cover >= 0.8 {
			for k, brown := range [...]float32{63, 42, 20} {
				out.Pix[3*i+k] = truncate(float32(m.Pix[3*i+k])*(1-cover) + cover*brown)
			}
		}
	}
	return out
}

// water shades each drop by an embossed map of the distance to its rim.
func (w *work) water(m *picture.Image, drops plane, strength float32) *picture.Image {
	for i, v := range drops.v {
		drops.v[i] = float32(uint8(int(255 * v)))
	}
	box := kernel(1./9, 1./9, 1./9, 1./9, 1./9, 1./9, 1./9, 1./9, 1./9)
	relief := w.filter(w.distances(w.canny(drops), m.W, m.H), box, mirror)
	equalise(relief.v)
	relief = w.filter(relief, kernel(-2, -1, 0, -1, 1, 1, 0, 1, 2), mirror)
	for i, v := range relief.v {
		relief.v[i] = float32(nearest(v))
	}
	relief = w.filter(relief, box, mirror)
	for i, v := range relief.v {
		relief.v[i] = float32(nearest(v)) * drops.v[i]
	}
	out := clone(m)
	// With no drop the peer divides 0 by 0, and returns black.
	if peak := slices.Max(relief.v); peak > 0 {
		for i, v := range relief.v {
			for k, turquoise := range [...]float32{175, 238, 238} {
				out.Pix[3*i+k] = truncate(float32(m.Pix[3*i+k]) + strength*v/peak*turquoise)
			}
		}
	}
	return out
}

// kernel returns the taps of a 3×3 matrix, given row by row.
func kernel(weights ...float32) []tap {
	taps := make([]tap, len(weights))
	for i, weight := range weights {
		taps[i] = tap{i/3 - 1, i%3 - 1, weight}
	}
	return taps
}

// canny returns the edge pixels of p, as OpenCV finds them with thresholds of 50 and 150.
func (w *work) canny(p plane) (edges []int) {
	gx := w.filter(p, kernel(-1, 0, 1, -2, 0, 2, -1, 0, 1), clamp).v
	gy := w.filter(p, kernel(-1, -2, -1, 0, 0, 0, 1, 2, 1), clamp).v
	abs := func(v float32) float32 { return max(v, -v) }
	inside := func(y, x int) bool { return uint(y) < uint(p.h) && uint(x) < uint(p.w) }
	strength := func(y, x int) float32 {
		if !inside(y, x) {
			return 0
		}
		return abs(gx[y*p.w+x]) + abs(gy[y*p.w+x])
	}
	weak := make([]bool, len(p.v))
	for i := range weak {
		across, down := abs(gx[i]), abs(gy[i])
		own := across + down
		if own <= 50 {
			continue
		}
		dy, dx, tie := 1, 1, float32(0) // strengths are whole numbers, so 0.5 lets a tie pass
		switch {
		case down < (math.Sqrt2-1)*across:
			dy, tie = 0, 0.5
		case down > (math.Sqrt2+1)*across:
			dx, tie = 0, 0.5
		case gx[i]*gy[i] < 0:
			dx = -1
		}
		if y, x := i/p.w, i%p.w; own > strength(y-dy, x-dx) && own+tie > strength(y+dy, x+dx) {
			if weak[i] = own <= 150; !weak[i] {
				edges = append(edges, i)
			}
		}
	}
	for k := 0; k < len(edges); k++ {
		for n := range 9 {
			if y, x := edges[k]/p.w+n/3-1, edges[k]%p.w+n%3-1; inside(y, x) && weak[y*p.w+x] {
				weak[y*p.w+x], edges = false, append(edges, y*p.w+x)
			}
		}
	}
	return edges
}

// distances is the chamfer distance to the nearest of the given pixels, up to 20.
func (w *work) distances(pixels []int, width, height int) plane {
	const knight = 2.1969
	steps := []tap{{0, 1, 1}, {1, 0, 1}, {1, 1, 1.4}, {1, -1, 1.4}, {1, 2, knight}, {1, -2, knight}, {2, 1, knight}, {2, -1, knight}}
	p := w.plane(width, height, 1)
	for i := range p.v {
		p.v[i] = 20
	}
	for _, i := range pixels {
		p.v[i] = 0
	}
	for range 2 { // forwards, then the same on the plane turned round
		for y := range height {
			for x := range width {
				own := &p.v[y*width+x]
				for _, s := range steps {
					if y >= s.dy && uint(x-s.dx) < uint(width) {
						if d := p.v[(y-s.dy)*width+x-s.dx] + s.weight; d < *own {
							*own = d
						}
					}
				}
			}
		}
		slices.Reverse(p.v)
	}
	return p
}

// equalise truncates values to levels, and spreads their histogram over 0..255.
func equalise(values []float32) {
	var upTo [256]int
	for i, v := range values {
		values[i] = float32(truncate(v))
		upTo[truncate(v)]++
	}
	lowest := upTo[truncate(slices.Min(values))]
	if lowest == len(values) {
		return
	}
	for i := range 255 {
		upTo[i+1] += upTo[i]
	}
	for i, v := range values {
		values[i] = float32(nearest(255 * float32(upTo[int(v)]-lowest) / float32(len(values)-lowest)))
	}
}

package corrupt

import (
	"math"

	"cfrlab/lib/picture"
)

// plane is h rows of w pixels of c floats. An image's are in levels, 0 to 255.
type plane struct {
	w, h, c int
	v       []float32
}

func (w *work) plane(width, height, channels int) plane {
	return plane{width, height, channels, w.floats(width * height * channels)}
}

func (w *work) levels(m *picture.Image) plane {
	p := w.plane(m.W, m.H, 3)
	widen(p.v, m.Pix)
	return p
}

func (p plane) row(y int) []float32 { return p.v[y*p.w*p.c:][:p.w*p.c] }

func (p plane) image() *picture.Image {
	m := picture.New(p.w, p.h)
	narrow(m.Pix, p.v, nudge)
	return m
}

// border maps any index into 0..n-1.
type border func(i, n int) int

// clamp is aa|abcd|dd.
func clamp(i, n int) int { return min(max(i, 0), n-1) }

// symmetric is ba|abcd|dc.
func symmetric(i, n int) int {
	if uint(i) < uint(n) {
		return i
	}
	i = max(i, -1-i) % (2 * n)
	return min(i, 2*n-1-i)
}

// mirror is cb|abcd|cb.
func mirror(i, n int) int {
	if uint(i) < uint(n) {
		return i
	}
	i = max(i, -i) % max(1, 2*n-2)
	return min(i, 2*n-2-i)
}

// tap is one weight of a filter, at an offset in pixels.
type tap struct {
	dy, dx int
	weight float32
}

// source is a tap at its offset in a flat array.
type source struct {
	offset int
	weight float32
}

// filter returns the sum over the taps of weight·p(y+dy, x+dx).
func (w *work) filter(p plane, taps []tap, edge border) plane {
	var up, down, left, right int
	for _, t := range taps {
		up, down, left, right = max(up, -t.dy), max(down, t.dy), max(left, -t.dx), max(right, t.dx)
	}
	out := w.plane(p.w, p.h, p.c)
	defer func(used int) { w.used = used }(w.used)

	// A band of padded rows at a time keeps a large image's copy small, and in the cache.
	band := min(p.h, max(128, 4*(up+down)))
	padded := w.plane(left+p.w+right, up+band+down, p.c)
	sources := make([]source, len(taps))
	for k, t := range taps {
		sources[k] = source{((up+t.dy)*padded.w + left + t.dx) * p.c, t.weight}
	}
	for top := 0; top < p.h; top += band {
		rows := min(band, p.h-top)
		for y := range up + rows + down {
			from, to := p.row(edge(top+y-up, p.h)), padded.row(y)
			copy(to[left*p.c:], from)
			for k := range left + right {
				x := k
				if k >= left {
					x += p.w
				}
				for c, at := 0, edge(x-left, p.w)*p.c; c < p.c; c++ {
					to[x*p.c+c] = from[at+c]
				}
			}
		}
		for y := range rows {
			mix(out.row(top+y), padded.v[y*padded.w*p.c:], sources)
		}
	}
	return out
}

// bell returns the weights exp(−k²/2σ²) for k from first to last, scaled to sum 1.
func bell(first, last int, sigma float64) []float64 {
	weights, sum := make([]float64, last-first+1), 0.0
	for i := range weights {
		k := float64(first + i)
		weights[i] = math.Exp(-k * k / (2 * sigma * sigma))
		sum += weights[i]
	}
	for i := range weights {
		weights[i] /= sum
	}
	return weights
}

// gaussian blurs down the columns and then along the rows, out to reach deviations.
func (w *work) gaussian(p plane, sigmaY, sigmaX, reach float64, edge border) plane {
	line := func(sigma float64, dy, dx int) []tap {
		radius := int(reach*sigma + 0.5)
		taps := make([]tap, 2*radius+1)
		for i, weight := range bell(-radius, radius, sigma) {
			taps[i] = tap{dy * (i - radius), dx * (i - radius), float32(weight)}
		}
		return taps
	}
	return w.filter(w.filter(p, line(sigmaY, 1, 0), edge), line(sigmaX, 0, 1), edge)
}

func (w *work) blur(p plane, sigma float64) plane { return w.gaussian(p, sigma, sigma, 4, clamp) }

// streak smears p to one side, at an angle in degrees.
func (w *work) streak(p plane, radius int, sigma, angle float64) plane {
	sin, cos := math.Sincos(angle * math.Pi / 180)
	var taps []tap
	for i, weight := range bell(0, 2*radius, sigma) {
		t := tap{int(math.Ceil(float64(i)*sin - 0.5)), int(math.Ceil(float64(i)*cos - 0.5)), float32(weight)}
		if max(t.dy, -t.dy) >= p.h || max(t.dx, -t.dx) >= p.w {
			break // and a small image darkens, as in the peer
		}
		taps = append(taps, t)
	}
	return w.filter(p, taps, clamp)
}

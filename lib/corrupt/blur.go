package corrupt

import (
	"sync"

	"cfrlab/lib/picture"
)

// gaussianBlurSigmas is in pixels.
var gaussianBlurSigmas = [Severities]float64{1, 2, 3, 4, 6}

func gaussianBlur(w *work, m *picture.Image, severity int) *picture.Image {
	return w.blur(w.planeOf(m), gaussianBlurSigmas[severity-1]).image()
}

var defocusSettings = [Severities]struct {
	radius int     // of the disc, in pixels
	sigma  float64 // of the Gaussian that softens its rim
}{
	{radius: 3, sigma: 0.1},
	{radius: 4, sigma: 0.5},
	{radius: 6, sigma: 0.5},
	{radius: 8, sigma: 0.5},
	{radius: 10, sigma: 0.5},
}

var defocusFilters = sync.OnceValue(func() (filters [Severities][]tap) {
	for i, setting := range defocusSettings {
		filters[i] = softDisc(setting.radius, setting.sigma)
	}
	return filters
})

// defocusBlur averages over a disc, as a lens that is out of focus does.
func defocusBlur(w *work, m *picture.Image, severity int) *picture.Image {
	return w.filter(w.planeOf(m), defocusFilters()[severity-1], mirror).image()
}

// softDisc draws a disc on a square grid and smooths it. The two largest discs touch the edge of their grid, and
// mirroring there makes their weights sum to about 1.01. imagecorruptions leaves them so.
func softDisc(radius int, sigma float64) []tap {
	const smallestGridRadius, negligible = 8, 1e-12
	gridRadius := max(smallestGridRadius, radius)
	side := 2*gridRadius + 1
	inDisc := func(y, x int) bool {
		dy, dx := mirror(y, side)-gridRadius, mirror(x, side)-gridRadius
		return dx*dx+dy*dy <= radius*radius
	}
	area := 0.0
	for i := range side * side {
		if inDisc(i/side, i%side) {
			area++
		}
	}
	smoothingRadius := 1
	if radius > smallestGridRadius {
		smoothingRadius = 2
	}
	smoothing := gaussianWeights(-smoothingRadius, smoothingRadius, sigma)
	var taps []tap
	for i := range side * side {
		y, x := i/side, i%side
		weight := 0.0
		for j, down := range smoothing {
			for k, across := range smoothing {
				if inDisc(y+j-smoothingRadius, x+k-smoothingRadius) {
					weight += down * across / area
				}
			}
		}
		if weight > negligible {
			taps = append(taps, tap{dy: y - gridRadius, dx: x - gridRadius, weight: float32(weight)})
		}
	}
	return taps
}

var glassSettings = [Severities]struct {
	sigma    float64
	maxShift int // in pixels
	passes   int
}{
	{sigma: 0.7, maxShift: 1, passes: 2},
	{sigma: 0.9, maxShift: 2, passes: 1},
	{sigma: 1, maxShift: 2, passes: 3},
	{sigma: 1.1, maxShift: 3, passes: 2},
	{sigma: 1.5, maxShift: 4, passes: 2},
}

// glassBlur blurs, replaces each pixel by a random one nearby, and blurs again.
// imagecorruptions means to swap the two pixels, but only copies one, and so do we.
func glassBlur(w *work, m *picture.Image, severity int) *picture.Image {
	setting := glassSettings[severity-1]
	maxShift := setting.maxShift
	// shift turns 32 random bits into a whole number from -maxShift to maxShift-1.
	shift := func(bits uint32) int { return int(uint64(bits)*uint64(2*maxShift)>>32) - maxShift }
	out := w.blur(w.planeOf(m), setting.sigma).image()
	for range setting.passes {
		for y := m.H - maxShift; y > maxShift; y-- {
			for x := m.W - maxShift; x > maxShift; x-- {
				bits := w.source.Uint64()
				fromX, fromY := x+shift(uint32(bits>>32)), y+shift(uint32(bits))
				*pixel(out.Pix, y*m.W+x) = *pixel(out.Pix, fromY*m.W+fromX)
			}
		}
	}
	return w.blur(w.planeOf(out), setting.sigma).image()
}

var motionSettings = [Severities]streak{
	{radius: 10, sigma: 3},
	{radius: 15, sigma: 5},
	{radius: 15, sigma: 8},
	{radius: 15, sigma: 12},
	{radius: 20, sigma: 15},
}

// motionBlur smears the image in a random direction within 45° of horizontal.
func motionBlur(w *work, m *picture.Image, severity int) *picture.Image {
	return w.smear(w.planeOf(m), motionSettings[severity-1], w.uniform(-45, 45)).image()
}

// zoomSettings gives the zoom factors 1, 1 + step, 1 + 2·step and so on.
var zoomSettings = [Severities]struct {
	factors int
	step    float64
}{
	{factors: 12, step: 0.01},
	{factors: 16, step: 0.01},
	{factors: 11, step: 0.02},
	{factors: 13, step: 0.02},
	{factors: 11, step: 0.03},
}

// zoomBlur is the mean of the image and its zooms about the centre.
func zoomBlur(w *work, m *picture.Image, severity int) *picture.Image {
	setting := zoomSettings[severity-1]
	// The size of a zoom's crop can depend on the last bit of its factor, so round the step as NumPy's arange does.
	step := (1 + setting.step) - 1
	p := w.planeOf(m)
	sum := w.plane(m.W, m.H, 3)
	weightedSum(sum.values, p.values, []term{{weight: 2}}) // the image itself, and its zoom by 1
	for k := 1; k < setting.factors; k++ {
		factor := 1 + float64(float64(k)*step) // the conversion forbids a fused multiply-add
		w.addZoomed(sum, p, newZoomAxis(m.H, factor), newZoomAxis(m.W, factor))
	}
	weightedSum(p.values, sum.values, []term{{weight: 1 / float32(setting.factors+1)}})
	return p.image()
}

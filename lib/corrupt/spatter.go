package corrupt

import (
	"slices"

	"cfrlab/lib/picture"
)

// spatterSettings describes the liquid, which lies wherever blurred normal noise passes a threshold.
// Each severity is either water or mud.
var spatterSettings = [Severities]struct {
	mean, noiseSigma float32
	blurSigma        float64
	threshold        float32
	waterOpacity     float32 // 0 for mud
}{
	{mean: 0.65, noiseSigma: 0.3, blurSigma: 4, threshold: 0.69, waterOpacity: 0.6},
	{mean: 0.65, noiseSigma: 0.3, blurSigma: 3, threshold: 0.68, waterOpacity: 0.6},
	{mean: 0.65, noiseSigma: 0.3, blurSigma: 2, threshold: 0.68, waterOpacity: 0.5},
	{mean: 0.65, noiseSigma: 0.3, blurSigma: 1, threshold: 0.65},
	{mean: 0.67, noiseSigma: 0.4, blurSigma: 1, threshold: 0.65},
}

var (
	mudColour   = [3]float32{63, 42, 20}
	waterColour = [3]float32{175, 238, 238}
)

// spatter covers the image with drops of water or mud.
func spatter(w *work, m *picture.Image, severity int) *picture.Image {
	setting := spatterSettings[severity-1]
	liquid := w.blur(w.normalPlane(m.W, m.H, setting.mean, setting.noiseSigma), setting.blurSigma)
	for i, value := range liquid.values {
		if value < setting.threshold {
			liquid.values[i] = 0
		}
	}
	if setting.waterOpacity > 0 {
		return w.addWater(m, liquid, setting.waterOpacity)
	}
	return w.addMud(m, liquid)
}

// addMud paints the liquid brown, wherever it still covers most of a pixel after a blur.
func (w *work) addMud(m *picture.Image, liquid plane) *picture.Image {
	const sigma, leastCover = 1.5, 0.8
	for i, value := range liquid.values {
		if value > 0 {
			liquid.values[i] = 1
		}
	}
	out := clone(m)
	for i, cover := range w.blur(liquid, sigma).values {
		if cover < leastCover {
			continue
		}
		for k, mud := range mudColour {
			out.Pix[3*i+k] = truncate(float32(m.Pix[3*i+k])*(1-cover) + cover*mud)
		}
	}
	return out
}

var (
	meanFilter = filter3x3([3][3]float32{
		{1. / 9, 1. / 9, 1. / 9},
		{1. / 9, 1. / 9, 1. / 9},
		{1. / 9, 1. / 9, 1. / 9},
	})
	embossFilter = filter3x3([3][3]float32{
		{-2, -1, 0},
		{-1, 1, 1},
		{0, 1, 2},
	})
)

func filter3x3(weights [3][3]float32) []tap {
	var taps []tap
	for y, row := range weights {
		for x, weight := range row {
			taps = append(taps, tap{dy: y - 1, dx: x - 1, weight: weight})
		}
	}
	return taps
}

// addWater shades each drop by an embossed map of the distance to its rim.
func (w *work) addWater(m *picture.Image, drops plane, opacity float32) *picture.Image {
	for i, value := range drops.values {
		drops.values[i] = float32(uint8(int(255 * value))) // not clipped, as in imagecorruptions
	}
	shade := w.chamferDistances(w.cannyEdges(drops), m.W, m.H)
	shade = w.filter(shade, meanFilter, mirror)
	equalise(shade.values)
	shade = w.filter(shade, embossFilter, mirror)
	for i, value := range shade.values {
		shade.values[i] = float32(round(value))
	}
	shade = w.filter(shade, meanFilter, mirror)
	for i, value := range shade.values {
		shade.values[i] = float32(round(value)) * drops.values[i]
	}

	out := clone(m)
	peak := slices.Max(shade.values)
	if peak == 0 {
		return out // no drop has formed; imagecorruptions divides 0 by 0 here, and returns black
	}
	for i, value := range shade.values {
		cover := opacity * value / peak
		for k, water := range waterColour {
			out.Pix[3*i+k] = truncate(float32(m.Pix[3*i+k]) + cover*water)
		}
	}
	return out
}

// equalise truncates values to levels, and spreads their histogram over 0..255, as OpenCV's equalizeHist does.
func equalise(values []float32) {
	var counts [256]int
	for i, value := range values {
		level := truncate(value)
		values[i] = float32(level)
		counts[level]++
	}
	atLowest := counts[truncate(slices.Min(values))]
	if atLowest == len(values) {
		return
	}
	var equalised [256]float32
	cumulative := 0
	for level, count := range counts {
		cumulative += count
		equalised[level] = float32(round(255 * float32(cumulative-atLowest) / float32(len(values)-atLowest)))
	}
	for i, value := range values {
		values[i] = equalised[int(value)]
	}
}

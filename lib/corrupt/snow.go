package corrupt

import "cfrlab/lib/picture"

var snowSettings = [Severities]struct {
	mean      float32 // of the noise that flakes are made from
	threshold float32 // noise below it is no flake
	zoom      float64 // enlarges the noise, and so the flakes
	fall      streak
	keep      float32 // the share of the image that is not whitened
}{
	{mean: 0.1, threshold: 0.5, zoom: 3, fall: streak{radius: 10, sigma: 4}, keep: 0.8},
	{mean: 0.2, threshold: 0.5, zoom: 2, fall: streak{radius: 12, sigma: 4}, keep: 0.7},
	{mean: 0.55, threshold: 0.9, zoom: 4, fall: streak{radius: 12, sigma: 8}, keep: 0.7},
	{mean: 0.55, threshold: 0.85, zoom: 4.5, fall: streak{radius: 12, sigma: 8}, keep: 0.65},
	{mean: 0.55, threshold: 0.85, zoom: 2.5, fall: streak{radius: 12, sigma: 12}, keep: 0.55},
}

const snowNoiseSigma = 0.3

// snow whitens the image, and adds a layer of falling flakes twice: as it is, and turned by 180°.
func snow(w *work, m *picture.Image, severity int) *picture.Image {
	setting := snowSettings[severity-1]
	rows, columns := newZoomAxis(m.H, setting.zoom), newZoomAxis(m.W, setting.zoom)
	flakes := w.plane(columns.length, rows.length, 1)
	clear(flakes.values)
	w.addZoomed(flakes, w.normalPlane(m.W, m.H, setting.mean, snowNoiseSigma), rows, columns)
	for i, value := range flakes.values {
		level := 255 * min(value, 1)
		if value < setting.threshold {
			level = 0
		}
		flakes.values[i] = level
	}
	flakes = w.smear(flakes, setting.fall, w.uniform(-135, -45))

	out := picture.New(m.W, m.H)
	for y := range m.H {
		layer, turnedLayer := flakes.row(y), flakes.row(m.H-1-y)
		for x := range m.W {
			from, to := pixel(m.Pix, y*m.W+x), pixel(out.Pix, y*m.W+x)
			luma := 0.299*float32(from[0]) + 0.587*float32(from[1]) + 0.114*float32(from[2])
			whitened := 1.5*luma + 127.5
			flake := float32(round(layer[x])) + float32(round(turnedLayer[m.W-1-x]))
			for k := range from {
				level := float32(from[k])
				to[k] = truncate(setting.keep*level + (1-setting.keep)*max(level, whitened) + flake)
			}
		}
	}
	return out
}

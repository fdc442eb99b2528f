package corrupt

import "math"

// border maps any index to one from 0 to n-1. It decides what a filter reads beyond the edge of an image.
type border func(i, n int) int

// clamp extends the row abcd as aa|abcd|dd.
func clamp(i, n int) int { return min(max(i, 0), n-1) }

// symmetric extends the row abcd as ba|abcd|dc.
func symmetric(i, n int) int {
	if uint(i) < uint(n) {
		return i
	}
	i = max(i, -1-i) % (2 * n)
	return min(i, 2*n-1-i)
}

// mirror extends the row abcd as cb|abcd|cb.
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

// margins is how far the taps of a filter reach in each direction.
type margins struct{ up, down, left, right int }

func marginsOf(taps []tap) margins {
	var m margins
	for _, t := range taps {
		m.up = max(m.up, -t.dy)
		m.down = max(m.down, t.dy)
		m.left = max(m.left, -t.dx)
		m.right = max(m.right, t.dx)
	}
	return m
}

// A filter works on one tile of the image at a time, which it copies with its margins. That keeps the copy small
// for an image of any shape.
const (
	minTileHeight = 128
	maxTileWidth  = 8192
)

// filter returns the sum over the taps of weight·p(y+dy, x+dx).
func (w *work) filter(p plane, taps []tap, edge border) plane {
	out := w.plane(p.width, p.height, p.channels)
	defer w.freeAfter(w.mark())

	reach := marginsOf(taps)
	tileHeight := min(p.height, max(minTileHeight, 4*(reach.up+reach.down)))
	tileWidth := min(p.width, maxTileWidth)
	padded := w.plane(reach.left+tileWidth+reach.right, reach.up+tileHeight+reach.down, p.channels)
	terms := make([]term, len(taps))
	for k, t := range taps {
		offset := (reach.up+t.dy)*padded.width + reach.left + t.dx
		terms[k] = term{offset: offset * p.channels, weight: t.weight}
	}
	for top := 0; top < p.height; top += tileHeight {
		rows := min(tileHeight, p.height-top)
		for start := 0; start < p.width; start += tileWidth {
			left := min(start, p.width-tileWidth) // the last tile overlaps the one before
			for y := range reach.up + rows + reach.down {
				from := p.row(edge(top+y-reach.up, p.height))
				copyExtended(padded.row(y), from, left-reach.left, p.channels, edge)
			}
			for y := range rows {
				to := out.row(top + y)[left*p.channels:][:tileWidth*p.channels]
				weightedSum(to, padded.values[y*padded.width*p.channels:], terms)
			}
		}
	}
	return out
}

// copyExtended fills `to` with the pixels of a row from column first on. They may start or end outside the row.
func copyExtended(to, row []float32, first, channels int, edge border) {
	width, count := len(row)/channels, len(to)/channels
	extend := func(start, end int) {
		for x := start; x < end; x++ {
			from := edge(first+x, width) * channels
			for c := range channels {
				to[x*channels+c] = row[from+c]
			}
		}
	}
	insideStart, insideEnd := max(0, -first), min(count, width-first)
	extend(0, insideStart)
	copy(to[insideStart*channels:], row[(first+insideStart)*channels:])
	extend(insideEnd, count)
}

// gaussianWeights returns exp(−k²/2σ²) for k from first to last, scaled to sum to 1.
func gaussianWeights(first, last int, sigma float64) []float64 {
	weights := make([]float64, last-first+1)
	sum := 0.0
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

// axis is a step of one pixel.
type axis struct{ dy, dx int }

var (
	vertical   = axis{dy: 1}
	horizontal = axis{dx: 1}
)

// gaussianTaps returns a Gaussian along one axis, which ends at truncation·sigma.
func gaussianTaps(along axis, sigma, truncation float64) []tap {
	radius := int(truncation*sigma + 0.5)
	taps := make([]tap, 2*radius+1)
	for i, weight := range gaussianWeights(-radius, radius, sigma) {
		taps[i] = tap{dy: along.dy * (i - radius), dx: along.dx * (i - radius), weight: float32(weight)}
	}
	return taps
}

// blur is scikit-image's Gaussian filter.
func (w *work) blur(p plane, sigma float64) plane {
	const truncation = 4
	p = w.filter(p, gaussianTaps(vertical, sigma, truncation), clamp)
	return w.filter(p, gaussianTaps(horizontal, sigma, truncation), clamp)
}

// boxBlur approximates a Gaussian along one axis, in place and with a symmetric border. It takes three running means
// over 2σ samples, which together have the variance σ². Its time does not depend on σ.
func (p plane) boxBlur(along axis, sigma float64) {
	const passes = 3
	radius := int(sigma)
	length, stride := p.width, p.channels
	if along == vertical {
		length, stride = p.height, p.width*p.channels
	}
	line := make([]float32, length)
	for k := range len(p.values) / length {
		values := p.values[k/stride*stride*length+k%stride:] // line k, of one channel
		for range passes {
			for i := range line {
				line[i] = values[i*stride]
			}
			sum := 0.0
			for i := -radius; i < radius; i++ {
				sum += float64(line[symmetric(i, length)])
			}
			for i := range line {
				sum += float64(line[symmetric(i+radius, length)])
				values[i*stride] = float32(sum / float64(2*radius+1))
				sum -= float64(line[symmetric(i-radius, length)])
			}
		}
	}
}

// streak is a line of 2·radius + 1 taps, whose weights fall from the first as one half of a Gaussian.
type streak struct {
	radius int
	sigma  float64
}

// smear filters p with a streak at an angle in degrees.
func (w *work) smear(p plane, s streak, angle float64) plane {
	sin, cos := math.Sincos(angle * math.Pi / 180)
	var taps []tap
	for i, weight := range gaussianWeights(0, 2*s.radius, s.sigma) {
		dy := int(math.Ceil(float64(i)*sin - 0.5))
		dx := int(math.Ceil(float64(i)*cos - 0.5))
		if max(dy, -dy) >= p.height || max(dx, -dx) >= p.width {
			break // as imagecorruptions does, although the lost weights darken a small image
		}
		taps = append(taps, tap{dy: dy, dx: dx, weight: float32(weight)})
	}
	return w.filter(p, taps, clamp)
}

package corrupt

import (
	"math"

	"cfrlab/lib/picture"
)

// Generic is a random chain of distortions to train on, in the manner of PRIME (Modas et al. 2022): a warp,
// a filter, a tone curve, a colour field, a gain with an offset, and Gaussian noise. Only the last of these is
// one of [All]. A higher severity makes each link more likely.
var Generic = Kind{Name: "generic", apply: generic}

// genericChances is the probability of each link of the chain.
var genericChances = [Severities]float64{0.15, 0.25, 0.35, 0.45, 0.55}

func generic(w *work, m *picture.Image, severity int) *picture.Image {
	p := w.planeOf(m)
	for _, distort := range []func(plane) plane{
		w.randomWarp, w.randomFilter, w.randomTone, w.randomField, w.randomGain, w.randomNoise,
	} {
		if w.Float64() < genericChances[severity-1] {
			p = distort(p)
		}
	}
	return p.image()
}

// logUniform draws a number whose logarithm is uniform.
func (w *work) logUniform(low, high float64) float64 {
	return math.Exp(w.uniform(math.Log(low), math.Log(high)))
}

// randomWave returns a sine at n pixels, as shifts in pixels. The longer its period, the further it shifts.
func (w *work) randomWave(n int) []float32 {
	const shortestPeriod, longestPeriod = 0.05, 4 // in sides of the image
	const largestShift = 0.04                     // in sides, at a period of one side
	period := w.logUniform(shortestPeriod, longestPeriod)
	amplitude := w.uniform(0, largestShift) * math.Sqrt(period) * float64(n)
	phase := w.Float64()
	wave := w.floats(n)
	for i := range wave {
		wave[i] = float32(amplitude * math.Sin(2*math.Pi*(phase+float64(i)/float64(n)/period)))
	}
	return wave
}

// randomWarp shifts the pixels by waves along both axes, and mixes the result with the image as it was.
func (w *work) randomWarp(p plane) plane {
	rightByColumn, rightByRow := w.randomWave(p.width), w.randomWave(p.height)
	downByColumn, downByRow := w.randomWave(p.width), w.randomWave(p.height)
	warped := w.plane(p.width, p.height, p.channels)
	for y := range p.height {
		row := warped.row(y)
		for x := range p.width {
			// The nearest pixel is enough, and several times faster than interpolation.
			fromX := clamp(int(float32(x)+rightByColumn[x]+rightByRow[y]+0.5), p.width)
			fromY := clamp(int(float32(y)+downByColumn[x]+downByRow[y]+0.5), p.height)
			*(*[3]float32)(row[3*x:]) = [3]float32(p.values[3*(fromY*p.width+fromX):])
		}
	}
	share := float32(w.uniform(0.3, 1))
	for i, value := range warped.values {
		p.values[i] += share * (value - p.values[i])
	}
	return p
}

// randomFilter convolves a few times with taps at random places, whose random weights sum to 1.
// Some weights are negative, so it may sharpen as well as soften.
func (w *work) randomFilter(p plane) plane {
	const tapsInPass, mostPasses = 4, 3
	const leastReach, mostReach = 0.005, 0.07 // deviations of the taps' places, in sides of the image
	const leastWeight = -0.25                 // where the most is 1
	side := float64(min(p.width, p.height))
	reachX := side * w.uniform(leastReach, mostReach)
	reachY := side * w.uniform(leastReach, mostReach)
	scale := w.Float64()
	for range 1 + w.IntN(mostPasses) {
		taps := []tap{{weight: 1}}
		total := float32(1)
		for range tapsInPass - 1 {
			dx := int(math.Round(scale * reachX * w.NormFloat64()))
			dy := int(math.Round(scale * reachY * w.NormFloat64()))
			weight := float32(w.uniform(leastWeight, 2))
			taps = append(taps, tap{dy: dy, dx: dx, weight: weight})
			total += weight
		}
		for i := range taps {
			taps[i].weight /= total
		}
		p = w.filter(p, taps, clamp)
	}
	return p
}

// randomTone raises the levels to a random power.
func (w *work) randomTone(p plane) plane {
	const largestPower = 2.0
	power := w.logUniform(1/largestPower, largestPower)
	var table [256]float32
	for level := range table {
		table[level] = float32(255 * math.Pow(float64(level)/255, power))
	}
	for i, value := range p.values {
		p.values[i] = table[round(value)]
	}
	return p
}

// randomField mixes the image with a smooth field of colours, which is interpolated between random ones on a lattice.
func (w *work) randomField(p plane) plane {
	const mostCells, mostShare = 40, 0.75
	cells := int(w.logUniform(1, mostCells))
	// A fine field hides more of the image than a coarse one, so it is fainter.
	share := float32(w.uniform(0, mostShare) / math.Pow(float64(cells), 0.15))
	colourfulness := float32(w.Float64() * w.Float64())
	lines := w.plane(p.width, cells+1, p.channels) // the field along each row of the lattice
	colours := w.floats(3 * (cells + 1))
	for y := range lines.height {
		for i := 0; i < len(colours); i += 3 {
			grey := w.Float32()
			for k := range 3 {
				colours[i+k] = 255 * (grey + colourfulness*(w.Float32()-grey))
			}
		}
		line := lines.row(y)
		for x := range p.width {
			at := onLattice(x, p.width, cells)
			for k := range 3 {
				line[3*x+k] = (1-at.share)*colours[3*at.low+k] + at.share*colours[3*at.high+k]
			}
		}
	}
	for y := range p.height {
		at := onLattice(y, p.height, cells)
		row, above, below := p.row(y), lines.row(at.low), lines.row(at.high)
		for i, value := range row {
			row[i] = value + share*(above[i]+at.share*(below[i]-above[i])-value)
		}
	}
	return p
}

// onLattice returns where pixel i of n lies among the points that cut the axis into equal cells.
func onLattice(i, n, cells int) position {
	exact := float32(i*cells) / float32(n)
	low := min(int(exact), cells-1)
	return position{low: low, high: low + 1, share: exact - float32(low)}
}

// randomGain multiplies the levels by a gain, and adds an offset that leaves most of them between black and white.
func (w *work) randomGain(p plane) plane {
	const leastGain, mostGain, mostOvershoot = 0.05, 1.2, 0.4
	gain := w.uniform(math.Sqrt(leastGain), math.Sqrt(mostGain))
	gain *= gain
	offset := (1 - gain) * w.Float64()
	if gain > 0.5 {
		offset += mostOvershoot * w.uniform(-0.25, 1)
	}
	scale, shift := float32(gain), float32(255*offset)
	for i, value := range p.values {
		p.values[i] = scale*value + shift
	}
	return p
}

// randomNoise adds Gaussian noise of a random deviation, most often a small one.
func (w *work) randomNoise(p plane) plane {
	const mostSigma = 0.5
	sigma := float32(255 * mostSigma * math.Pow(w.Float64(), 2))
	for i, noise := range w.normals(len(p.values), 0, sigma) {
		p.values[i] += noise
	}
	return p
}

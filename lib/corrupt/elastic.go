package corrupt

import (
	"math"

	"cfrlab/lib/picture"
)

var elasticStrengths = [Severities]float32{12.5, 16.25, 21.25, 25, 30}

const (
	elasticNoise      = 0.005 // the largest shift before smoothing and scaling, as a share of the height
	elasticSigma      = 0.01  // of the smoothing, as a share of each side
	elasticTruncation = 3     // where the Gaussian ends, in sigmas

	// longestGaussianSide limits the time for a pixel: the Gaussian's taps grow with the side that it smooths.
	longestGaussianSide = 1 << 14
)

// elasticTransform moves each pixel by a smooth random field of shifts.
func elasticTransform(w *work, m *picture.Image, severity int) *picture.Image {
	amplitude := elasticStrengths[severity-1] * elasticNoise * float32(m.H)
	shifts := w.plane(m.W, m.H, 2) // along x and y
	for i := 0; i < len(shifts.values); i += 2 {
		bits := w.source.Uint64()
		shifts.values[i] = amplitude * float32(int32(bits)) / (1 << 31)
		shifts.values[i+1] = amplitude * float32(int32(bits>>32)) / (1 << 31)
	}
	shifts = w.smoothShifts(shifts, vertical, m.H)
	shifts = w.smoothShifts(shifts, horizontal, m.W)

	out := picture.New(m.W, m.H)
	for y := range m.H {
		row := shifts.row(y)
		for x := range m.W {
			across := shifted(x, row[2*x], m.W)
			down := shifted(y, row[2*x+1], m.H)
			upper, lower := m.Pix[3*down.low*m.W:], m.Pix[3*down.high*m.W:]
			upperLeft, upperRight := pixel(upper, across.low), pixel(upper, across.high)
			lowerLeft, lowerRight := pixel(lower, across.low), pixel(lower, across.high)
			to := pixel(out.Pix, y*m.W+x)
			for k := range to {
				top := interpolate(upperLeft[k], upperRight[k], across.share)
				bottom := interpolate(lowerLeft[k], lowerRight[k], across.share)
				to[k] = truncate(top + down.share*(bottom-top))
			}
		}
	}
	return out
}

func (w *work) smoothShifts(shifts plane, along axis, side int) plane {
	sigma := elasticSigma * float64(side)
	if side > longestGaussianSide {
		shifts.boxBlur(along, sigma)
		return shifts
	}
	return w.filter(shifts, gaussianTaps(along, sigma, elasticTruncation), symmetric)
}

func interpolate(low, high uint8, share float32) float32 {
	return float32(low) + share*float32(int32(high)-int32(low))
}

// shifted returns the position i + shift on an axis of n samples.
func shifted(i int, shift float32, n int) position {
	whole := math.Floor(float64(shift))
	i += int(whole)
	return position{low: symmetric(i, n), high: symmetric(i+1, n), share: shift - float32(whole)}
}

package chart

import (
	"math"
	"strconv"
)

// scale is a numeric range with round ends, and a tick at every step.
type scale struct {
	low, high, step float64 // exponents of 10, if log is set
	log             bool
}

const (
	maxLinearSteps = 6
	maxLogSteps    = 8
	// leastSpan is the narrowest range, relative to its values, whose ticks still get different labels.
	leastSpan = 1e-3
)

// linearScale covers low to high in steps of 1, 2 or 5 times a power of 10.
func linearScale(low, high float64) scale {
	if high <= low {
		high = low + max(1, math.Abs(low))
	}
	high = max(high, low+leastSpan*math.Abs(low))
	span := high - low
	power := math.Pow(10, math.Floor(math.Log10(span/maxLinearSteps)))
	var step float64
	for _, factor := range []float64{1, 2, 5, 10} {
		step = factor * power
		if span/step <= maxLinearSteps {
			break
		}
	}
	return scale{low: math.Floor(low/step) * step, high: math.Ceil(high/step) * step, step: step}
}

// logScale covers low to high, both above 0, in steps of one or more powers of 10.
func logScale(low, high float64) scale {
	first := math.Floor(math.Log10(low))
	decades := max(1, math.Ceil(math.Log10(high))-first)
	step := math.Ceil(decades / maxLogSteps)
	return scale{low: first, high: first + step*math.Ceil(decades/step), step: step, log: true}
}

// drawable is false if the values were so large or so small that the range overflowed.
func (s scale) drawable() bool {
	if !finite(s.high-s.low) || s.step <= 0 {
		return false
	}
	return finite(s.share(s.least())) && finite(s.share(s.greatest()))
}

// share is how far along the scale a value lies, from 0 to 1.
func (s scale) share(value float64) float64 {
	if s.log {
		value = math.Log10(value)
	}
	return (value - s.low) / (s.high - s.low)
}

func (s scale) least() float64    { return s.valueAt(s.low) }
func (s scale) greatest() float64 { return s.valueAt(s.high) }

// valueAt is the value at a position between low and high, with rounding errors taken off.
func (s scale) valueAt(position float64) float64 {
	const digits = 12
	if s.log {
		position = math.Pow(10, position)
	} else if math.Abs(position) < s.step/2 {
		return 0
	}
	value, _ := strconv.ParseFloat(strconv.FormatFloat(position, 'g', digits, 64), 64)
	return value
}

func (s scale) ticks() []tick {
	steps := int(math.Round((s.high - s.low) / s.step))
	ticks := make([]tick, steps+1)
	for i := range ticks {
		value := s.valueAt(s.low + float64(i)*s.step)
		ticks[i] = tick{Value: value, Label: tickLabel(value)}
	}
	return ticks
}

func tickLabel(value float64) string { return strconv.FormatFloat(value, 'g', 6, 64) }

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

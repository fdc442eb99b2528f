package verdict

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

const (
	// minDistance is the distance up to which two sets of float32 features differ by rounding error alone.
	minDistance = 1e-12
	// maxLogReach keeps the ends of an interval finite, as JSON needs.
	maxLogReach = 100
)

// Sample is a mean distance on each seed.
type Sample []Mean

// Mean is a mean distance, with each test image's influence on it.
type Mean struct {
	Value     float64
	Influence []float32
	// Reach is the half-width of its 95% interval over images, or more. Only [Bootstrap.Bound] reads it.
	Reach float64
}

// Contrast is the ratio of one distance to another.
type Contrast struct {
	// Ratio is the geometric mean over seeds. Below 1, the first is the more robust.
	Ratio float64 `json:"ratio"`
	// Images is its 95% interval over test images alone, and Interval that over
	// images and seeds, which is nil with one seed.
	Images   [2]float64  `json:"images_interval"`
	Interval *[2]float64 `json:"interval"`
	BySeed   []float64   `json:"by_seed"`
	// Subjects is the number of subjects that the intervals resample in place of images, or 0.
	Subjects int `json:"subjects,omitempty"`

	logRatios   []float64  // by seed
	seeds       int        // as many as logRatios, except in a forecast: see [Contrast.WithSeeds]
	imageReach  [2]float64 // below and above, on the scale of logarithms
	independent float64    // see [Bootstrap]
}

// Compare sets two samples of the same seeds against each other.
// It returns nil if a distance is 0 to within rounding, negative or not finite.
func (b *Bootstrap) Compare(first, second Sample) *Contrast {
	return b.contrast(first, second, func() [2]float64 {
		influence := make([]float32, b.n) // on the mean of the ratio's logarithm
		for k := range first {
			top, bottom := first[k], second[k]
			for i := range influence {
				onSeed := float64(top.Influence[i])/top.Value - float64(bottom.Influence[i])/bottom.Value
				influence[i] += float32(onSeed / float64(len(first)))
			}
		}
		return b.Reach(influence)
	})
}

// Bound is [Bootstrap.Compare] for samples that have a Reach and no influences. The standard deviation of a sum is at
// most the sum of the standard deviations, so adding the reaches gives an interval that errs on the wide side.
func (b *Bootstrap) Bound(first, second Sample) *Contrast {
	return b.contrast(first, second, func() [2]float64 {
		reach := 0.0
		for k := range first {
			onSeed := first[k].Reach/first[k].Value + second[k].Reach/second[k].Value
			reach += onSeed / float64(len(first))
		}
		return [2]float64{reach, reach}
	})
}

// contrast calls imageReach only if all the distances are positive.
func (b *Bootstrap) contrast(first, second Sample, imageReach func() [2]float64) *Contrast {
	c := &Contrast{Subjects: b.subjects, seeds: len(first), independent: b.independent}
	for k := range first {
		if !first[k].positive() || !second[k].positive() {
			return nil
		}
		ratio := first[k].Value / second[k].Value
		c.BySeed = append(c.BySeed, ratio)
		c.logRatios = append(c.logRatios, math.Log(ratio))
	}
	c.Ratio = math.Exp(stat.Mean(c.logRatios, nil))
	c.imageReach = imageReach()
	c.Images = c.around(c.imageReach[0], c.imageReach[1]).ends()
	if len(first) > 1 {
		c.Interval = new(c.intervalAt(Level).ends())
	}
	return c
}

// Widened is the interval of a contrast when the error rate is shared among so many ratios, as [Lower] and [Differ]
// share it. It needs only what a file keeps of the contrast. With one seed it holds every ratio.
func (b *Bootstrap) Widened(stored *Contrast, among int) [2]float64 {
	return b.restore(stored).intervalAt(Level / float64(among)).ends()
}

// restore works out what a file does not keep of a contrast, from its ratios by seed and its interval over images.
func (b *Bootstrap) restore(stored *Contrast) *Contrast {
	c := &Contrast{Ratio: stored.Ratio, seeds: len(stored.BySeed), independent: b.independent}
	for _, ratio := range stored.BySeed {
		c.logRatios = append(c.logRatios, math.Log(ratio))
	}
	c.imageReach = [2]float64{math.Log(c.Ratio / stored.Images[0]), math.Log(stored.Images[1] / c.Ratio)}
	return c
}

func (m Mean) positive() bool { return m.Value > minDistance && !math.IsInf(m.Value, 1) }

type interval struct{ low, high float64 }

func (i interval) ends() [2]float64 { return [2]float64{i.low, i.high} }

// around is the interval that reaches so far below and above the ratio, on the scale of logarithms.
func (c *Contrast) around(below, above float64) interval {
	return interval{
		low:  c.Ratio * math.Exp(-min(below, maxLogReach)),
		high: c.Ratio * math.Exp(min(above, maxLogReach)),
	}
}

// intervalAt is the interval over images and seeds that misses the true ratio with the given chance.
// It holds every ratio if the contrast is nil or has one seed.
func (c *Contrast) intervalAt(level float64) interval {
	if c == nil || len(c.logRatios) < 2 {
		return interval{low: 0, high: math.Inf(1)}
	}
	seeds := float64(c.seeds)
	seedReach := student(seeds, level) * stat.StdErr(stat.StdDev(c.logRatios, nil), seeds)
	widen := student(c.independent, level) / student(c.independent, Level)
	return c.around(math.Hypot(seedReach, widen*c.imageReach[0]), math.Hypot(seedReach, widen*c.imageReach[1]))
}

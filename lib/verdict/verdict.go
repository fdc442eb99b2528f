// Package verdict is the rule by which a study judges a claim: ratios of mean distances,
// with intervals that cover both other test images and other training seeds.
package verdict

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Verdict is what a study says of a claim.
type Verdict string

// The verdicts.
const (
	Supported    Verdict = "supported"
	Contradicted Verdict = "contradicted"
	Inconclusive Verdict = "inconclusive"
	NotTested    Verdict = "not tested"
)

// Level is the chance of a wrong verdict that the rule allows, and
// Negligible the ratio within which two distances count as the same.
const (
	Level      = 0.05
	Negligible = 1.1
)

// Sample is a mean distance on each seed.
type Sample []Mean

// Mean is a mean distance, with each test image's influence on it.
type Mean struct {
	Value     float64
	Influence []float32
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

	logs  []float64
	reach [2]float64
	n     int
}

// Compare sets two samples of the same seeds against each other. It returns nil if a distance is not above 0.
func (b *Bootstrap) Compare(first, second Sample) *Contrast {
	c, influence := &Contrast{n: b.n}, make([]float32, b.n)
	for k, top := range first {
		bottom := second[k]
		if !(top.Value > 0 && bottom.Value > 0) {
			return nil
		}
		c.BySeed, c.logs = append(c.BySeed, top.Value/bottom.Value), append(c.logs, math.Log(top.Value/bottom.Value))
		for i := range influence {
			influence[i] += float32((float64(top.Influence[i])/top.Value - float64(bottom.Influence[i])/bottom.Value) / float64(len(first)))
		}
	}
	c.Ratio, c.reach = math.Exp(stat.Mean(c.logs, nil)), b.Reach(influence)
	if c.Images = c.around(c.reach); len(first) > 1 {
		c.Interval = new(c.at(Level))
	}
	return c
}

// around keeps the ends finite, for JSON.
func (c *Contrast) around(reach [2]float64) [2]float64 {
	return [2]float64{c.Ratio * math.Exp(-min(reach[0], 100)), c.Ratio * math.Exp(min(reach[1], 100))}
}

// at is the interval that misses with the given chance. On the scale of logarithms, the
// reaches over seeds and over images add in squares. Without them both it says nothing.
func (c *Contrast) at(level float64) [2]float64 {
	if c == nil || len(c.logs) < 2 {
		return [2]float64{0, math.Inf(1)}
	}
	seeds := student(len(c.logs), level) * stat.StdErr(stat.StdDev(c.logs, nil), float64(len(c.logs)))
	widen := student(c.n, level) / student(c.n, Level)
	return c.around([2]float64{math.Hypot(seeds, widen*c.reach[0]), math.Hypot(seeds, widen*c.reach[1])})
}

// Lower judges the claim that every one of the ratios is below 1. One ratio above 1 contradicts
// it, so that test is corrected for the family: the number of ratios in the whole claim.
func Lower(family int, contrasts ...*Contrast) Verdict {
	switch {
	case len(contrasts) == 0:
		return NotTested
	case !slices.ContainsFunc(contrasts, func(c *Contrast) bool { return c.at(Level)[1] >= 1 }):
		return Supported
	case slices.ContainsFunc(contrasts, func(c *Contrast) bool { return c.at(Level / float64(family))[0] > 1 }):
		return Contradicted
	}
	return Inconclusive
}

// Differ judges the claim that some one of the ratios is not 1. All of them negligible contradict it.
func Differ(contrasts ...*Contrast) Verdict {
	apart := func(c *Contrast) bool {
		interval := c.at(Level / float64(len(contrasts)))
		return interval[0] > 1 || interval[1] < 1
	}
	open := func(c *Contrast) bool {
		interval := c.at(Level)
		return interval[0] < 1/Negligible || interval[1] > Negligible
	}
	switch {
	case len(contrasts) == 0:
		return NotTested
	case slices.ContainsFunc(contrasts, apart):
		return Supported
	case !slices.ContainsFunc(contrasts, open):
		return Contradicted
	}
	return Inconclusive
}

// All judges a claim from its parts. One that is contradicted decides it, and support needs every part.
func All(parts ...Verdict) Verdict {
	every := func(v Verdict) bool { return !slices.ContainsFunc(parts, func(part Verdict) bool { return part != v }) }
	switch {
	case every(NotTested):
		return NotTested
	case every(Supported):
		return Supported
	case slices.Contains(parts, Contradicted):
		return Contradicted
	}
	return Inconclusive
}

// Agreed is the verdict of the raw and the scaled distances together.
func Agreed(raw, scaled Verdict) Verdict {
	if raw != scaled {
		return Inconclusive
	}
	return raw
}

// Package verdict is the statistical rule by which a claim is judged. It compares two mean distances by their
// ratio, with an interval that covers both other test images and other training seeds:
//
//	ln(ratio) ± √(reach over seeds² + reach over images²)
//
// A reach is the distance from an estimate to one end of its interval. Over seeds it is Student's, and over images
// it comes from a [Bootstrap]. Read verdict.go first, then contrast.go.
package verdict

import "slices"

// Verdict is what a study says of a claim.
type Verdict string

// The verdicts.
const (
	Supported    Verdict = "supported"
	Contradicted Verdict = "contradicted"
	Inconclusive Verdict = "inconclusive"
	NotTested    Verdict = "not tested"
)

const (
	// Level is the chance of a wrong verdict that the rule allows.
	Level = 0.05
	// Negligible is the ratio within which two distances count as the same.
	Negligible = 1.1
)

// Lower judges the claim that every one of the ratios is below 1. One ratio above 1 contradicts
// it, so that test is corrected for the family: the number of ratios in the whole claim.
func Lower(family int, contrasts ...*Contrast) Verdict {
	below := func(c *Contrast) bool { return c.intervalAt(Level).high < 1 }
	above := func(c *Contrast) bool { return c.intervalAt(Level/float64(family)).low > 1 }
	switch {
	case len(contrasts) == 0:
		return NotTested
	case every(contrasts, below):
		return Supported
	case slices.ContainsFunc(contrasts, above):
		return Contradicted
	}
	return Inconclusive
}

// Differ judges the claim that at least one of the ratios is not 1. It is contradicted if all are negligible.
func Differ(contrasts ...*Contrast) Verdict {
	excludesOne := func(c *Contrast) bool {
		ratio := c.intervalAt(Level / float64(len(contrasts)))
		return ratio.low > 1 || ratio.high < 1
	}
	negligible := func(c *Contrast) bool {
		ratio := c.intervalAt(Level)
		return ratio.low >= 1/Negligible && ratio.high <= Negligible
	}
	switch {
	case len(contrasts) == 0:
		return NotTested
	case slices.ContainsFunc(contrasts, excludesOne):
		return Supported
	case every(contrasts, negligible):
		return Contradicted
	}
	return Inconclusive
}

// All judges a claim from its parts. One that is contradicted decides it, and support needs every part.
func All(parts ...Verdict) Verdict {
	switch {
	case every(parts, func(v Verdict) bool { return v == NotTested }):
		return NotTested
	case every(parts, func(v Verdict) bool { return v == Supported }):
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

func every[T any](values []T, holds func(T) bool) bool {
	for _, value := range values {
		if !holds(value) {
			return false
		}
	}
	return true
}

package results

import "slices"

// Mark is a failure that makes a low distance mean something other than robustness.
// A marked result is shown with its marks, and is never ranked first.
type Mark string

// The marks of a model as a whole.
const (
	// Collapsed is a model whose reconstructions hardly vary.
	Collapsed Mark = "collapsed"
	// LosesIdentity is a model whose images do not show the person or object of its input.
	LosesIdentity Mark = "loses identity"
)

// The marks of one variable of a model. A variable has at most one: the first that applies.
const (
	// NotLearned is a variable that the model cannot read off an image.
	NotLearned Mark = "not learned"
	// NoEffect is a variable whose change leaves the image much as it was.
	NoEffect Mark = "no effect"
	// FailsAtDo is a variable whose counterfactuals are no nearer to the true ones than doing nothing is.
	FailsAtDo Mark = "fails at do"
)

// The thresholds of the marks.
const (
	// leastTracking is the tracking below which a variable was not learned.
	leastTracking = 0.3
	// doingNothing is the counterfactual error of returning the input. That is exactly 1, less rounding.
	doingNothing = 0.999

	// The reader can see a variable if its response on real images is readableResponse or more.
	// A do then has no effect if its response is below leastResponse times that.
	readableResponse, leastResponse = 0.25, 0.1
	// A do on any other variable has no effect if it changes the image by less than this share of the
	// mean image's error.
	leastChange = 0.01

	// Identity is judged on a scale where the mean image has 0 and doing nothing has 1. These are the least that
	// a model must keep. A gallery of inputs asks less of a counterfactual: the input differs from it by the whole
	// change, and the distractors may show the same subject unnamed.
	leastOfReconstructions, leastOfCounterfactuals, leastAmongInputs = 0.5, 0.4, 0.1
	// That scale needs doing nothing to be recognised at least this much more often than the mean image.
	leastIdentityRange = 0.15
)

// Marks returns the model's own marks, and then those of the variables that an intervention sets. None is repeated.
// A card from an older file has only the marks that its figures allow.
func (c Card) Marks(variables ...string) []Mark {
	var marks []Mark
	switch {
	case c.Collapsed: // it has no identity to lose
		marks = append(marks, Collapsed)
	case c.losesIdentity():
		marks = append(marks, LosesIdentity)
	}
	for _, variable := range variables {
		if mark, marked := c.VariableMark(variable); marked && !slices.Contains(marks, mark) {
			marks = append(marks, mark)
		}
	}
	return marks
}

// VariableMark returns the mark of one variable, if it has one. A model with no do on the variable has none.
func (c Card) VariableMark(variable string) (mark Mark, marked bool) {
	effect := c.effect(variable)
	if effect == nil {
		return "", false
	}
	track := c.track(variable)
	switch {
	case track != nil && track.Correlation < leastTracking:
		return NotLearned, true
	case effect.hasNoEffect(c.MeanImage):
		return NoEffect, true
	case effect.failsAtDo():
		return FailsAtDo, true
	}
	return "", false
}

// losesIdentity judges the reconstructions, and the counterfactuals of each variable.
func (c Card) losesIdentity() bool {
	if c.Identity.below(leastOfReconstructions) {
		return true
	}
	return slices.ContainsFunc(c.Effects, func(e Effect) bool {
		if e.Identity.Gallery == Inputs {
			return e.Identity.below(leastAmongInputs)
		}
		return e.Identity.below(leastOfCounterfactuals)
	})
}

// below reports whether the model has less than a share of what doing nothing gains over the mean image.
func (i Identity) below(share float64) bool {
	gain := i.DoingNothing.Value - i.MeanImage.Value
	return gain >= leastIdentityRange && i.Model-i.MeanImage.Value < share*gain
}

func (e Effect) hasNoEffect(meanImageError float64) bool {
	if onReal := e.Response.Real.Value; onReal >= readableResponse {
		return e.Response.Model < leastResponse*onReal
	}
	return e.Change.Known && e.Change.Value < leastChange*meanImageError
}

// failsAtDo allows for free latents: there a small change, such as a smile, weighs less than any model's error
// in the rest of the image. It is then enough that the do brings the reconstruction nearer to the truth.
func (e Effect) failsAtDo() bool {
	if e.Reconstruction.Known {
		return e.Truth.Model >= doingNothing*max(e.Truth.DoingNothing.Value, e.Reconstruction.Value)
	}
	return e.Error.Known && e.Error.Value >= doingNothing
}

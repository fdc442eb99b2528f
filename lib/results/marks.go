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

const (
	// leastTracking is the tracking below which a variable was not learned.
	leastTracking = 0.3
	// doingNothing is the counterfactual error of returning the input. That is exactly 1, less rounding.
	doingNothing = 0.999
)

// Marks returns the model's own marks, and then those of the variables that an intervention sets. None is repeated.
// A card from an older file has only the marks that its figures allow.
func (c Card) Marks(variables ...string) []Mark {
	var marks []Mark
	if c.Collapsed {
		marks = append(marks, Collapsed)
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
	case effect.Error.Known && effect.Error.Value >= doingNothing:
		return FailsAtDo, true
	}
	return "", false
}

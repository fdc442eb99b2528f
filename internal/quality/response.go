package quality

import (
	"cfrlab/internal/lists"
	"cfrlab/lib/dataset"
	"cfrlab/lib/results"
	"cfrlab/lib/truth"
)

// move is a variable's values before and after an intervention, with an entry for each image.
type move struct{ before, after []float64 }

func moveOf(before, after [][]float64, v int) move {
	return move{before: dataset.Column(before, v), after: dataset.Column(after, v)}
}

// response measures whether a do changes anything: the image, and the variable as it is read off the image.
// Its reference is the response between the inputs and their donors, which true counterfactuals may replace.
func (s *sitting) response(effect *results.Effect, swapped swap) {
	v := swapped.variable
	variable := s.Data.Info().Variables[v]
	asked := moveOf(s.labels, lists.Pick(s.labels, swapped.donors), v)
	ofModel := responseTo(variable, asked, moveOf(s.readReconstructions, swapped.read, v))
	if !ofModel.Known {
		return
	}
	toDonors := moveOf(s.readInputs, lists.Pick(s.readInputs, swapped.donors), v)
	effect.Response = results.Figure{Images: len(s.inputs), Model: ofModel.Value}
	effect.Response.Real = responseTo(variable, asked, toDonors)
	effect.Response.DoingNothing = results.Known(0)
	effect.Change = results.Known(truth.Difference(swapped.drawn, s.reconstructions...))
}

// responseTo is the least-squares slope of the change that was read against the change that was asked for.
// For a category it is the rise in the share that are read as the asked value. It is 1 if the reading follows
// in full, 0 if it stays, and unknown if no change was asked for.
func responseTo(variable dataset.Variable, asked, read move) results.Optional {
	var followed, total float64
	for k, target := range asked.after {
		change := target - asked.before[k]
		switch {
		case change == 0:
		case variable.IsCategory():
			followed += oneIf(read.after[k] == target) - oneIf(read.before[k] == target)
			total++
		default:
			followed += change * (read.after[k] - read.before[k])
			total += change * change
		}
	}
	if total == 0 {
		return results.Optional{}
	}
	return results.Known(followed / total)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

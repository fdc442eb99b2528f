package answer

import (
	"fmt"
	"slices"

	"cfrlab/lib/table"
)

// onQuality says whether the models are any good. A model that ignores its input is perfectly robust.
func (a *Answer) onQuality() []string {
	s := a.study
	if len(s.Cards) == 0 {
		return nil
	}
	var reconstructionErrors, counterfactualErrors []float64
	for _, card := range s.Cards {
		reconstructionErrors = append(reconstructionErrors, card.Reconstruction)
		for _, effect := range card.Effects {
			if effect.Error.Known {
				counterfactualErrors = append(counterfactualErrors, effect.Error.Value)
			}
		}
	}
	sentences := []string{
		a.describeMarks(),
		fmt.Sprintf("Reconstructions are off by %s levels of 255, and the mean image by %s.",
			span(reconstructionErrors), table.Number(s.Cards[0].MeanImage)),
	}
	switch {
	case counterfactualErrors != nil:
		sentences = append(sentences, fmt.Sprintf(
			"The counterfactual error is %s, where 0 is the truth and 1 is doing nothing.", span(counterfactualErrors)))
	case a.mainKind() == counterfactuals:
		sentences = append(sentences, "The true counterfactuals are unknown, so no error from them is measured.")
	}
	return sentences
}

func (a *Answer) describeMarks() string {
	models := a.study.Models
	var marked []string
	for _, model := range models {
		if len(a.marks(model)) > 0 {
			marked = append(marked, a.label(model))
		}
	}
	switch {
	case marked != nil:
		return "A low distance need not mean robustness in a marked model, so it is never named the winner: " +
			join(marked) + "."
	case len(models) == 1:
		return table.Isolate(models[0]) + " fails no check on its quality card."
	}
	return "No model fails a check on its quality card."
}

// span writes the least and the greatest of some values, or one number if they round to the same.
func span(values []float64) string {
	least, greatest := table.Number(slices.Min(values)), table.Number(slices.Max(values))
	if least == greatest {
		return least
	}
	return least + " to " + greatest
}

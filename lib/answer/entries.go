package answer

import (
	"slices"

	"cfrlab/lib/results"
	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// This file says which rows of a study stand for a model, an intervention and a corruption.

// kind is what distances are taken on.
type kind string

const (
	counterfactuals kind = "counterfactuals"
	reconstructions kind = "reconstructions"
)

// interventions lists those that a model was measured under, without the reconstruction.
func (a *Answer) interventions(model string) []string {
	return slices.DeleteFunc(a.study.Measured(model), func(name string) bool { return name == results.None })
}

func (a *Answer) hasNoDo(model string) bool { return len(a.interventions(model)) == 0 }

func (a *Answer) modelsWithDo() []string {
	return slices.DeleteFunc(slices.Clone(a.study.Models), a.hasNoDo)
}

// mainKind is counterfactuals, unless no model has do.
func (a *Answer) mainKind() kind {
	if len(a.modelsWithDo()) == 0 {
		return reconstructions
	}
	return counterfactuals
}

// mainModels lists those that have distances of the main kind.
func (a *Answer) mainModels() []string {
	if a.mainKind() == reconstructions {
		return a.study.Models
	}
	return a.modelsWithDo()
}

// interventionsOn lists the interventions whose rows make up a model's distance of one kind.
func (a *Answer) interventionsOn(model string, on kind) []string {
	if on == reconstructions {
		return []string{results.None}
	}
	return a.interventions(model)
}

// sample is a model's mean distance over some interventions and corruptions, and over every value of c.
func (a *Answer) sample(model string, interventions, corruptions []string) verdict.Sample {
	var filters []results.Filter
	for _, intervention := range interventions {
		for _, c := range a.study.Values {
			f := results.Filter{Model: model, Intervention: intervention, Corruptions: corruptions, C: &c}
			filters = append(filters, f)
		}
	}
	return a.study.Sample(filters...)
}

// marks lists all that keeps a model from being ranked against the others.
func (a *Answer) marks(model string) []string {
	s := a.study
	cards := s.CardsOf(model)
	var variables []string
	for _, intervention := range a.interventions(model) {
		variables = append(variables, s.Variables(intervention)...)
	}
	resizing := s.Card(model, s.Seeds[0]).ResizingFlaw(s.Cards)
	marks := slices.Concat(results.Flaws(cards...), results.VariableMarks(cards, variables...), resizing)
	if seen := s.TrainedAmong(model, a.corruptions); len(seen) > 0 {
		marks = append(marks, results.TrainedOnText(seen))
	}
	return marks
}

// label is a model's name with its marks.
func (a *Answer) label(model string) string {
	return table.Marked(table.Isolate(model), a.marks(model)...)
}

func (a *Answer) modelEntry(model string, on kind) entry {
	sample := a.sample(model, a.interventionsOn(model, on), a.corruptions)
	return entry{key: model, name: table.Isolate(model), marks: a.marks(model), sample: sample}
}

func (a *Answer) rankModels(models []string, on kind) ranking {
	var entries []entry
	for _, model := range models {
		entries = append(entries, a.modelEntry(model, on))
	}
	return rank(entries)
}

func (a *Answer) rankInterventions(model string) ranking {
	var entries []entry
	for _, intervention := range a.interventions(model) {
		e := entry{key: intervention, name: results.Do(table.Isolate(intervention))}
		e.sample = a.sample(model, []string{intervention}, a.corruptions)
		for _, mark := range a.study.InterventionMarks(model, intervention) {
			e.marks = append(e.marks, string(mark))
		}
		entries = append(entries, e)
	}
	return rank(entries)
}

// rankCorruptions ranks one that the model trained on too, since only the worst are named.
func (a *Answer) rankCorruptions(model string) ranking {
	interventions := a.interventionsOn(model, a.mainKind())
	var entries []entry
	for _, corruption := range a.study.Corruptions {
		sample := a.sample(model, interventions, []string{corruption})
		entries = append(entries, entry{key: corruption, name: a.corruptionName(model, corruption), sample: sample})
	}
	return rank(entries)
}

func (a *Answer) corruptionName(model, corruption string) string {
	if a.study.Trained(model, corruption) {
		return table.Marked(table.Isolate(corruption), results.TrainedOnMark)
	}
	return table.Isolate(corruption)
}

package results

import (
	"fmt"
	"slices"
	"strings"

	"cfrlab/lib/ers"
	"cfrlab/lib/table"
)

// This file says how a [Mark] follows a distance. A model or a variable that is marked on any seed is marked on all.
// Its marks are written beside its name, and it ranks after all that is not marked.

// MarkNote explains the marks in a table or a chart that has any.
const MarkNote = "A mark is a failure on the model's quality card. " +
	"A marked distance may be low for that reason alone, and is never ranked first."

// MarksOf returns what [Card.Marks] does of any of the cards, which are one model's on several seeds.
func MarksOf(cards []Card, variables ...string) []Mark {
	var all []Mark
	for _, some := range [][]string{nil, variables} { // the model's own marks come first
		for _, card := range cards {
			for _, mark := range card.Marks(some...) {
				all = appendNew(all, mark)
			}
		}
	}
	return all
}

// VariableMarks names the variables that are marked on any of the cards, with a text for each mark,
// such as "smile, eyes: not learned". It leaves out the marks of the model as a whole.
func VariableMarks(cards []Card, variables ...string) []string {
	var marks []Mark
	marked := map[Mark][]string{}
	for _, variable := range variables {
		for _, mark := range marksOfVariables(cards, variable) {
			marks = appendNew(marks, mark)
			marked[mark] = appendNew(marked[mark], variable)
		}
	}
	var texts []string
	for _, mark := range marks {
		texts = append(texts, fmt.Sprintf("%s: %s", strings.Join(marked[mark], ", "), mark))
	}
	return texts
}

// marksOfVariables is [MarksOf] without the marks of the model as a whole.
func marksOfVariables(cards []Card, variables ...string) []Mark {
	return MarksOf(cards, variables...)[len(MarksOf(cards)):]
}

// CardsOf returns a model's cards, one for each seed.
func (s *Study) CardsOf(model string) []Card {
	return slices.DeleteFunc(slices.Clone(s.Cards), func(c Card) bool { return c.Model != model })
}

// Marks returns the marks of a model's distances under an intervention: the model's own, and then its variables'.
// Under [None] it has only its own.
func (s *Study) Marks(model, intervention string) []Mark {
	return MarksOf(s.CardsOf(model), s.Variables(intervention)...)
}

// InterventionMarks is [Study.Marks] without the model's own, which [Study.Label] shows.
func (s *Study) InterventionMarks(model, intervention string) []Mark {
	return marksOfVariables(s.CardsOf(model), s.Variables(intervention)...)
}

// Label is the model's name, with its own marks, and with a warning if it is random.
func (s *Study) Label(model string) string { return label(model, s.CardsOf(model)...) }

func label(name string, cards ...Card) string {
	marks := MarksOf(cards)
	if slices.ContainsFunc(cards, func(c Card) bool { return c.Floor.Known }) {
		marks = append(marks, "random")
	}
	return table.Marked(name, marks...)
}

// HasMarks reports whether any of a model's distances is marked.
func (s *Study) HasMarks(model string) bool {
	marked := func(intervention string) bool { return len(s.Marks(model, intervention)) > 0 }
	return slices.ContainsFunc(s.Interventions, marked)
}

// rankMarkedLast ranks distances from the lowest, except that the marked ones come after all the others.
func rankMarkedLast(distances []float64, marked []bool) []float64 {
	ranks := make([]float64, len(distances))
	for i, rank := range ers.Ranks(distances) {
		if marked[i] {
			rank += len(distances)
		}
		ranks[i] = float64(rank)
	}
	return ranks
}

// Flaws lists why a low distance of a model would not mean robustness: its own marks on any of its cards, and
// what else is wrong with it as a whole. A model with a flaw is never called the more robust.
func Flaws(cards ...Card) (flaws []string) {
	for _, card := range cards {
		for _, mark := range card.Marks() {
			flaws = appendNew(flaws, string(mark))
		}
		if !card.Collapsed && card.Reconstruction >= card.MeanImage {
			flaws = appendNew(flaws, "no better than the mean image")
		}
		if card.Floor.Known {
			flaws = appendNew(flaws, "random")
		}
		if card.StepLimit > 0 {
			flaws = appendNew(flaws, "training cut short")
		}
	}
	return flaws
}

// ResizingFlaw is that of a model that resizes its images, unless all of its rivals do so alike.
// Shrinking removes noise. The list is empty for any other model.
func (c Card) ResizingFlaw(rivals []Card) []string {
	if c.Side == 0 || !slices.ContainsFunc(rivals, func(rival Card) bool { return rival.Side != c.Side }) {
		return nil
	}
	return []string{fmt.Sprint("resizes to ", c.Side)}
}

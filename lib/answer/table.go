package answer

import (
	"fmt"
	"slices"

	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// Table gives the answer for each model that has do, with the marked ones last. If none has do, it gives
// that of their reconstructions. It is empty if there is only one such model, which the findings are about.
func (a *Answer) Table() table.Table {
	on := a.mainKind()
	t := table.Table{
		Title:  "Model by model, on " + string(on),
		Header: []string{"model", "distance", "over " + table.Isolate(a.subject) + "'s (95%)", "worst corruption"},
		Notes: []string{
			"A distance is the geometric mean over seeds. " +
				`"Or" joins those that cannot be told apart from the first, as the interval of their ratio holds 1.`,
		},
	}
	if on == counterfactuals {
		t.Header = append(t.Header, "most robust", "least robust")
	}
	if len(a.mainModels()) < 2 {
		return t
	}
	models := a.rankModels(a.mainModels(), on)
	subject := a.modelEntry(a.subject, on)
	for _, model := range slices.Concat(models.ranked, models.marked) {
		ratio := ""
		if model.key != a.subject {
			ratio = a.ratio(model, subject).String()
		}
		worst := a.leadCell(a.rankCorruptions(model.key).fromHighest())
		row := []string{model.label(), table.Number(model.distance()), ratio, worst}
		if on == counterfactuals {
			row = append(row, a.interventionCells(model.key)...)
		}
		t.Rows = append(t.Rows, row)
	}
	if len(models.marked) > 0 {
		t.Notes = append(t.Notes, results.MarkNote)
	}
	return t
}

// notRanked fills a cell that has fewer than two things to rank, or whose model is marked as a whole.
const notRanked = "not ranked"

func (a *Answer) interventionCells(model string) []string {
	if len(results.Flaws(a.study.CardsOf(model)...)) > 0 {
		return []string{notRanked, notRanked}
	}
	r := a.rankInterventions(model)
	return []string{a.leadCell(r.ranked), a.leadCell(r.fromHighest())}
}

// leadCell names the first of some ordered entries, and what it cannot be told apart from.
func (a *Answer) leadCell(ordered []entry) string {
	if len(ordered) < 2 {
		return notRanked
	}
	l := a.lead(ordered)
	switch len(l.tied) {
	case 0:
		return l.first.name
	case 1:
		return l.first.name + " or " + l.tied[0].name
	}
	return fmt.Sprintf("%s or %d others", l.first.name, len(l.tied))
}

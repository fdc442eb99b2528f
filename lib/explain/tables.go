package explain

import (
	"fmt"
	"slices"
	"strconv"

	"cfrlab/internal/sheet"
	"cfrlab/lib/ers"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// Label is the first model's name, with its marks.
func (e *Explanation) Label() string { return e.study().Label(e.Models[0]) }

// label is an intervention on the first model, with its marks.
func (e *Explanation) label(intervention string) string {
	return table.Marked(results.Do(intervention), e.study().InterventionMarks(e.Models[0], intervention)...)
}

// ranks orders interventions from the lowest distance, with the marked ones last.
func (e *Explanation) ranks(interventions []string, distances []float64) []int {
	keys := make([]float64, len(distances))
	for n, rank := range ers.Ranks(distances) {
		keys[n] = float64(rank)
		if len(e.study().InterventionMarks(e.Models[0], interventions[n])) > 0 {
			keys[n] += float64(len(distances))
		}
	}
	return ers.Ranks(keys)
}

// markNotes explains the marks, and names the corruptions that a model trained on.
func (e *Explanation) markNotes() []string {
	notes := e.TrainedOnNotes(e.Models...)
	if slices.ContainsFunc(e.Models, e.study().HasMarks) {
		notes = append(notes, results.MarkNote)
	}
	return notes
}

// markTrainedOn marks a name for some corruptions, if the first model saw any of them in training.
func (e *Explanation) markTrainedOn(name string, corruptions ...string) string {
	seen := e.TrainedAmong(e.Models[0], corruptions)
	switch {
	case len(seen) == 0:
		return name
	case len(corruptions) == 1:
		return table.Marked(name, results.TrainedOnMark)
	}
	return table.Marked(name, results.TrainedOnText(seen))
}

// ersOf is the score of an intervention on some variables, as text. The reconstruction has none.
func ersOf(scores *ers.Scores, variables []string) string {
	if len(variables) == 0 {
		return ""
	}
	sum := 0.0
	for _, v := range scores.Variables {
		if slices.Contains(variables, v.Name) {
			sum += v.ERS
		}
	}
	return ers.Number(sum)
}

// Table has the predicted distance of each model under each intervention, with its largest part.
// It is the mean over the corruptions, severities, seeds and values.
func (e *Explanation) Table() table.Table {
	t := table.Table{
		Title:  fmt.Sprintf("Predicted %s under %s", e.Metric.Title(), e.DescribeCorruptions()),
		Header: []string{"model", "intervention", "ERS", "predicted", "the largest part comes"},
		Notes:  []string{e.Describe()},
	}
	for _, model := range e.ByModel() {
		scores := model.scores()
		for _, intervention := range model.Explained() {
			s := pool(model.cells(intervention))
			largest, score := "", ""
			if s.Paired > 0 {
				first := s.parts()[0]
				largest = fmt.Sprintf("%s (%s)", first.source, Percent(first.share))
			}
			if scores != nil {
				score = ersOf(scores, e.Variables(intervention))
			}
			t.Rows = append(t.Rows,
				[]string{model.Label(), model.label(intervention), score, table.Number(s.Predicted), largest})
		}
		t.Notes = append(t.Notes, model.Readings[0].LeftOut...)
	}
	t.Notes = append(t.Notes, e.markNotes()...)
	return t
}

// scores are those of the first model's graph, or nil if it has none that can be scored.
func (e *Explanation) scores() *ers.Scores {
	if g := e.Readings[0].Graph; g != nil {
		scores, _ := ers.FirstOrder(g)
		return scores
	}
	return nil
}

// CorruptionTable has a row for each corruption of the first model: how it misreads each variable, and the predicted
// distance under each intervention.
func (e *Explanation) CorruptionTable() table.Table {
	t := table.Table{
		Title:  fmt.Sprintf("What %s misreads most, and the predicted %s", e.Label(), e.Metric.Title()),
		Header: []string{"corruption", "misreads"},
		Notes:  e.only(e.Models[0]).markNotes(),
	}
	interventions := e.Explained()
	for _, intervention := range interventions {
		t.Header = append(t.Header, e.label(intervention))
	}
	for _, corruption := range e.Corruptions {
		row := []string{e.markTrainedOn(corruption, corruption), ""}
		reconstruction := pool(e.cells(results.None, corruption))
		if k := reconstruction.parts()[0].variable; k >= 0 {
			row[1] = reconstruction.Variables[k].Name + " " + reconstruction.Variables[k].Amount()
		}
		for _, intervention := range interventions {
			row = append(row, table.Number(pool(e.cells(intervention, corruption)).Predicted))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// HTML is [Explanation.Table], and then each model's reasons in sentences.
func (e *Explanation) HTML() string {
	page := e.Table().HTML()
	for _, reason := range e.allReasons() {
		page += reason.HTML()
	}
	return page
}

// String is the same for a terminal.
func (e *Explanation) String() string {
	text := e.Table().String() + "\n"
	for _, reason := range e.allReasons() {
		text += table.Printable(reason.String()) + "\n"
	}
	return text
}

func (e *Explanation) allReasons() (all []Reason) {
	for _, model := range e.ByModel() {
		for _, intervention := range model.Explained() {
			all = append(all, model.reason(model.cells(intervention)))
		}
	}
	return all
}

// ImagesCSV has a line for each image in each cell, with its predicted paired distance.
func (e *Explanation) ImagesCSV() []byte {
	const float32Bits = 32
	text := sheet.Encode([][]string{{
		"model", "seed", "intervention", "c", "value", "corruption", "severity", "marks", "trained_on",
		"image", "predicted",
	}})
	for _, c := range e.Cells {
		cell := []string{
			sheet.Text(c.Model), fmt.Sprint(c.Seed), sheet.Text(c.Intervention), sheet.Number(c.C), sheet.Text(c.Value),
			sheet.Text(c.Corruption), fmt.Sprint(c.Severity), table.JoinMarks(c.Marks), fmt.Sprint(c.TrainedOn),
		}
		var rows [][]string
		for i, distance := range c.Images {
			predicted := strconv.FormatFloat(float64(distance), 'g', -1, float32Bits)
			rows = append(rows, append(slices.Clip(cell), sheet.Text(e.TestImages[i]), predicted))
		}
		text = append(text, sheet.Encode(rows)...)
	}
	return text
}

package results

import (
	"fmt"
	"slices"
	"strings"

	"cfrlab/lib/ers"
	"cfrlab/lib/table"
)

// Table gives each intervention's robustness beside its ERS.
func (s *Study) Table() table.Table {
	t := table.Table{
		Title:  s.Measure() + ", lower is more robust (" + s.DescribeWhole() + ")",
		Header: []string{"model", "intervention", "ERS", "all corruptions", "noise", "importance", "noise, scaled"},
		Notes: []string{
			spreadNote(len(s.Severities), "severity", "severities") +
				" Scaled = raw × spatial importance; raw is primary.",
		},
	}
	if len(s.Noises()) == 0 {
		t.Header = []string{"model", "intervention", "ERS", s.DescribeCorruptions(), "importance", "scaled"}
	}
	predictions := map[string][]Prediction{}
	for _, model := range s.Models {
		predictions[model] = s.Predictions(model)
	}
	for _, r := range s.Summary().Robustness {
		row := []string{
			s.Label(r.Model), s.interventionLabel(r), ersCell(predictions[r.Model], r),
			s.overSeverities(r.All.Distance, r.All.DistanceSD),
		}
		scaled := r.All
		if r.Noise != nil {
			row = append(row, s.overSeverities(r.Noise.Distance, r.Noise.DistanceSD))
			scaled = *r.Noise
		}
		row = append(row, fmt.Sprintf("%.2f", s.Importance[r.Intervention]))
		row = append(row, s.overSeverities(scaled.Scaled, scaled.ScaledSD))
		t.Rows = append(t.Rows, row)
	}
	s.addUnseenColumn(&t)
	if s.Edges == discoveredEdges {
		t.Notes = append(t.Notes, "A built-in model's ERS is the mean over the graphs that its seeds discovered.")
	}
	t.Notes = slices.Concat(t.Notes, modelNotes(s.Cards), sizeWarnings(s.Cards), s.distanceNotes())
	return t
}

// addUnseenColumn gives [Study.Table] the mean over the corruptions that each model did not train on.
// It does nothing if no model trained on any.
func (s *Study) addUnseenColumn(t *table.Table) {
	if len(s.TrainedOn) == 0 {
		return
	}
	t.Header = append(t.Header, "not "+TrainedOnMark)
	for i, r := range s.Summary().Robustness {
		cell := "none"
		switch {
		case r.Unseen != nil:
			cell = s.overSeverities(r.Unseen.Distance, r.Unseen.DistanceSD)
		case r.TrainedOn == nil:
			cell = s.overSeverities(r.All.Distance, r.All.DistanceSD)
		}
		t.Rows[i] = append(t.Rows[i], cell)
	}
}

// distanceNotes go below every table of the study's distances.
func (s *Study) distanceNotes() []string { return s.notes(slices.ContainsFunc(s.Models, s.HasMarks)) }

// notes say how categories are pooled and what marks are, where that applies, and then give the warnings.
func (s Setting) notes(marked bool) []string {
	var notes []string
	if len(s.Categories) > 0 {
		notes = append(notes, PoolingNote)
	}
	if marked {
		notes = append(notes, MarkNote)
	}
	notes = append(notes, s.TrainedOnNotes(s.Models...)...)
	return append(notes, s.Warnings()...)
}

// ersCell is empty for an intervention that has no prediction, and for a single value of a category.
func ersCell(predictions []Prediction, r Robustness) string {
	for _, p := range predictions {
		if p.Variable == r.Intervention && r.Value == "" {
			return ers.Number(p.ERS)
		}
	}
	return ""
}

func (s *Study) interventionLabel(r Robustness) string {
	return table.Marked(s.interventionName(r), s.InterventionMarks(r.Model, r.Intervention)...)
}

// interventionName names the value of c too, if the study has several.
func (s *Study) interventionName(r Robustness) string {
	c := s.C
	if r.C != nil {
		c = *r.C
	}
	switch {
	case r.Value != "":
		return s.CaseOf(Row{Intervention: r.Intervention, C: c, Value: r.Value}).String()
	case r.C == nil || len(s.Values) < 2:
		return s.Pooled(r.Intervention)
	case s.Combinations(r.Intervention) > 1:
		return fmt.Sprintf("%s at c = %v", s.Pooled(r.Intervention), c)
	}
	return fmt.Sprintf("do(%s = %v)", r.Intervention, c)
}

// UncertaintyTable says how far each mean distance would move with other images, and with other seeds.
func (s *Study) UncertaintyTable() table.Table {
	over := "images"
	if len(s.Subjects) > 1 {
		over = s.Resampled()
	}
	t := table.Table{
		Title:  "How sure each mean over all corruptions is",
		Header: []string{"model", "intervention", s.Measure(), "95% over " + over, "deviation over seeds", "γ"},
		Notes: []string{"The model is γ-robust, with the similarity 1 / (1 + distance), " +
			"to every corruption and severity for any γ up to the one shown."},
	}
	for _, r := range s.Summary().Robustness {
		images := ""
		if r.All.Images != nil {
			images = Range(*r.All.Images)
		}
		seeds := "one seed"
		if len(s.Seeds) > 1 {
			seeds = table.Number(r.All.SeedSD)
		}
		t.Rows = append(t.Rows, []string{
			s.Label(r.Model), s.interventionLabel(r), table.Number(r.All.Distance),
			images, seeds, table.Number(r.All.Gamma),
		})
	}
	t.Notes = append(t.Notes, s.distanceNotes()...)
	return t
}

// AgreementTable says how well the graph's scores predict each causal model's robustness to noise.
// It is empty for a study with no noise corruption.
func (s *Study) AgreementTable() table.Table {
	t := table.Table{
		Title:  "Rank correlation of the graph's scores with robustness to noise",
		Header: []string{"model", "score", "raw", "scaled", ""},
		Notes:  []string{"Spearman's, over the variables: +1 is the predicted order."},
	}
	for _, a := range s.Summary().Agreement {
		var remarks []string
		if a.Raw != nil && a.Scaled != nil && (*a.Raw > 0) != (*a.Scaled > 0) {
			remarks = append(remarks, "the scaling decides: inconclusive")
		}
		if remark := a.rankedLastRemark(); remark != "" {
			remarks = append(remarks, remark)
		}
		t.Rows = append(t.Rows, []string{
			s.Label(a.Model), ers.Predictor(a.Predictor), correlationCell(a.Raw), correlationCell(a.Scaled),
			strings.Join(remarks, "; "),
		})
	}
	t.Notes = append(t.Notes, s.distanceNotes()...)
	return t
}

func correlationCell(rho *float64) string {
	if rho == nil {
		return "all tied"
	}
	return fmt.Sprintf("%+.2f", *rho)
}

// Range writes an interval.
func Range(interval [2]float64) string {
	return table.Number(interval[0]) + " to " + table.Number(interval[1])
}

// PlusMinus writes a mean and its spread.
func PlusMinus(mean, deviation float64) string {
	return table.Number(mean) + " ± " + table.Number(deviation)
}

// meanCell writes the mean of count values. A single value has no spread to write: "± 0" would claim to be exact.
func meanCell(mean, deviation float64, count int) string {
	if count < 2 {
		return table.Number(mean)
	}
	return PlusMinus(mean, deviation)
}

func (s *Study) overSeverities(mean, deviation float64) string {
	return meanCell(mean, deviation, len(s.Severities))
}

// spreadNote explains the cells that [meanCell] writes.
func spreadNote(count int, singular, plural string) string {
	if count < 2 {
		return "There is one " + singular + ", so no spread is known."
	}
	return fmt.Sprintf("Mean ± standard deviation over %d %s.", count, plural)
}

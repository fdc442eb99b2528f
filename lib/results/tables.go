package results

import (
	"fmt"
	"slices"

	"cfrlab/lib/ers"
	"cfrlab/lib/table"
)

// Table gives each intervention's robustness beside its ERS.
func (s *Study) Table() table.Table {
	t := table.Table{
		Title:  s.Measure() + ", lower is more robust (" + s.describeAt(s.Values) + ")",
		Header: []string{"model", "intervention", "ERS", "all corruptions", "noise", "importance", "noise, scaled"},
		Notes: []string{
			"Mean ± standard deviation over severities. Scaled = raw × spatial importance; raw is primary.",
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
			s.Label(r.Model), s.interventionLabel(r), ersCell(predictions[r.Model], r.Intervention),
			PlusMinus(r.All.Distance, r.All.DistanceSD),
		}
		scaled := r.All
		if r.Noise != nil {
			row = append(row, PlusMinus(r.Noise.Distance, r.Noise.DistanceSD))
			scaled = *r.Noise
		}
		row = append(row, fmt.Sprintf("%.2f", s.Importance[r.Intervention]), PlusMinus(scaled.Scaled, scaled.ScaledSD))
		t.Rows = append(t.Rows, row)
	}
	if s.Edges == discoveredEdges {
		t.Notes = append(t.Notes, "A built-in model's ERS is the mean over the graphs that its seeds discovered.")
	}
	t.Notes = slices.Concat(t.Notes, modelNotes(s.Cards), sizeWarnings(s.Cards), s.Warnings())
	return t
}

// ersCell is empty for an intervention that has no prediction.
func ersCell(predictions []Prediction, intervention string) string {
	for _, p := range predictions {
		if p.Variable == intervention {
			return ers.Number(p.ERS)
		}
	}
	return ""
}

// interventionLabel names the value of c too, if the study has several.
func (s *Study) interventionLabel(r Robustness) string {
	if r.C != nil && len(s.Values) > 1 {
		return fmt.Sprintf("do(%s = %v)", r.Intervention, *r.C)
	}
	return Do(r.Intervention)
}

// UncertaintyTable says how far each mean distance would move with other images, and with other seeds.
func (s *Study) UncertaintyTable() table.Table {
	t := table.Table{
		Title:  "How sure each mean over all corruptions is",
		Header: []string{"model", "intervention", s.Measure(), "95% over images", "deviation over seeds", "γ"},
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
	t.Notes = append(t.Notes, s.Warnings()...)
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
		remark := ""
		if a.Raw != nil && a.Scaled != nil && (*a.Raw > 0) != (*a.Scaled > 0) {
			remark = "the scaling decides: inconclusive"
		}
		t.Rows = append(t.Rows, []string{
			s.Label(a.Model), ers.Predictor(a.Predictor), correlationCell(a.Raw), correlationCell(a.Scaled), remark,
		})
	}
	t.Notes = append(t.Notes, s.Warnings()...)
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

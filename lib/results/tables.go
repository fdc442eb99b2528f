package results

import (
	"fmt"

	"cfrlab/lib/ers"
	"cfrlab/lib/metric"
	"cfrlab/lib/table"
)

// Describe names what a distance is measured on. Every figure needs it.
func (s Setting) Describe() string {
	text := fmt.Sprintf("%s, %s profile, %s features, N = %d, c = %v", s.Dataset, s.Profile, s.Features, s.N, s.C)
	if s.Lipschitz != nil {
		text += ", held to " + s.Lipschitz.String()
	}
	if s.Steps > 0 {
		text += fmt.Sprintf(", %d steps", s.Steps)
	}
	return text
}

// Measure is what the study's distance is called. Only on Inception's features is that FID or KID.
func (s Setting) Measure() string {
	switch inception := s.Weights != ""; {
	case inception && s.Metric == metric.KID:
		return "KID"
	case inception && s.Metric == metric.Frechet:
		return "FID"
	}
	return s.Metric.Title()
}

// Table gives each intervention's robustness beside its ERS.
func (s *Study) Table() table.Table {
	t := table.Table{
		Title:  s.Measure() + ", lower is more robust (" + s.Describe() + ")",
		Header: []string{"model", "intervention", "ERS", "all corruptions", "noise", "importance", "noise, scaled"},
		Notes:  []string{"Mean ± standard deviation over severities. Scaled = raw × spatial importance; raw is primary."},
	}
	summary := s.Summary()
	for _, r := range summary.Robustness {
		score, noise, scaled := "", "", ""
		if v, err := s.Scores.Variable(r.Intervention); err == nil && s.causal(r.Model) {
			score = ers.Number(v.ERS)
		}
		if r.Noise != nil {
			noise, scaled = PlusMinus(r.Noise.Distance, r.Noise.DistanceSD), PlusMinus(r.Noise.Scaled, r.Noise.ScaledSD)
		}
		t.Rows = append(t.Rows, []string{
			s.Label(r.Model), s.do(r), score, PlusMinus(r.All.Distance, r.All.DistanceSD), noise,
			fmt.Sprintf("%.2f", s.Importance[r.Intervention]), scaled,
		})
	}
	t.Notes = append(t.Notes, sizeWarnings(s.Cards)...)
	return t
}

// do names the value too, if the study has several.
func (s *Study) do(r Robustness) string {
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
		Notes:  []string{"The model is γ-robust, with the similarity 1 / (1 + distance), to every corruption and severity for any γ up to the one shown."},
	}
	for _, r := range s.Summary().Robustness {
		images, seeds := "", "one seed"
		if r.All.Images != nil {
			images = Range(*r.All.Images)
		}
		if len(s.Seeds) > 1 {
			seeds = table.Number(r.All.SeedSD)
		}
		t.Rows = append(t.Rows, []string{s.Label(r.Model), s.do(r), table.Number(r.All.Distance), images, seeds, table.Number(r.All.Gamma)})
	}
	return t
}

// AgreementTable says how well the graph's scores predict each causal model's robustness to noise.
func (s *Study) AgreementTable() table.Table {
	t := table.Table{
		Title: "Rank correlation of the graph's scores with robustness to noise", Header: []string{"model", "score", "raw", "scaled", ""},
		Notes: []string{"Spearman's, over the variables: +1 is the predicted order."},
	}
	for _, a := range s.Summary().Agreement {
		row := []string{s.Label(a.Model), ers.Predictor(a.Predictor), "all tied", "all tied", ""}
		if a.Raw != nil && a.Scaled != nil {
			if row[2], row[3] = fmt.Sprintf("%+.2f", *a.Raw), fmt.Sprintf("%+.2f", *a.Scaled); (*a.Raw > 0) != (*a.Scaled > 0) {
				row[4] = "the scaling decides: inconclusive"
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Range writes an interval.
func Range(interval [2]float64) string {
	return table.Number(interval[0]) + " to " + table.Number(interval[1])
}

// PlusMinus writes a mean and its spread.
func PlusMinus(mean, deviation float64) string {
	return table.Number(mean) + " ± " + table.Number(deviation)
}

package results

import (
	"fmt"
	"slices"
	"strconv"

	"cfrlab/internal/sheet"
	"cfrlab/lib/ers"
	"cfrlab/lib/table"
)

// CSV is the content of results.csv, a row per cell.
func (s *Study) CSV() []byte {
	rows := [][]string{{"dataset", "model", "seed", "intervention", "corruption", "severity", "features", "n", "distance", "scaled", "c", "collapsed"}}
	for _, r := range s.Rows {
		c := sheet.Number(s.C)
		if r.Intervention == None {
			c = ""
		}
		collapsed := slices.ContainsFunc(s.Cards, func(c Card) bool { return c.Model == r.Model && c.Seed == r.Seed && c.Collapsed })
		rows = append(rows, []string{
			sheet.Text(s.Dataset), sheet.Text(r.Model), strconv.FormatInt(r.Seed, 10), sheet.Text(r.Intervention),
			sheet.Text(r.Corruption), strconv.Itoa(r.Severity), sheet.Text(s.Features), strconv.Itoa(s.N),
			sheet.Number(r.Distance), sheet.Number(r.Scaled), c, strconv.FormatBool(collapsed),
		})
	}
	return sheet.Encode(rows)
}

// Describe names what a distance is measured on. Every figure needs it.
func (s Setting) Describe() string {
	return fmt.Sprintf("%s, %s profile, %s features, N = %d, c = %v", s.Dataset, s.Profile, s.Features, s.N, s.C)
}

// Table gives each intervention's robustness beside its ERS.
func (s *Study) Table() table.Table {
	t := table.Table{
		Title:  "Fréchet distance, lower is more robust (" + s.Describe() + ")",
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
			s.Label(r.Model), Do(r.Intervention), score, PlusMinus(r.All.Distance, r.All.DistanceSD), noise,
			fmt.Sprintf("%.2f", s.Importance[r.Intervention]), scaled,
		})
	}
	t.Notes = append(t.Notes, sizeWarnings(s.Cards)...)
	for _, a := range summary.Agreement {
		t.Notes = append(t.Notes, s.sentence(a))
	}
	return t
}

func (s *Study) sentence(a Agreement) string {
	predictor := ers.Predictor(a.Predictor)
	if a.Raw == nil || a.Scaled == nil {
		return fmt.Sprintf("%s: %s or the distance is the same for every variable, so there is no ranking to compare.", s.Label(a.Model), predictor)
	}
	text := fmt.Sprintf("%s: rank correlation of %s with robustness to noise is %+.2f raw and %+.2f scaled.", s.Label(a.Model), predictor, *a.Raw, *a.Scaled)
	if (*a.Raw > 0) != (*a.Scaled > 0) {
		text += " The two disagree, so the scaling decides: inconclusive."
	}
	return text
}

// Number writes a distance to three digits.
func Number(x float64) string {
	if x >= 999.5 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// PlusMinus writes a mean and its spread.
func PlusMinus(mean, deviation float64) string { return Number(mean) + " ± " + Number(deviation) }

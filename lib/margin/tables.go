package margin

import (
	"fmt"
	"math"
	"slices"

	"cfrlab/internal/advice"

	"cfrlab/lib/table"
)

// SmoothAdvice tells the user of a model with no certificate how to get one.
var SmoothAdvice = "Sampling certifies any model that has noise on its input: give " +
	advice.Setting("--smooth SIGMA (Smooth in Go)", "Smooth a standard deviation") +
	", such as 0.25, where an image's values go from 0 to 1"

// Table gives the certified and the measured margins, with the model's quality.
func (r *Report) Table() table.Table {
	t := table.Table{
		Title:  fmt.Sprintf("Margins of %s (%s)", r.Label(), r.Describe()),
		Header: []string{"intervention"},
		Notes: []string{
			fmt.Sprintf("Margins are Euclidean norms; a level is one of 255 in every value, or %.3g. "+
				"Two test images typically lie %.3g apart.", r.Level, r.Typical),
			fmt.Sprintf("It reconstructs to %.3g levels, and the mean image to %.3g. "+
				"Measured is the median over the images.", r.Reconstruction, r.MeanImage),
		},
	}
	if r.Smoothing == nil {
		t.Header = append(t.Header,
			"certified", "in levels", "measured", "in levels", "least measured", "certified / measured")
		t.Notes = append(t.Notes, r.boundNotes()...)
	} else {
		t.Header = append(t.Header,
			"papers' bound", "certified", "in levels", "least certified", "measured", "certified / measured")
		t.Notes = append(t.Notes, r.samplingNotes()...)
	}
	hasErrors := slices.ContainsFunc(r.Interventions, func(i Intervened) bool { return i.Error != nil })
	if hasErrors {
		t.Header = append(t.Header, "error")
		t.Notes = append(t.Notes, "Error is the variable's counterfactual error, from the quality card: "+
			"0 is perfect, and 1 is doing nothing.")
	}
	for _, i := range r.Interventions {
		row := r.row(i)
		if i.Error != nil {
			row = append(row, table.Number(*i.Error))
		} else if hasErrors {
			row = append(row, "")
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// row has the margins under one intervention.
func (r *Report) row(i Intervened) []string {
	bound := numberOr(i.Least(), "none")
	measured := numberOr(i.Median(), "not measured")
	inLevels := func(margin float64) string { return numberOr(margin/r.Level, "") }
	ratio := func(certified float64) string {
		if math.IsNaN(certified) || !(i.Median() > 0) {
			return ""
		}
		return fmt.Sprintf("%.2g%%", 100*certified/i.Median())
	}
	if s := i.Sampled; s != nil {
		return []string{
			i.Label(), bound, table.Number(s.Median), inLevels(s.Median), table.Number(s.Least),
			measured, ratio(s.Median),
		}
	}
	leastMeasured := ""
	if i.Measured != nil {
		leastMeasured = table.Number(slices.Min(i.Measured))
	}
	return []string{
		i.Label(), bound, inLevels(i.Least()), measured, inLevels(i.Median()), leastMeasured, ratio(i.Least()),
	}
}

func numberOr(value float64, missing string) string {
	if math.IsNaN(value) {
		return missing
	}
	return table.Number(value)
}

// boundNotes say what the papers' bound came to, for a model that is not smoothed.
func (r *Report) boundNotes() []string {
	switch {
	case r.Refusal != "":
		return []string{r.Refusal + ".", SmoothAdvice + "."}
	case r.Margin == 0:
		return []string{"The certificate is 0: k·σ is too large for this r. " +
			"Hold the networks to constants with " +
			advice.Setting("--lipschitz (models.Config.Lipschitz).", "models.Config.Lipschitz."), SmoothAdvice + "."}
	case r.Global:
		return []string{"σ is fixed, so the certificates are global: they hold at every image."}
	}
	return nil
}

// samplingNotes say what the certificates of a smoothed model mean, and what limits them.
func (r *Report) samplingNotes() []string {
	s := r.Smoothing
	notes := []string{
		fmt.Sprintf("Certified is the median over the images, from %d pairs of noisy runs of each. "+
			"Each image's certificate holds with %.12g%% confidence.", s.Pairs, 100*s.Confidence),
		"The papers' bound is for the model without the noise. All else is for the model with it.",
	}
	if r.Refusal != "" {
		notes[1] = "All figures are for the model with the noise. The papers' bound does not cover this model."
	}
	ceiling := s.Ceiling(r.Eps)
	anyMedianIs := func(margin float64) bool {
		return slices.ContainsFunc(r.Interventions, func(i Intervened) bool { return i.SampledMedian() == margin })
	}
	if anyMedianIs(ceiling) {
		notes = append(notes, fmt.Sprintf(
			"%d pairs can certify at most %s: more %s or more noise may certify more.",
			s.Pairs, table.Number(ceiling), advice.Setting("--pairs", "Pairs")))
	}
	if ceiling > 0 && anyMedianIs(0) {
		notes = append(notes, "A certificate is 0 where the noise alone moves the output by more than r too often. "+
			"Train the model with this noise, add less noise, or raise "+advice.Setting("--r.", "R."))
	}
	return notes
}

// ConstantTable sets each upper bound beside the steepest slope that was found.
// It is empty for a model with no certificate.
func (r *Report) ConstantTable() table.Table {
	t := table.Table{
		Title:  "Lipschitz constants of " + r.Label(),
		Header: []string{"constant", "of", "upper bound", "sampled", "slack"},
		Notes: []string{"Only the upper bounds certify. " +
			"A sampled slope is a lower bound, and the true constant lies between the two."},
	}
	if r.StepLimit > 0 {
		t.Notes = append(t.Notes, CutShort(r.StepLimit)+".")
	}
	if r.Refusal != "" {
		return t
	}
	t.Rows = [][]string{
		r.A.row("a", "the decoder"),
		r.B.row("b", "the encoder's mean"),
		r.C.row("c", "the encoder's deviation"),
	}
	for _, i := range r.Interventions {
		t.Rows = append(t.Rows, i.Gain.row("gain", "the causal layer: "+i.Name))
		t.Rows = append(t.Rows, i.K.row("k", "layer and decoder: "+i.Name))
	}
	return t
}

func (b Bound) row(symbol, network string) []string {
	slack := ""
	if b.Sampled > 0 {
		slack = table.Number(b.Upper/b.Sampled) + "×"
	}
	return []string{symbol, network, table.Number(b.Upper), table.Number(b.Sampled), slack}
}

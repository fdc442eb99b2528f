package margin

import (
	"fmt"
	"slices"

	"cfrlab/lib/table"
)

// Table gives the certified and the measured margins.
func (r *Report) Table() table.Table {
	t := table.Table{
		Title: fmt.Sprintf("Margins of %s (%s)", r.Label(), r.Describe()),
		Header: []string{
			"intervention", "certified", "in levels", "measured", "in levels", "least measured", "certified / measured",
		},
		Notes: []string{
			fmt.Sprintf("Margins are Euclidean norms; a level is one of 255 in every value, or %.3g. "+
				"Two test images typically lie %.3g apart.", r.Level, r.Typical),
			fmt.Sprintf("It reconstructs to %.3g levels, and the mean image to %.3g. "+
				"Measured is the median over the images.", r.Reconstruction, r.MeanImage),
		},
	}
	for _, i := range r.Interventions {
		t.Rows = append(t.Rows, r.row(i))
	}
	switch {
	case r.Refusal != "":
		t.Notes = append(t.Notes, r.Refusal+".")
	case r.Margin == 0:
		t.Notes = append(t.Notes, "The certificate is 0: k·σ is too large for this r. "+
			"Hold the networks to constants with --lipschitz (models.Config.Lipschitz).")
	case r.Global:
		t.Notes = append(t.Notes, "σ is fixed, so the certificates are global: they hold at every image.")
	}
	return t
}

func (r *Report) row(i Intervened) []string {
	certified := []string{"none", ""}
	if i.Certificate != nil {
		certified = []string{table.Number(i.Margin), table.Number(i.Margin / r.Level)}
	}
	measured := []string{"not measured", "", ""}
	median := i.Median()
	if i.Measured != nil {
		measured = []string{table.Number(median), table.Number(median / r.Level), table.Number(slices.Min(i.Measured))}
	}
	ratio := ""
	if i.Certificate != nil && median > 0 {
		ratio = fmt.Sprintf("%.2g%%", 100*i.Margin/median)
	}
	return slices.Concat([]string{i.Label()}, certified, measured, []string{ratio})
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

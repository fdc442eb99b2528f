package margin

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/table"
)

// Lipschitz is the constants that a model's networks are held to.
type Lipschitz struct {
	A    float64 `json:"a"`    // the decoder's
	B    float64 `json:"b"`    // the encoder's mean's
	Beta float64 `json:"beta"` // each mechanism's
	// C is that of the encoder's deviation, which is then learned. Otherwise that is Sigma in every dimension.
	C     float64 `json:"c"`
	Sigma float64 `json:"sigma"`
}

func (l Lipschitz) String() string {
	if l.C > 0 {
		return fmt.Sprintf("a = %.4g, b = %.4g, β = %.4g, c = %.4g", l.A, l.B, l.Beta, l.C)
	}
	return fmt.Sprintf("a = %.4g, b = %.4g, β = %.4g, σ = %.4g", l.A, l.B, l.Beta, l.Sigma)
}

// Level is the norm of a change of one level of 255 in each of an image's values.
func Level(values int) float64 { return math.Sqrt(float64(values)) / 255 }

// Bound is a Lipschitz constant, from above and from below.
type Bound struct {
	Upper   float64 `json:"upper"`   // from the layers; the one that certifies
	Sampled float64 `json:"sampled"` // the steepest slope that was found
}

// Report is the margins of one model on some test images.
type Report struct {
	Model     string     `json:"model"`
	Dataset   string     `json:"dataset"`
	Seed      int64      `json:"seed"`
	Lipschitz *Lipschitz `json:"lipschitz,omitempty"`
	// StepLimit is the value of CFRLAB_STEP_LIMIT if that cut the model's training short, and otherwise 0.
	StepLimit int `json:"step_limit,omitempty"`
	Demand
	N int `json:"n"`
	// Level converts a norm to grey levels: see [Level]. Typical is the median distance between two test images.
	Level   float64 `json:"level"`
	Typical float64 `json:"typical_distance"`
	// Reconstruction and MeanImage are the mean absolute errors of the model and of the mean image, in levels.
	Reconstruction float64 `json:"reconstruction_error"`
	MeanImage      float64 `json:"mean_image_error"`

	// Refusal says why the model has no certificate, if it has none.
	Refusal string `json:"refusal,omitempty"`
	// Certificate is that of the first of Interventions.
	*Certificate
	A Bound `json:"a,omitzero"`
	B Bound `json:"b,omitzero"`
	C Bound `json:"c,omitzero"`
	// Global says that σ is fixed, so the certificates hold at every image and not only at these.
	Global        bool         `json:"global"`
	Interventions []Intervened `json:"interventions"`
}

// Intervened is the margins under one intervention.
type Intervened struct {
	Name string `json:"intervention"`
	// Gain is the constant of the causal layer, which is λ₁ if that is linear, and K is that of the layer and the decoder.
	Gain Bound `json:"gain,omitzero"`
	K    Bound `json:"k,omitzero"`
	// Certificate is that of the image with the least, so it holds for all of them.
	*Certificate
	// Certified and Measured have a margin for each image. One that no attack broke is measured at the distance from black to white.
	Certified []float64 `json:"certified,omitempty"`
	Measured  []float64 `json:"measured,omitempty"`
}

// Median is the middle of the measured margins, or NaN if there are none.
func (i Intervened) Median() float64 { return Median(i.Measured) }

// Least is the certified margin, or NaN if there is none.
func (i Intervened) Least() float64 {
	if i.Certificate == nil {
		return math.NaN()
	}
	return i.Margin
}

// Median is the middle of values, or NaN if there are none.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// Describe names what the margins hold under.
func (r *Report) Describe() string {
	return fmt.Sprintf("%s, r = %.3g, ε = %v, %d test images", r.Dataset, r.R, r.Eps, r.N)
}

// Collapsed reports whether the model draws hardly better than the mean image. Its margin then means nothing.
func (r *Report) Collapsed() bool { return r.Reconstruction > 0.9*r.MeanImage }

// Label is the model's name, with whether it is constrained, and a warning if it collapsed.
func (r *Report) Label() string {
	label := r.Model
	if r.Lipschitz != nil {
		label = "constrained " + label
	}
	if r.Collapsed() {
		label += " (collapsed)"
	}
	return label
}

// Table gives the certified and the measured margins.
func (r *Report) Table() table.Table {
	t := table.Table{
		Title:  fmt.Sprintf("Margins of %s (%s)", r.Label(), r.Describe()),
		Header: []string{"intervention", "certified", "in levels", "measured", "in levels", "least measured", "certified / measured"},
		Notes: []string{
			fmt.Sprintf("Margins are Euclidean norms; a level is one of 255 in every value, or %.3g. Two test images typically lie %.3g apart.", r.Level, r.Typical),
			fmt.Sprintf("It reconstructs to %.3g levels, and the mean image to %.3g. Measured is the median over the images.", r.Reconstruction, r.MeanImage),
		},
	}
	for _, i := range r.Interventions {
		row := []string{i.Name, "none", "", "not measured", "", "", ""}
		if i.Certificate != nil {
			row[1], row[2] = table.Number(i.Margin), table.Number(i.Margin/r.Level)
		}
		if i.Measured != nil {
			row[3], row[4], row[5] = table.Number(i.Median()), table.Number(i.Median()/r.Level), table.Number(slices.Min(i.Measured))
		}
		if i.Certificate != nil && i.Median() > 0 {
			row[6] = fmt.Sprintf("%.2g%%", 100*i.Margin/i.Median())
		}
		t.Rows = append(t.Rows, row)
	}
	switch {
	case r.Refusal != "":
		t.Notes = append(t.Notes, r.Refusal+".")
	case r.Margin == 0:
		t.Notes = append(t.Notes, "The certificate is 0: k·σ is too large for this r. Hold the networks to constants with --lipschitz (models.Config.Lipschitz).")
	case r.Global:
		t.Notes = append(t.Notes, "σ is fixed, so the certificates are global: they hold at every image.")
	}
	return t
}

// ConstantTable sets each upper bound beside the steepest slope that was found. It is empty for a model with no certificate.
func (r *Report) ConstantTable() table.Table {
	t := table.Table{
		Title: "Lipschitz constants of " + r.Label(), Header: []string{"constant", "of", "upper bound", "sampled", "slack"},
		Notes: []string{"Only the upper bounds certify. A sampled slope is a lower bound, and the true constant lies between the two."},
	}
	add := func(name, of string, b Bound) {
		slack := ""
		if b.Sampled > 0 {
			slack = table.Number(b.Upper/b.Sampled) + "×"
		}
		if r.Refusal == "" {
			t.Rows = append(t.Rows, []string{name, of, table.Number(b.Upper), table.Number(b.Sampled), slack})
		}
	}
	add("a", "the decoder", r.A)
	add("b", "the encoder's mean", r.B)
	add("c", "the encoder's deviation", r.C)
	for _, i := range r.Interventions {
		add("gain", "the causal layer: "+i.Name, i.Gain)
		add("k", "layer and decoder: "+i.Name, i.K)
	}
	return t
}

package margin

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// Lipschitz is the constants that a model's networks are held to.
type Lipschitz struct {
	A    float64 `json:"a"`    // the decoder's
	B    float64 `json:"b"`    // the encoder's mean's
	Beta float64 `json:"beta"` // each mechanism's
	// If C is above 0, the encoder learns its standard deviation, and C is that function's constant.
	// Otherwise the standard deviation is Sigma in every dimension.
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
	Upper   float64 `json:"upper"`   // computed from the weights; certificates use this one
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
	// Subjects groups the images by the person or object that they show, if any two show the same.
	Subjects [][]int `json:"test_subjects,omitempty"`
	// Marks are failures of the model as a whole, such as "loses identity". They can make a margin large.
	Marks []string `json:"marks,omitempty"`
	// Level converts a norm to grey levels: see [Level]. Typical is the median distance between two test images.
	Level   float64 `json:"level"`
	Typical float64 `json:"typical_distance"`
	// Reconstruction and MeanImage are the mean absolute errors of the model and of the mean image, in levels.
	Reconstruction float64 `json:"reconstruction_error"`
	MeanImage      float64 `json:"mean_image_error"`

	// Smoothing is set if noise was added to the model's input. The errors, the marks and the measured margins are
	// then those of the smoothed model. The papers' bound is always that of the model without the noise.
	Smoothing *Smoothing `json:"smoothing,omitempty"`

	// Refusal says why the papers' bound gives the model no certificate, if it gives none.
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
	// Marks are failures of the variables that it sets, such as "smile: not learned".
	Marks []string `json:"marks,omitempty"`
	// Error is the counterfactual error of the variable that it sets, from the model's quality card, if that has one.
	// 0 is perfect and 1 is doing nothing. For several variables it is the largest.
	Error *float64 `json:"counterfactual_error,omitempty"`
	// Gain is the Lipschitz constant of the causal layer, which is λ₁ if the layer is linear.
	// K is the constant of the layer and the decoder together.
	Gain Bound `json:"gain,omitzero"`
	K    Bound `json:"k,omitzero"`
	// Certificate is the smallest of the images' certificates, so it holds for all of them.
	*Certificate
	// Certified and Measured have a margin for each image.
	// If no attack broke an image, its measured margin is the distance from black to white.
	Certified []float64 `json:"certified,omitempty"`
	Measured  []float64 `json:"measured,omitempty"`
	// Sampled is the certificates by sampling, if the model is smoothed.
	Sampled *Sampled `json:"sampled,omitempty"`
}

// Label is the intervention's name, with its marks.
func (i Intervened) Label() string { return table.Marked(i.Name, i.Marks...) }

// Median is the middle of the measured margins, or NaN if there are none.
func (i Intervened) Median() float64 { return Median(i.Measured) }

// Least is the margin that the papers' bound certifies, or NaN if there is none.
func (i Intervened) Least() float64 {
	if i.Certificate == nil {
		return math.NaN()
	}
	return i.Margin
}

// SampledMedian is the middle of the margins that sampling certifies, or NaN if there are none.
func (i Intervened) SampledMedian() float64 {
	if i.Sampled == nil {
		return math.NaN()
	}
	return i.Sampled.Median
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
	text := fmt.Sprintf("%s, r = %.3g, ε = %v, %d test images", r.Dataset, r.R, r.Eps, r.N)
	text += verdict.OfSubjects(len(r.Subjects))
	if s := r.Smoothing; s != nil {
		text += fmt.Sprintf(", noise σ = %v", s.Sigma)
	}
	if r.StepLimit > 0 {
		text += ", " + CutShort(r.StepLimit)
	}
	return text
}

// CutShort says that CFRLAB_STEP_LIMIT ended a model's training early.
func CutShort(stepLimit int) string {
	return fmt.Sprintf("CFRLAB_STEP_LIMIT cut training short at %d steps", stepLimit)
}

// collapsedShare is the share of the mean image's error above which a model counts as collapsed.
const collapsedShare = 0.9

// Collapsed reports whether the model draws hardly better than the mean image. Its margin then means nothing.
func (r *Report) Collapsed() bool { return r.Reconstruction > collapsedShare*r.MeanImage }

// AllMarks lists the model's own marks. They include "collapsed" if [Report.Collapsed] says so.
func (r *Report) AllMarks() []string {
	const collapsed = "collapsed"
	if r.Collapsed() && !slices.Contains(r.Marks, collapsed) {
		return append([]string{collapsed}, r.Marks...)
	}
	return r.Marks
}

// Name is the model's, with whether it is constrained and whether it is smoothed.
func (r *Report) Name() string {
	name := r.Model
	if r.Lipschitz != nil {
		name = "constrained " + name
	}
	if r.Smoothing != nil {
		name = "smoothed " + name
	}
	return name
}

// Label is [Report.Name] with the model's own marks.
func (r *Report) Label() string { return table.Marked(r.Name(), r.AllMarks()...) }

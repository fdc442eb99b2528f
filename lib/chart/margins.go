package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"cfrlab/lib/margin"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// marginCaption says what the margins of a report mean, up to the end of its setting.
func marginCaption(r *margin.Report) string {
	s := r.Smoothing
	if s == nil {
		return "Higher is more robust. The true margin lies between the certified one, which holds for " +
			"every image, and the measured one, which is their median. Setting: " + r.Describe()
	}
	return fmt.Sprintf("Higher is more robust. The smoothed model's margin lies between the one that sampling "+
		"certifies, from %d pairs with %.12g%% confidence for each image, and the measured one. Both are medians. "+
		"The papers' bound is for the model without noise. Setting: %s", s.Pairs, 100*s.Confidence, r.Describe())
}

// Each kind of margin has its own colour, also in a chart that lacks the other kinds.
const (
	boundColour    = "#7b6fd0"
	sampledColour  = "#dd8a33"
	measuredColour = "#44aa99"
)

// marginSeries is the certified and the measured margins of some entries. A kind that none of them has is left out.
func marginSeries(entries []margin.Intervened) []Series {
	bound := Series{Name: "certified", Colour: boundColour}
	sampled := Series{Name: "certified by sampling", Colour: sampledColour}
	measured := Series{Name: "measured", Colour: measuredColour}
	for _, entry := range entries {
		bound.Add(entry.Least())
		sampled.Add(entry.SampledMedian())
		measured.Add(entry.Median())
		measured.Marks = append(measured.Marks, entry.Marks)
	}
	bound.Marks = measured.Marks
	sampled.Marks = measured.Marks
	empty := func(s Series) bool { return !slices.ContainsFunc(s.Values, finite) }
	if !empty(sampled) {
		bound.Name = "papers' bound"
	}
	if !empty(sampled) && !slices.ContainsFunc(bound.Values, func(value float64) bool { return value > 0 }) {
		bound.Name += " (0)" // which has no bar to see
	}
	return slices.DeleteFunc([]Series{bound, sampled, measured}, empty)
}

// Margins draws one model's margins under each intervention.
func Margins(r *margin.Report) *Chart {
	if err := checkReports(r); err != nil {
		return failed("margins", "%w", err)
	}
	var interventions []string
	var entries []margin.Intervened
	for _, entry := range r.Interventions {
		interventions = append(interventions, entry.Name)
		entry.Marks = slices.Concat(r.AllMarks(), entry.Marks)
		entries = append(entries, entry)
	}
	axes := Axes{Title: "Margins of " + r.Label(), X: "intervention", Y: "margin"}
	c := LogBars(axes, interventions, marginSeries(entries)...)
	c.figure.subject = r.Model
	c.Caption = marginCaption(r) + "." + qualityCaption(r)
	return c
}

// MarginsOfModels draws several models' margins side by side, each under the first intervention of its report.
func MarginsOfModels(reports ...*margin.Report) *Chart {
	if err := checkReports(reports...); err != nil {
		return failed("margins", "%w", err)
	}
	var models []string
	var entries []margin.Intervened
	for _, r := range reports {
		models = append(models, r.Name())
		entries = append(entries, firstWithAllMarks(r, r.Name()))
	}
	axes := Axes{Title: "Margins by model: " + entries[0].Name, X: "model", Y: "margin"}
	c := LogBars(axes, models, marginSeries(entries)...)
	described := reports[0]
	if i := slices.IndexFunc(reports, func(r *margin.Report) bool { return r.Smoothing != nil }); i >= 0 {
		described = reports[i]
	}
	c.Caption = marginCaption(described) + "." + qualityCaption(reports...)
	return c
}

// qualityCaption gives the errors of the reports' models, since a model that ignores its input has an endless margin.
func qualityCaption(reports ...*margin.Report) string {
	text := " Reconstruction errors, in levels: "
	for _, r := range reports {
		text += fmt.Sprintf("%s %s, ", r.Name(), table.Number(r.Reconstruction))
	}
	return text + "the mean image " + table.Number(reports[0].MeanImage) + "."
}

// firstWithAllMarks returns a report's first intervention, with the model's marks beside its own.
// A chart of several reports has no one label to put them on, so they follow the report's name in that chart.
func firstWithAllMarks(r *margin.Report, name string) margin.Intervened {
	first := r.Interventions[0]
	if marks := slices.Concat(r.AllMarks(), first.Marks); len(marks) > 0 {
		first.Marks = []string{table.Marked(name, marks...)}
	}
	return first
}

func checkReports(reports ...*margin.Report) error {
	if len(reports) == 0 || slices.Contains(reports, nil) {
		return errors.New("there are no reports")
	}
	for _, r := range reports {
		if len(r.Interventions) == 0 {
			return fmt.Errorf("the report of %s has no margins", r.Model)
		}
	}
	return nil
}

// Variable is a quantity that reports differ in.
type Variable struct {
	name string
	of   func(*margin.Report) float64
}

// The quantities that margins are drawn against.
var (
	R       = Variable{name: "r", of: func(r *margin.Report) float64 { return r.R }}
	Eps     = Variable{name: "ε", of: func(r *margin.Report) float64 { return r.Eps }}
	Lambda1 = Variable{name: "λ₁", of: func(r *margin.Report) float64 { return r.Interventions[0].Gain.Upper }}
)

// MarginsAgainst draws the margins under the first intervention of each report, against x.
// Reports with the same x, such as those of several seeds, make one point.
func MarginsAgainst(x Variable, reports ...*margin.Report) *Chart {
	if err := checkReports(reports...); err != nil {
		return failed("margins", "%w", err)
	}
	const sameX = 1e-9
	byX := func(a, b *margin.Report) int { return cmp.Compare(x.of(a), x.of(b)) }
	var xs []float64
	var entries []margin.Intervened
	for _, r := range slices.SortedStableFunc(slices.Values(reports), byX) {
		entry := firstWithAllMarks(r, fmt.Sprintf("%s = %s", x.name, tickLabel(x.of(r))))
		last := len(xs) - 1
		if last >= 0 && math.Abs(xs[last]-x.of(r)) < sameX {
			entries[last] = pool(entries[last], entry)
			continue
		}
		xs = append(xs, x.of(r))
		entries = append(entries, entry)
	}
	axes := Axes{Title: "Margin against " + x.name + ": " + reports[0].Name(), X: x.name, Y: "margin"}
	series := marginSeries(entries)
	c := LogLines(axes, xs, series...)
	if anyValue(series, func(margin float64) bool { return margin == 0 }) { // which a logarithmic axis would hide
		c = Lines(axes, xs, series...)
	}
	c.figure.subject = reports[0].Model
	c.Caption = marginCaption(reports[0]) + ", but for " + x.name + "."
	return c
}

// MarginsAgainstLambda1 is [MarginsAgainst] λ₁, for every report of a sweep.
func MarginsAgainstLambda1(sweep *results.Lambda1Sweep) *Chart {
	if sweep == nil {
		return failed("margins", "there is no sweep of λ₁")
	}
	return MarginsAgainst(Lambda1, slices.Concat(sweep.Reports...)...)
}

// pool joins the measured margins of a and b, and keeps the certificate that holds for both.
func pool(a, b margin.Intervened) margin.Intervened {
	a.Measured = slices.Concat(a.Measured, b.Measured)
	a.Marks = slices.Compact(slices.Concat(a.Marks, b.Marks))
	if b.Certificate == nil || b.Least() < a.Least() {
		a.Certificate = b.Certificate
	}
	if a.Sampled != nil && b.Sampled != nil {
		a.Sampled = &margin.Sampled{Certified: slices.Concat(a.Sampled.Certified, b.Sampled.Certified)}
		a.Sampled.Median = margin.Median(a.Sampled.Certified)
	}
	return a
}

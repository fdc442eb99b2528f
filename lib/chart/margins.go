package chart

import (
	"cmp"
	"math"
	"slices"

	"cfrlab/lib/margin"
)

const marginAxis, marginCaption = "margin", "Higher is more robust. The true margin lies between the certified one, which holds for every image, and the measured one, which is their median. Setting: "

// marginSeries is the certified and the measured margins of some entries, less a series that has none.
func marginSeries(entries []margin.Intervened) []Series {
	certified, measured := Series{Name: "certified"}, Series{Name: "measured"}
	for _, i := range entries {
		certified.Values, measured.Values = append(certified.Values, i.Least()), append(measured.Values, i.Median())
	}
	return slices.DeleteFunc([]Series{certified, measured}, func(s Series) bool { return !anyValue([]Series{s}, finite) })
}

// Margins draws one model's margins under each intervention.
func Margins(r *margin.Report) *Chart {
	var categories []string
	for _, i := range r.Interventions {
		categories = append(categories, i.Name)
	}
	c := LogBars(Axes{"Margins of " + r.Label(), "intervention", marginAxis}, categories, marginSeries(r.Interventions)...)
	c.Caption = marginCaption + r.Describe() + "."
	return c
}

// MarginsOfModels draws several models' margins under the first intervention of each, such as a causal model's beside its twin's.
func MarginsOfModels(reports ...*margin.Report) *Chart {
	if len(reports) == 0 {
		return failed("margins", "there are no reports")
	}
	var categories []string
	var entries []margin.Intervened
	for _, r := range reports {
		categories, entries = append(categories, r.Label()), append(entries, r.Interventions[0])
	}
	c := LogBars(Axes{"Margins by model: " + entries[0].Name, "model", marginAxis}, categories, marginSeries(entries)...)
	c.Caption = marginCaption + reports[0].Describe() + "."
	return c
}

// Variable is what reports differ in.
type Variable struct {
	name string
	of   func(*margin.Report) float64
}

// The variables that margins are drawn against.
var (
	R       = Variable{"r", func(r *margin.Report) float64 { return r.R }}
	Eps     = Variable{"ε", func(r *margin.Report) float64 { return r.Eps }}
	Lambda1 = Variable{"λ₁", func(r *margin.Report) float64 { return r.Interventions[0].Gain.Upper }}
)

// MarginsAgainst draws the margins under the first intervention of each report. Reports at one value, such as seeds, are pooled.
func MarginsAgainst(x Variable, reports ...*margin.Report) *Chart {
	if len(reports) == 0 {
		return failed("margins", "there are no reports")
	}
	var xs []float64
	var entries []margin.Intervened
	for _, r := range slices.SortedStableFunc(slices.Values(reports), func(a, b *margin.Report) int { return cmp.Compare(x.of(a), x.of(b)) }) {
		if last := len(xs) - 1; last >= 0 && math.Abs(xs[last]-x.of(r)) < 1e-9 {
			entries[last].Measured = slices.Concat(entries[last].Measured, r.Interventions[0].Measured)
			continue
		}
		xs, entries = append(xs, x.of(r)), append(entries, r.Interventions[0])
	}
	c := LogLines(Axes{"Margin against " + x.name + ": " + reports[0].Label(), x.name, marginAxis}, xs, marginSeries(entries)...)
	c.Caption = marginCaption + reports[0].Describe() + ", but for " + x.name + "."
	return c
}

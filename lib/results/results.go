// Package results holds what a robustness study measured. It summarises the measurements, lays them out as
// tables, and reads and writes their files. It needs no backend.
//
// A [Study] is a grid of [Row]s: one distance for each model, seed, intervention, corruption and severity.
// Lower is more robust. Package claims judges a study; its verdicts are stored here, as [Claim]s.
//
// Read results.go first, then filter.go and summary.go. cases.go is about categories, and marked.go about marks.
package results

import (
	"context"
	"slices"
	"strings"

	"cfrlab/lib/ers"
	"cfrlab/lib/picture"
)

// None is the intervention of plain reconstruction.
const None = "none"

// Study is a finished grid. One study has one extractor and one N, so its distances can be compared.
type Study struct {
	Setting
	Scores     *ers.Scores        // of the graph that the models were given
	Importance map[string]float64 // spatial importance, by intervention
	Cards      []Card             // one for each model and seed
	Rows       []Row
	// Redraw runs a model again on some images of one of the last seed's rows.
	// It is nil in a study that was read from files, which has no models.
	Redraw func(context.Context, Row) (Drift, error) `json:"-"`

	// saved is the summary, once the study has been judged or read from a folder.
	saved *Summary
}

// Row is one cell of the grid: the distance between the counterfactuals
// of corrupted and of clean images. Lower is more robust.
type Row struct {
	Model        string
	Seed         int64
	Intervention string
	C            float64 // 0 for None, and for an intervention that sets only categories
	Value        string  // the word that a category is set to: see [Case]
	Corruption   string
	Severity     int
	Distance     float64
	Scaled       float64 // Distance × the intervention's spatial importance
	// Low and High are the 95% interval of Distance over test images, or over their subjects.
	Low, High Optional
	// Influence is each test image's effect on Distance, as in metric.Measurement. See [InfluenceFile].
	Influence []float32
}

// Reach is how far the row's interval goes from its distance, on the longer side.
func (r Row) Reach() float64 { return max(r.High.Value-r.Distance, r.Distance-r.Low.Value) }

// HasIntervals reports whether every row has its own interval over test images. The earliest studies have none.
func (s *Study) HasIntervals() bool {
	return !slices.ContainsFunc(s.Rows, func(r Row) bool { return !r.Low.Known || !r.High.Known })
}

// Drift shows a row in pictures: a few test images, clean and corrupted, and the model's counterfactuals of both.
type Drift struct {
	Names                    []string
	Clean, Corrupted         []*picture.Image
	FromClean, FromCorrupted []*picture.Image
}

// Gamma turns a distance into a similarity: a model is γ-robust in a cell for every γ up to it.
func Gamma(distance float64) float64 { return 1 / (1 + max(distance, 0)) }

// Collapsed reports whether the model collapsed for any seed.
func (s *Study) Collapsed(model string) bool {
	return slices.ContainsFunc(s.Cards, func(c Card) bool { return c.Model == model && c.Collapsed })
}

// Measured lists the interventions that a model has rows for. A plain twin has only [None].
func (s *Study) Measured(model string) []string {
	hasRows := map[string]bool{}
	for i := range s.Rows {
		if r := &s.Rows[i]; r.Model == model {
			hasRows[r.Intervention] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Interventions), func(name string) bool { return !hasRows[name] })
}

// Causal reports whether a model follows a graph: it is no twin, and was measured under an intervention.
func (s *Study) Causal(model string) bool {
	intervenes := slices.ContainsFunc(s.Measured(model), func(name string) bool { return name != None })
	return intervenes && !slices.Contains(s.Twins, model)
}

// Card returns the quality of a model on a seed. It is empty if the study has none.
func (s *Study) Card(model string, seed int64) Card {
	for _, card := range s.Cards {
		if card.Model == model && card.Seed == seed {
			return card
		}
	}
	return Card{}
}

const jointSeparator = "+"

// Joint is the name of an intervention on several variables at once.
func Joint(variables ...string) string { return strings.Join(variables, jointSeparator) }

// Do is how an intervention is written: "do(angle)", or "reconstruction" for [None].
func Do(intervention string) string {
	if intervention == None {
		return "reconstruction"
	}
	return "do(" + intervention + ")"
}

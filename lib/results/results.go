// Package results holds what a robustness study measured, and summarises and
// saves it. It needs no backend.
package results

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/ers"
)

// None is the intervention of plain reconstruction.
const None = "none"

// Study is a finished grid. One study has one extractor and one N, so its distances can be compared.
type Study struct {
	Setting
	Scores     *ers.Scores        // of the graph that the models were given
	Importance map[string]float64 // spatial importance, by intervention
	Cards      []Card             // one per model and seed
	Rows       []Row
}

// Setting is what every figure of a study is conditional on.
type Setting struct {
	Dataset       string   `json:"dataset"`
	DatasetKey    string   `json:"dataset_key"`
	Graph         string   `json:"graph,omitempty"`
	Profile       string   `json:"profile"`
	Backend       string   `json:"backend"`
	Features      string   `json:"features"`
	FeaturesKey   string   `json:"features_key"`
	N             int      `json:"n"`
	C             float64  `json:"c"`
	Models        []string `json:"models"`
	Twins         []string `json:"twins,omitempty"` // the models that do not use the graph
	Layer         string   `json:"layer,omitempty"` // as asked for; by default each model has its own
	Edges         string   `json:"edges,omitempty"`
	Seeds         []int64  `json:"seeds"`
	Interventions []string `json:"interventions"` // the variables, if a model has do, and then None
	Corruptions   []string `json:"corruptions"`
	Severities    []int    `json:"severities"`
}

// Row is one cell of the grid: the Fréchet distance between the counterfactuals
// of corrupted and of clean images. Lower is more robust.
type Row struct {
	Model        string
	Seed         int64
	Intervention string
	Corruption   string
	Severity     int
	Distance     float64
	Scaled       float64 // Distance × the intervention's spatial importance
}

// Filter chooses rows. An empty field chooses all.
type Filter struct {
	Model        string
	Intervention string
	Corruptions  []string
	Severity     int
	Scaled       bool // take Scaled, and not Distance
}

// Spread returns the mean of the chosen rows, and the standard deviation over
// severities of that mean, as the papers report. With no rows the mean is NaN.
func (s *Study) Spread(f Filter) (mean, deviation float64) {
	bySeverity := map[int][]float64{}
	for _, r := range s.Rows {
		if (f.Model == "" || f.Model == r.Model) && (f.Intervention == "" || f.Intervention == r.Intervention) &&
			(f.Corruptions == nil || slices.Contains(f.Corruptions, r.Corruption)) && (f.Severity == 0 || f.Severity == r.Severity) {
			value := r.Distance
			if f.Scaled {
				value = r.Scaled
			}
			bySeverity[r.Severity] = append(bySeverity[r.Severity], value)
		}
	}
	var means []float64
	for _, severity := range s.Severities {
		if values := bySeverity[severity]; values != nil {
			means = append(means, stat.Mean(values, nil))
		}
	}
	switch len(means) {
	case 0:
		return math.NaN(), 0
	case 1:
		return means[0], 0
	}
	return stat.MeanStdDev(means, nil)
}

// Noises lists the study's noise corruptions, which are the ones that ERS speaks of.
func (s *Study) Noises() []string {
	noises := []string{}
	for _, name := range s.Corruptions {
		if slices.Contains([]string{"gaussian_noise", "shot_noise", "impulse_noise", "speckle_noise"}, name) {
			noises = append(noises, name)
		}
	}
	return noises
}

// Collapsed reports whether the model collapsed for any seed.
func (s *Study) Collapsed(model string) bool {
	return slices.ContainsFunc(s.Cards, func(c Card) bool { return c.Model == model && c.Collapsed })
}

// Measured lists the interventions that a model has rows for: a plain twin has only [None].
func (s *Study) Measured(model string) []string {
	return slices.DeleteFunc(slices.Clone(s.Interventions), func(intervention string) bool {
		return !slices.ContainsFunc(s.Rows, func(r Row) bool { return r.Model == model && r.Intervention == intervention })
	})
}

// causal reports whether the graph's scores speak of a model: they do not of a twin.
func (s *Study) causal(model string) bool { return !slices.Contains(s.Twins, model) }

// Label is the model's name, with a warning if it collapsed.
func (s *Study) Label(model string) string { return label(model, s.Collapsed(model)) }

func label(name string, collapsed bool) string {
	if collapsed {
		return name + " (collapsed)"
	}
	return name
}

// Do is how an intervention is written.
func Do(intervention string) string {
	if intervention == None {
		return "reconstruction"
	}
	return "do(" + intervention + ")"
}

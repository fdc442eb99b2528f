// Package results holds what a robustness study measured, and summarises and
// saves it. It needs no backend.
package results

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/ers"
	"cfrlab/lib/margin"
	"cfrlab/lib/metric"
	"cfrlab/lib/verdict"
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

	// saved is the summary, once it is settled or read.
	saved *Summary
}

// Setting is what every figure of a study is conditional on.
type Setting struct {
	Dataset    string `json:"dataset"`
	DatasetKey string `json:"dataset_key"`
	Graph      string `json:"graph,omitempty"`
	// Benchmark is set if the data and the graph are those of the papers: see dataset.Info.
	Benchmark string            `json:"benchmark,omitempty"`
	Size      [2]int            `json:"size,omitzero"`
	Notes     []string          `json:"notes,omitempty"` // on how the data was read
	Versions  map[string]string `json:"versions,omitempty"`

	Profile     string        `json:"profile"`
	Backend     string        `json:"backend"`
	Features    string        `json:"features"`
	FeaturesKey string        `json:"features_key"`
	Weights     string        `json:"weights,omitempty"` // the extractor's pretrained ones
	Metric      metric.Metric `json:"metric,omitempty"`
	N           int           `json:"n"`
	// C is the first of Values. Claims, and figures that name no other, are at C.
	C      float64   `json:"c"`
	Values []float64 `json:"c_values,omitempty"`

	Models        []string          `json:"models"`
	Twins         []string          `json:"twins,omitempty"` // the models that do not use the graph
	Layer         string            `json:"layer,omitempty"` // as asked for; by default each model has its own
	Edges         string            `json:"edges,omitempty"`
	Steps         int               `json:"steps,omitempty"`
	Batch         int               `json:"batch,omitempty"`
	Free          *int              `json:"free,omitempty"`
	Lipschitz     *margin.Lipschitz `json:"lipschitz,omitempty"`
	Seeds         []int64           `json:"seeds"`
	Interventions []string          `json:"interventions"` // the variables and joint ones, if a model has do, and then None
	Corruptions   []string          `json:"corruptions"`
	Severities    []int             `json:"severities"`

	// Own lists the models whose networks are the user's. The profile, the layer and the edges say
	// nothing of them, and they belong to no family, whatever their names.
	Own []string `json:"own_models,omitempty"`
	// StepLimit is the value of CFRLAB_STEP_LIMIT if that cut any training short, and otherwise 0.
	StepLimit int `json:"step_limit,omitempty"`
	// Extrapolated says that a value of c lies far outside the labels.
	Extrapolated bool `json:"extrapolated,omitempty"`
}

// Row is one cell of the grid: the distance between the counterfactuals
// of corrupted and of clean images. Lower is more robust.
type Row struct {
	Model        string
	Seed         int64
	Intervention string
	C            float64 // 0 for None
	Corruption   string
	Severity     int
	Distance     float64
	Scaled       float64 // Distance × the intervention's spatial importance
	// Low and High are the 95% interval of Distance over test images.
	Low, High Optional
	// Influence is each test image's, as in [metric.Measurement]. Files do not keep it.
	Influence []float32
}

// Gamma is the similarity of a distance: a model is γ-robust in a cell for every γ up to it.
func Gamma(distance float64) float64 { return 1 / (1 + max(distance, 0)) }

// Filter chooses rows. An empty field chooses all.
type Filter struct {
	Model        string
	Intervention string
	Corruptions  []string
	Severity     int
	Scaled       bool     // take Scaled, and not Distance
	C            *float64 // by default the study's first
}

// chosen yields the rows of a filter, each with the factor that the filter scales it by.
func (s *Study) chosen(f Filter) iter.Seq2[*Row, float64] {
	c := *cmp.Or(f.C, &s.C)
	return func(yield func(*Row, float64) bool) {
		for i := range s.Rows {
			r, factor := &s.Rows[i], 1.0
			if f.Model != "" && f.Model != r.Model || f.Intervention != "" && f.Intervention != r.Intervention || r.Intervention != None && r.C != c ||
				f.Corruptions != nil && !slices.Contains(f.Corruptions, r.Corruption) || f.Severity != 0 && f.Severity != r.Severity {
				continue
			}
			if f.Scaled {
				factor = s.Importance[r.Intervention]
			}
			if !yield(r, factor) {
				return
			}
		}
	}
}

// sample is the mean, on each seed, of the rows that any of the filters choose.
func (s *Study) sample(filters ...Filter) verdict.Sample {
	sample, count := make(verdict.Sample, len(s.Seeds)), 0
	for k := range sample {
		sample[k].Influence = make([]float32, s.N)
	}
	for _, f := range filters {
		for r, factor := range s.chosen(f) {
			mean := &sample[slices.Index(s.Seeds, r.Seed)]
			mean.Value, count = mean.Value+factor*r.Distance, count+1
			for i, influence := range r.Influence {
				mean.Influence[i] += float32(factor) * influence
			}
		}
	}
	share := float64(len(sample)) / float64(max(count, 1))
	for k, mean := range sample {
		sample[k].Value *= share
		for i := range mean.Influence {
			mean.Influence[i] *= float32(share)
		}
	}
	return sample
}

// Spread returns the mean of the chosen rows, and the standard deviation over
// severities of that mean, as the papers report. With no rows the mean is NaN.
func (s *Study) Spread(f Filter) (mean, deviation float64) {
	bySeverity := map[int][]float64{}
	for r, factor := range s.chosen(f) {
		bySeverity[r.Severity] = append(bySeverity[r.Severity], factor*r.Distance)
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

// Joint is the name of an intervention on several variables at once.
func Joint(variables ...string) string { return strings.Join(variables, "+") }

// Do is how an intervention is written.
func Do(intervention string) string {
	if intervention == None {
		return "reconstruction"
	}
	return "do(" + intervention + ")"
}

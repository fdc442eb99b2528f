package results

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/ers"
)

// Summary is the content of summary.json.
type Summary struct {
	Format int `json:"format"`
	Setting
	ERS        *ers.Scores        `json:"ers"`
	Importance map[string]float64 `json:"importance"`
	Quality    []Card             `json:"quality"`
	Robustness []Robustness       `json:"robustness"`
	Agreement  []Agreement        `json:"agreement"`
}

// Robustness is one intervention on one model, over all seeds.
type Robustness struct {
	Model        string   `json:"model"`
	Intervention string   `json:"intervention"`
	Collapsed    bool     `json:"collapsed"`
	All          Measure  `json:"all"`
	Noise        *Measure `json:"noise"` // nil if the study has no noise corruption
}

// Measure is a mean over corruptions and severities, with its standard deviation over severities.
type Measure struct {
	Distance   float64 `json:"distance"`
	DistanceSD float64 `json:"distance_sd"`
	Scaled     float64 `json:"scaled"`
	ScaledSD   float64 `json:"scaled_sd"`
}

// Agreement is how well a graph's score predicts a model's robustness to noise:
// Spearman's correlation over the variables, 1 for the predicted order and -1
// for its reverse. It is nil if either side is the same for all variables.
type Agreement struct {
	Model     string   `json:"model"`
	Predictor string   `json:"predictor"` // ers, lambda1_after or gain
	Raw       *float64 `json:"raw"`
	Scaled    *float64 `json:"scaled"`
}

// Summary condenses the grid.
func (s *Study) Summary() Summary {
	summary := Summary{Format: 1, Setting: s.Setting, ERS: s.Scores, Importance: s.Importance, Quality: s.Cards, Agreement: []Agreement{}}
	noises := s.Noises()
	for _, model := range s.Models {
		for _, intervention := range s.Measured(model) {
			r := Robustness{model, intervention, s.Collapsed(model), s.measure(model, intervention, nil), nil}
			if len(noises) > 0 {
				r.Noise = new(s.measure(model, intervention, noises))
			}
			summary.Robustness = append(summary.Robustness, r)
		}
		if len(noises) > 0 && s.causal(model) {
			summary.Agreement = append(summary.Agreement, s.agreements(model, noises)...)
		}
	}
	return summary
}

func (s *Study) measure(model, intervention string, corruptions []string) (m Measure) {
	f := Filter{Model: model, Intervention: intervention, Corruptions: corruptions}
	m.Distance, m.DistanceSD = s.Spread(f)
	f.Scaled = true
	m.Scaled, m.ScaledSD = s.Spread(f)
	return m
}

var predictors = []string{"ers", "lambda1_after", "gain"}

// predicted gives each predictor over the variables by rank, signed so that lower is more robust.
func (s *Study) predicted() [][]float64 {
	predicted := make([][]float64, len(predictors))
	for _, v := range s.Scores.Variables {
		for k, value := range []float64{-v.ERS, v.Lambda1After, v.Gain} {
			predicted[k] = append(predicted[k], value)
		}
	}
	return predicted
}

func (s *Study) agreements(model string, corruptions []string) (all []Agreement) {
	var raw, scaled []float64
	for _, v := range s.Scores.Variables {
		m := s.measure(model, v.Name, corruptions)
		raw, scaled = append(raw, m.Distance), append(scaled, m.Scaled)
	}
	for k, predicted := range s.predicted() {
		all = append(all, Agreement{model, predictors[k], Spearman(predicted, raw), Spearman(predicted, scaled)})
	}
	return all
}

// Spearman is the rank correlation of a and b, with ties at their mean rank.
// It is nil if either is constant.
func Spearman(a, b []float64) *float64 {
	midRanks := func(values []float64) []float64 {
		ranks, tied := ers.Ranks(values), map[int]float64{}
		for _, rank := range ranks {
			tied[rank]++
		}
		values = slices.Clone(values)
		for i, rank := range ranks {
			values[i] = float64(rank) + (tied[rank]-1)/2
		}
		return values
	}
	if rho := stat.Correlation(midRanks(a), midRanks(b), nil); !math.IsNaN(rho) {
		return &rho
	}
	return nil
}

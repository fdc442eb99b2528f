package results

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/ers"
	"cfrlab/lib/verdict"
)

// Summary is the content of summary.json.
type Summary struct {
	Format int `json:"format"`
	Setting
	ERS          *ers.Scores        `json:"ers"`
	Importance   map[string]float64 `json:"importance"`
	Quality      []Card             `json:"quality"`
	Robustness   []Robustness       `json:"robustness"`
	Agreement    []Agreement        `json:"agreement"`
	Claims       []Claim            `json:"claims"`
	AgainstTwins []TwinResult       `json:"against_twins"`
}

// Robustness is one intervention on one model, over all seeds.
type Robustness struct {
	Model        string   `json:"model"`
	Intervention string   `json:"intervention"`
	C            *float64 `json:"c"` // nil for [None]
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
	// Images is the 95% interval of Distance over test images.
	Images *[2]float64 `json:"images_interval,omitempty"`
	BySeed []float64   `json:"by_seed,omitempty"`
	SeedSD float64     `json:"seed_sd"`
	// Gamma is the largest γ for which the model is γ-robust in every one of the cells.
	Gamma float64 `json:"gamma"`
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

// Summary condenses the grid, and judges the papers' claims.
func (s *Study) Summary() Summary {
	if s.saved != nil {
		return *s.saved
	}
	b := verdict.NewBootstrap(s.N)
	summary := s.summarise(b)
	summary.Claims, summary.AgainstTwins = s.judge(b), s.againstTwins(b)
	return summary
}

// Settle works out the summary once, for all the tables and charts that ask for it. Change no row afterwards.
func (s *Study) Settle() { s.saved = new(s.Summary()) }

// summarise gives no intervals if b is nil.
func (s *Study) summarise(b *verdict.Bootstrap) Summary {
	summary := Summary{Format: 1, Setting: s.Setting, ERS: s.Scores, Importance: s.Importance, Quality: s.Cards, Agreement: []Agreement{}}
	noises := s.Noises()
	for _, model := range s.Models {
		for _, intervention := range s.Measured(model) {
			for _, c := range s.valuesOf(intervention) {
				f := Filter{Model: model, Intervention: intervention, C: c}
				r := Robustness{model, intervention, c, s.Collapsed(model), s.measure(b, f), nil}
				if f.Corruptions = noises; len(noises) > 0 {
					r.Noise = new(s.measure(b, f))
				}
				summary.Robustness = append(summary.Robustness, r)
			}
		}
		if len(noises) > 0 && s.causal(model) {
			summary.Agreement = append(summary.Agreement, s.agreements(model, noises)...)
		}
	}
	return summary
}

// valuesOf lists the values of c that an intervention was measured at: for [None], only nil.
func (s *Study) valuesOf(intervention string) (values []*float64) {
	if intervention == None {
		return []*float64{nil}
	}
	for _, c := range s.Values {
		values = append(values, &c)
	}
	return values
}

func (s *Study) measure(b *verdict.Bootstrap, f Filter) (m Measure) {
	m.Distance, m.DistanceSD = s.Spread(f)
	m.Scaled, m.ScaledSD = m.Distance*s.Importance[f.Intervention], m.DistanceSD*s.Importance[f.Intervention]
	m.Gamma = 1
	for r := range s.chosen(f) {
		m.Gamma = min(m.Gamma, Gamma(r.Distance))
	}
	influence := make([]float32, s.N)
	for _, mean := range s.sample(f) {
		m.BySeed = append(m.BySeed, mean.Value)
		for i, value := range mean.Influence {
			influence[i] += value / float32(len(s.Seeds))
		}
	}
	if m.SeedSD = seeded(m.BySeed).SD; b != nil {
		m.Images = new(Interval(b, m.Distance, influence))
	}
	return m
}

// Interval is the 95% interval of a distance over test images.
func Interval(b *verdict.Bootstrap, distance float64, influence []float32) [2]float64 {
	reach := b.Reach(influence)
	return [2]float64{max(distance-reach[0], min(distance, 0)), distance + reach[1]}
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
		mean, _ := s.Spread(Filter{Model: model, Intervention: v.Name, Corruptions: corruptions})
		raw, scaled = append(raw, mean), append(scaled, mean*s.Importance[v.Name])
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

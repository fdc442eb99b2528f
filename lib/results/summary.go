package results

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/ers"
	"cfrlab/lib/verdict"
)

// newestFormat is the newest version of summary.json. It has categories and subjects, which a reader of
// format 1 would get wrong. A study with neither is still written in format 1.
const newestFormat = 2

func (s Setting) format() int {
	if len(s.Categories) > 0 || len(s.Subjects) > 0 {
		return newestFormat
	}
	return 1
}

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
// An intervention on categories has an entry for each value, after one that pools them.
type Robustness struct {
	Model        string   `json:"model"`
	Intervention string   `json:"intervention"`
	C            *float64 `json:"c"`               // nil if no variable is set to c
	Value        string   `json:"value,omitempty"` // see [Case]; empty in the entry that pools the values
	Collapsed    bool     `json:"collapsed"`
	Marks        []Mark   `json:"marks,omitempty"` // the model's, and those of the intervention's variables
	All          Measure  `json:"all"`
	Noise        *Measure `json:"noise"` // nil if the study has no noise corruption
	// TrainedOn lists the corruptions that the model saw in training, and Unseen is the mean over the others.
	// Unseen is nil if it saw none or all.
	TrainedOn []string `json:"trained_on,omitempty"`
	Unseen    *Measure `json:"unseen,omitempty"`
}

// Measure is a mean over corruptions and severities, with its standard deviation over severities.
type Measure struct {
	Distance   float64 `json:"distance"`
	DistanceSD float64 `json:"distance_sd"`
	Scaled     float64 `json:"scaled"`
	ScaledSD   float64 `json:"scaled_sd"`
	// Images is the 95% interval of Distance over test images, or over their subjects.
	Images *[2]float64 `json:"images_interval,omitempty"`
	BySeed []float64   `json:"by_seed,omitempty"`
	SeedSD float64     `json:"seed_sd"`
	// Gamma is the largest γ for which the model is γ-robust in every one of the cells.
	Gamma float64 `json:"gamma"`
}

// Seeded is a mean over seeds, with their standard deviation (0 for one seed).
type Seeded struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

func meanAndSD(values []float64) Seeded {
	if len(values) == 1 {
		return Seeded{Mean: values[0]}
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	return Seeded{Mean: mean, SD: deviation}
}

// Summary condenses the grid. It has verdicts if the study was run, read from a folder, or given to claims.Judge.
func (s *Study) Summary() Summary {
	if s.saved != nil {
		summary := *s.saved
		summary.Setting = s.Setting // to which the command line adds after the study has run
		return summary
	}
	return s.summarise(s.Bootstrap())
}

// Record stores the verdicts on a study, and works out its summary once for all the tables and charts that need it.
// Change no row afterwards.
func (s *Study) Record(claims []Claim, againstTwins []TwinResult) {
	summary := s.summarise(s.Bootstrap())
	summary.Claims = claims
	summary.AgainstTwins = againstTwins
	s.saved = &summary
}

// summarise gives no intervals if b is nil.
func (s *Study) summarise(b *verdict.Bootstrap) Summary {
	summary := Summary{
		Format:     s.format(),
		Setting:    s.Setting,
		ERS:        s.Scores,
		Importance: s.Importance,
		Quality:    s.Cards,
		Agreement:  []Agreement{},
	}
	noises := s.Noises()
	for _, model := range s.Models {
		for _, intervention := range s.Measured(model) {
			for _, f := range s.entries(model, intervention) {
				summary.Robustness = append(summary.Robustness, s.robustness(b, f))
			}
		}
		if len(noises) > 0 {
			summary.Agreement = append(summary.Agreement, s.agreements(model, noises)...)
		}
	}
	return summary
}

// entries has a filter for each [Robustness] of a model under an intervention.
func (s *Study) entries(model, intervention string) []Filter {
	atEachC := []*float64{nil}
	if s.SetsC(intervention) {
		atEachC = nil
		for _, c := range s.Values {
			atEachC = append(atEachC, &c)
		}
	}
	const pooled = ""
	values := slices.Compact(append([]string{pooled}, s.valuesOf(intervention)...))
	var filters []Filter
	for _, c := range atEachC {
		for _, value := range values {
			filters = append(filters, Filter{Model: model, Intervention: intervention, C: c, Value: value})
		}
	}
	return filters
}

func (s *Study) robustness(b *verdict.Bootstrap, f Filter) Robustness {
	r := Robustness{
		Model: f.Model, Intervention: f.Intervention, C: f.C, Value: f.Value,
		Collapsed: s.Collapsed(f.Model), Marks: s.Marks(f.Model, f.Intervention), All: s.measure(b, f),
	}
	if f.Corruptions = s.Noises(); len(f.Corruptions) > 0 {
		r.Noise = new(s.measure(b, f))
	}
	r.TrainedOn = s.TrainedAmong(f.Model, nil)
	f.Corruptions = s.untrainedCorruptions(f.Model)
	if len(r.TrainedOn) > 0 && len(f.Corruptions) > 0 {
		r.Unseen = new(s.measure(b, f))
	}
	return r
}

func (s *Study) measure(b *verdict.Bootstrap, f Filter) Measure {
	m := Measure{Gamma: 1}
	m.Distance, m.DistanceSD = s.spread(f)
	m.Scaled = m.Distance * s.Importance[f.Intervention]
	m.ScaledSD = m.DistanceSD * s.Importance[f.Intervention]
	for r := range s.chosen(f) {
		m.Gamma = min(m.Gamma, Gamma(r.Distance))
	}
	influence := make([]float32, s.N)
	for _, mean := range s.Sample(f) {
		m.BySeed = append(m.BySeed, mean.Value)
		for i, value := range mean.Influence {
			influence[i] += value / float32(len(s.Seeds))
		}
	}
	m.SeedSD = meanAndSD(m.BySeed).SD
	if b != nil {
		m.Images = new(Interval(b, m.Distance, influence))
	}
	return m
}

// Interval is the 95% interval of a distance over test images. It stops at 0, unless the distance is negative.
func Interval(b *verdict.Bootstrap, distance float64, influence []float32) [2]float64 {
	reach := b.Reach(influence)
	lowest := min(distance, 0)
	return [2]float64{max(distance-reach[0], lowest), distance + reach[1]}
}

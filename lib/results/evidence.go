package results

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/seed"
	"cfrlab/lib/ers"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/table"
)

// agreementResamples is the number of bootstrap draws behind the interval of a [RankAgreement].
const agreementResamples = 2000

// Evidence is the content of evidence.json: the measurements of one model, trained under each hypothesis in turn.
type Evidence struct {
	Format int `json:"format"`
	Setting
	Labels     *hypothesis.LabelTests `json:"label_tests"`
	Hypotheses []Trial                `json:"hypotheses"`
}

// Trial is the evidence on one hypothesis.
type Trial struct {
	Name      string           `json:"name"`
	Graph     string           `json:"graph"`
	Collapsed bool             `json:"collapsed"`
	Marks     []Mark           `json:"marks,omitempty"` // the model's own
	Variables []VariableResult `json:"variables"`
	Agreement []RankAgreement  `json:"agreement"`
	Quality   []Card           `json:"quality"`
	Study     *Study           `json:"-"`
}

// VariableResult sets what the graph predicts of an intervention beside what was measured.
type VariableResult struct {
	Name         string  `json:"name"`
	ERS          float64 `json:"ers"`
	Lambda1After float64 `json:"lambda1_after"`
	Gain         float64 `json:"gain"`
	Distance     Seeded  `json:"distance"`
	Scaled       Seeded  `json:"scaled"`
	Error        *Seeded `json:"counterfactual_error"` // nil where no truth is known
	Marks        []Mark  `json:"marks,omitempty"`      // the variable's; its [Trial] has the model's
}

// RankAgreement is an [Agreement] of the raw distance, with the middle 95% of a
// bootstrap over seeds and corruptions. The interval does not cover other images or graphs.
type RankAgreement struct {
	Agreement
	Interval *[2]float64 `json:"raw_interval"`
}

// NewTrial condenses a study of one model under a hypothesis.
func NewTrial(name string, s *Study) Trial {
	model := s.Models[0]
	t := Trial{Name: name, Graph: s.Graph, Collapsed: s.Collapsed(model), Quality: s.Cards, Study: s}
	t.Marks = s.Marks(model, None)
	means := s.meansOverSeverities()
	for _, variable := range s.Scores.Graph().Names() {
		t.Variables = append(t.Variables, s.variableResult(variable, means[variable]))
	}
	for _, a := range s.agreements(model, nil) {
		t.Agreement = append(t.Agreement, RankAgreement{Agreement: a})
	}
	if len(s.Seeds) > 1 {
		for k, draws := range s.resampleAgreements(model, means) {
			if draws != nil {
				t.Agreement[k].Interval = new(ers.Interval(draws))
			}
		}
	}
	return t
}

// Label is the hypothesis's name, with its model's own marks.
func (t Trial) Label() string { return table.Marked(t.Name, MarksOf(t.Quality)...) }

// seedByCorruption is an intervention's mean distances over severities, indexed by seed and then by corruption.
type seedByCorruption [][]float64

// meansOverSeverities returns the means of each intervention, in a study of one model.
func (s *Study) meansOverSeverities() map[string]seedByCorruption {
	means := map[string]seedByCorruption{}
	for _, intervention := range s.Interventions {
		for range s.Seeds {
			means[intervention] = append(means[intervention], make([]float64, len(s.Corruptions)))
		}
	}
	for _, r := range s.Rows {
		byCorruption := means[r.Intervention][slices.Index(s.Seeds, r.Seed)]
		rowsInMean := len(s.Severities) * s.Combinations(r.Intervention)
		byCorruption[slices.Index(s.Corruptions, r.Corruption)] += r.Distance / float64(rowsInMean)
	}
	return means
}

func (s *Study) variableResult(variable string, means seedByCorruption) VariableResult {
	var raw, scaled, counterfactualErrors []float64
	for _, byCorruption := range means {
		distance := stat.Mean(byCorruption, nil)
		raw = append(raw, distance)
		scaled = append(scaled, distance*s.Importance[variable])
	}
	for _, card := range s.Cards {
		if effect := card.effect(variable); effect != nil && effect.Error.Known {
			counterfactualErrors = append(counterfactualErrors, effect.Error.Value)
		}
	}
	score, _ := s.Scores.Variable(variable) // the name comes from the same graph
	result := VariableResult{
		Name: variable, ERS: score.ERS, Lambda1After: score.Lambda1After, Gain: score.Gain,
		Distance: meanAndSD(raw), Scaled: meanAndSD(scaled), Marks: s.InterventionMarks(s.Models[0], variable),
	}
	if counterfactualErrors != nil {
		result.Error = new(meanAndSD(counterfactualErrors))
	}
	return result
}

// resampleAgreements returns, for each predictor, its agreement on resamples of the seeds and the corruptions.
func (s *Study) resampleAgreements(model string, means map[string]seedByCorruption) [][]float64 {
	predictions := s.Predictions(model)
	marked := s.whichAreMarked(model, predictions)
	draws := make([][]float64, len(predictors))
	for draw := range agreementResamples {
		rng := seed.Rand(s.Seeds[0], "agreement", draw)
		corruptions := make([]int, len(s.Corruptions))
		for k := range corruptions {
			corruptions[k] = rng.IntN(len(corruptions))
		}
		measured := make([]float64, len(predictions))
		for range s.Seeds {
			drawnSeed := rng.IntN(len(s.Seeds))
			for i, p := range predictions {
				for _, corruption := range corruptions {
					measured[i] += means[p.Variable][drawnSeed][corruption]
				}
			}
		}
		ranks := rankMarkedLast(measured, marked)
		for k, p := range predictors {
			if rho := Spearman(p.values(predictions), ranks); rho != nil {
				draws[k] = append(draws[k], *rho)
			}
		}
	}
	return draws
}

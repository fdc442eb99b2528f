package results

import (
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/seed"
	"cfrlab/internal/sheet"
	"cfrlab/lib/ers"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/table"
)

// Evidence is what a model trained under each hypothesis measured.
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
}

// Seeded is a mean over seeds, with their standard deviation (0 for one seed).
type Seeded struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

func seeded(values []float64) Seeded {
	if len(values) == 1 {
		return Seeded{Mean: values[0]}
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	return Seeded{mean, deviation}
}

// RankAgreement is an [Agreement] of the raw distance, with the middle 95% of a
// bootstrap over seeds and corruptions. The interval does not cover other images or graphs.
type RankAgreement struct {
	Agreement
	Interval *[2]float64 `json:"raw_interval"`
}

// NewTrial condenses a study of one model under a hypothesis.
func NewTrial(name string, s *Study) Trial {
	t := Trial{Name: name, Graph: s.Graph, Collapsed: s.Collapsed(s.Models[0]), Quality: s.Cards, Study: s}
	// cells holds the mean over severities by variable, seed and corruption.
	cells := map[string][][]float64{}
	for _, intervention := range s.Interventions {
		for range s.Seeds {
			cells[intervention] = append(cells[intervention], make([]float64, len(s.Corruptions)))
		}
	}
	for _, r := range s.Rows {
		cells[r.Intervention][slices.Index(s.Seeds, r.Seed)][slices.Index(s.Corruptions, r.Corruption)] += r.Distance / float64(len(s.Severities))
	}
	for v, variable := range s.Scores.Graph().Names() {
		var raw, scaled, errors []float64
		for k, byCorruption := range cells[variable] {
			raw = append(raw, stat.Mean(byCorruption, nil))
			if scaled = append(scaled, raw[k]*s.Importance[variable]); s.Cards[k].Effects[v].Error.Known {
				errors = append(errors, s.Cards[k].Effects[v].Error.Value)
			}
		}
		score, _ := s.Scores.Variable(variable)
		r := VariableResult{variable, score.ERS, score.Lambda1After, score.Gain, seeded(raw), seeded(scaled), nil}
		if errors != nil {
			r.Error = new(seeded(errors))
		}
		t.Variables = append(t.Variables, r)
	}
	t.Agreement = t.bootstrap(cells)
	return t
}

func (t Trial) bootstrap(cells map[string][][]float64) (all []RankAgreement) {
	s := t.Study
	predicted, draws := s.predicted(), make([][]float64, len(predictors))
	for draw := range 2000 {
		rng, measured := seed.Rand(s.Seeds[0], "agreement", draw), make([]float64, len(s.Scores.Variables))
		corruptions := make([]int, len(s.Corruptions))
		for k := range corruptions {
			corruptions[k] = rng.IntN(len(corruptions))
		}
		for range s.Seeds {
			seed := rng.IntN(len(s.Seeds))
			for i, v := range s.Scores.Variables {
				for _, k := range corruptions {
					measured[i] += cells[v.Name][seed][k]
				}
			}
		}
		for k := range predictors {
			if rho := Spearman(predicted[k], measured); rho != nil {
				draws[k] = append(draws[k], *rho)
			}
		}
	}
	for k, a := range s.agreements(s.Models[0], nil) {
		if all = append(all, RankAgreement{Agreement: a}); draws[k] != nil && len(s.Seeds) > 1 {
			all[k].Interval = new(ers.Interval(draws[k]))
		}
	}
	return all
}

// Label is the hypothesis's name, with a warning if its model collapsed.
func (t Trial) Label() string { return label(t.Name, t.Collapsed) }

// Table sets every intervention's scores beside its measurements.
func (e *Evidence) Table() table.Table {
	t := table.Table{
		Title:  fmt.Sprintf("%s under each hypothesis (%s)", e.Models[0], e.Describe()),
		Header: []string{"hypothesis", "intervention", "ERS", "gain", "distance under noise", "scaled", "counterfactual error"},
		Notes:  []string{fmt.Sprintf("Mean ± standard deviation over %d seeds. The error tells how right a graph is; the distance does not, as a wrong model can be steady.", len(e.Seeds))},
	}
	for _, h := range e.Hypotheses {
		for _, v := range h.Variables {
			truth := "no truth known"
			if v.Error != nil {
				truth = fmt.Sprintf("%.3f ± %.3f", v.Error.Mean, v.Error.SD)
			}
			t.Rows = append(t.Rows, []string{h.Label(), Do(v.Name), ers.Number(v.ERS), ers.Number(v.Gain), PlusMinus(v.Distance.Mean, v.Distance.SD), table.Number(v.Scaled.Mean), truth})
		}
	}
	return t
}

// AgreementTable says how each hypothesis fared with the labels, and how well its scores predict robustness.
func (e *Evidence) AgreementTable() table.Table {
	t := table.Table{Title: "Rank agreement with measured robustness to noise", Header: []string{"hypothesis", "label tests"}}
	for _, predictor := range predictors {
		t.Header = append(t.Header, ers.Predictor(predictor))
	}
	for i, h := range e.Hypotheses {
		row := []string{h.Label(), e.Labels.Verdicts[i].Outcome()}
		for _, a := range h.Agreement {
			switch {
			case a.Raw == nil:
				row = append(row, "all tied")
			case a.Interval == nil:
				row = append(row, fmt.Sprintf("%+.2f", *a.Raw))
			default:
				row = append(row, fmt.Sprintf("%+.2f (%+.2f to %+.2f)", *a.Raw, a.Interval[0], a.Interval[1]))
			}
		}
		t.Rows = append(t.Rows, row)
	}
	t.Notes = append([]string{fmt.Sprintf("Spearman's correlation over the variables, on raw distances: +1 is the predicted order. The 95%% interval resamples seeds and "+
		"corruptions, and needs two seeds. It is about these %d variables only, among which an order can agree by chance.", len(e.Interventions)-1)}, e.Labels.Equivalent.Notes()...)
	return t
}

// CSV is the content of evidence.csv, a row per hypothesis and intervention.
func (e *Evidence) CSV() []byte {
	rows := [][]string{{
		"dataset", "model", "hypothesis", "intervention", "features", "n", "seeds", "ers", "lambda1_after", "gain",
		"distance", "distance_sd", "scaled", "counterfactual_error", "counterfactual_error_sd", "collapsed",
	}}
	for _, h := range e.Hypotheses {
		for _, v := range h.Variables {
			row := []string{sheet.Text(e.Dataset), sheet.Text(e.Models[0]), sheet.Text(h.Name), sheet.Text(v.Name), sheet.Text(e.Features), strconv.Itoa(e.N), strconv.Itoa(len(e.Seeds))}
			for _, x := range []float64{v.ERS, v.Lambda1After, v.Gain, v.Distance.Mean, v.Distance.SD, v.Scaled.Mean} {
				row = append(row, sheet.Number(x))
			}
			truth := []string{"", ""}
			if v.Error != nil {
				truth = []string{sheet.Number(v.Error.Mean), sheet.Number(v.Error.SD)}
			}
			rows = append(rows, append(append(row, truth...), strconv.FormatBool(h.Collapsed)))
		}
	}
	return sheet.Encode(rows)
}

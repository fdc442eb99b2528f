package results_test

import (
	"math"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/results"
)

func TestSummaryOfAHandMadeGrid(t *testing.T) {
	s := &results.Study{
		Setting: results.Setting{
			N: 2, Seeds: []int64{0}, Values: []float64{0}, Models: []string{"m"}, Interventions: []string{"a", "b", results.None},
			Corruptions: []string{"shot_noise", "fog"}, Severities: []int{1, 2},
		},
		Scores:     testkit.Must(ers.Score(t.Context(), testkit.Must(dag.Parse("a -> b")))),
		Importance: map[string]float64{"a": 1.9, "b": 0.1, results.None: 1},
	}
	for i, intervention := range s.Interventions {
		for k, corruption := range s.Corruptions {
			for _, severity := range s.Severities {
				d := float64((1+i)*severity + 10*k)
				s.Rows = append(s.Rows, results.Row{
					Model: "m", Intervention: intervention, Corruption: corruption, Severity: severity, Distance: d, Scaled: d * s.Importance[intervention],
				})
			}
		}
	}
	summary := s.Summary()
	b := summary.Robustness[1] // 2 and 4 under noise, 12 and 14 under fog
	testkit.Near(t, "all", b.All.Distance, 8, 1e-12)
	testkit.Near(t, "noise", b.Noise.Distance, 3, 1e-12)
	testkit.Near(t, "its spread", b.Noise.DistanceSD, math.Sqrt2, 1e-12)
	testkit.Near(t, "scaled", b.Noise.Scaled, 0.3, 1e-12)
	// ERS puts b first. Raw it is last, and scaled it is first.
	testkit.Near(t, "raw agreement", *summary.Agreement[0].Raw, -1, 1e-12)
	testkit.Near(t, "scaled agreement", *summary.Agreement[0].Scaled, 1, 1e-12)
	testkit.Holds(t, s.AgreementTable().String(), "inconclusive")
}

func TestSpearman(t *testing.T) {
	// The ranks are 1.5, 1.5, 3.5, 3.5 and 3, 2, 1, 4 less their mean: a product of 0; swapping two gives 4/√20.
	testkit.Near(t, "ρ", *results.Spearman([]float64{0, 0, 5, 5}, []float64{30, 20, 10, 400}), 0, 1e-12)
	testkit.Near(t, "ρ", *results.Spearman([]float64{0, 0, 5, 5}, []float64{10, 20, 30, 400}), 4/math.Sqrt(20), 1e-12)
	if results.Spearman([]float64{1, 1 + 1e-14}, []float64{1, 2}) != nil {
		t.Error("rounding error was ranked")
	}
}

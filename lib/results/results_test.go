package results_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/findings"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/results"
)

// handMade is a study of one model. Its distance is the severity times 1 for do(a), 2 for do(b) and 3 for
// reconstruction, plus 10 under the second corruption.
func handMade(t *testing.T, corruptions ...string) *results.Study {
	s := &results.Study{
		Setting: results.Setting{
			Profile: "quick", N: 2, Seeds: []int64{0}, Values: []float64{0}, Models: []string{"scmvae"},
			Interventions: []string{"a", "b", results.None}, Corruptions: corruptions, Severities: []int{1, 2},
		},
		Scores:     testkit.Must(ers.Score(t.Context(), testkit.Must(dag.Parse("a -> b")))),
		Importance: map[string]float64{"a": 1.9, "b": 0.1, results.None: 1},
	}
	for i, intervention := range s.Interventions {
		for k, corruption := range s.Corruptions {
			for _, severity := range s.Severities {
				distance := float64((1+i)*severity + 10*k)
				s.Rows = append(s.Rows, results.Row{
					Model: "scmvae", Intervention: intervention, Corruption: corruption, Severity: severity,
					Distance: distance, Scaled: distance * s.Importance[intervention],
				})
			}
		}
	}
	return s
}

func evidenceOf(s *results.Study) *results.Evidence {
	return &results.Evidence{
		Setting:    s.Setting,
		Labels:     &hypothesis.LabelTests{Verdicts: make([]hypothesis.Verdict, 1)},
		Hypotheses: []results.Trial{results.NewTrial("h", s)},
	}
}

func TestSummaryOfAHandMadeGrid(t *testing.T) {
	s := handMade(t, "shot_noise", "fog")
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

func TestAFilterMatchesNamesInAnyCaseAndRefusesUnknownOnes(t *testing.T) {
	s := handMade(t, "shot_noise", "fog")
	mean, _ := s.Spread(results.Filter{Model: "SCMVAE", Intervention: "B", Corruptions: []string{"Fog"}})
	testkit.Near(t, "the mean of 12 and 14", mean, 13, 1e-12)
	for phrase, f := range map[string]results.Filter{
		`unknown model "vae": the known ones are scmvae`: {Model: "vae"},
		`unknown intervention "c"`:                       {Intervention: "c"},
		`unknown corruption "snow"`:                      {Corruptions: []string{"fog", "snow"}},
		"no severity 5":                                  {Severity: 5},
		"no c = 0.5":                                     {C: new(0.5)},
		"chooses no row":                                 {Corruptions: []string{}},
	} {
		_, _, err := s.Mean(f)
		testkit.Fails(t, err, phrase)
	}

	stderr := testkit.Must(os.Create(filepath.Join(t.TempDir(), "stderr")))
	defer func(original *os.File) { os.Stderr = original }(os.Stderr)
	os.Stderr = stderr
	if mean, _ := s.Spread(results.Filter{Model: "vae"}); !math.IsNaN(mean) {
		t.Errorf("an unknown model has a mean of %v", mean)
	}
	testkit.OK(t, stderr.Close())
	testkit.Holds(t, string(testkit.Must(os.ReadFile(stderr.Name()))), `unknown model "vae"`)
}

func TestTablesNameWhatWasMeasured(t *testing.T) {
	for want, corruptions := range map[string][]string{
		"fog":           {"fog"},
		"fog and frost": {"fog", "frost"},
		"noise":         {"shot_noise", "speckle_noise"},
		"3 corruptions": {"shot_noise", "speckle_noise", "fog"},
	} {
		e := evidenceOf(handMade(t, corruptions...))
		testkit.Holds(t, e.Table().String(), "distance under "+want)
		testkit.Holds(t, e.AgreementTable().Title, "robustness to "+want)
	}
	if text := handMade(t, "fog").Table().String(); strings.Contains(text, "noise") {
		t.Error(text)
	}
}

func TestOneSeedOrOneSeverityHasNoSpread(t *testing.T) {
	s := handMade(t, "shot_noise", "fog")
	testkit.Holds(t, s.Table().String(), "8 ± 1.41", "over 2 severities")
	s.Cards = []results.Card{{Model: "scmvae", Effects: []results.Effect{{Variable: "a", Error: results.Known(0.5)}}}}
	oneSeed := evidenceOf(s).Table().String()
	testkit.Holds(t, oneSeed, "There is one seed")

	s.Severities = []int{1}
	s.TrainedOn = map[string][]string{"scmvae": {"fog"}}
	oneSeverity := s.Table().String()
	testkit.Holds(t, oneSeverity, "There is one severity")

	sweep := testkit.Must(findings.Margins()).Lambda1
	for k, bySeed := range sweep.Reports {
		sweep.Reports[k] = bySeed[:1]
	}
	for _, text := range []string{oneSeed, oneSeverity, sweep.Table().String()} {
		if strings.Contains(text, "±") {
			t.Error(text)
		}
	}
}

func TestAStepLimitAndExtrapolationShowEverywhere(t *testing.T) {
	s := handMade(t, "shot_noise")
	s.StepLimit = 20
	s.Extrapolated = true
	e := evidenceOf(s)
	for _, table := range []fmt.Stringer{
		s.Table(), s.UncertaintyTable(), s.AgreementTable(), s.ClaimTable(), s.PartTable(), s.TwinTable(),
		e.Table(), e.AgreementTable(),
	} {
		testkit.Holds(t, table.String(), "cut training short at 20 steps", "extrapolate")
	}
	for _, csv := range [][]byte{s.CSV(), e.CSV()} {
		testkit.Holds(t, string(csv), ",step_limit,extrapolated\n", ",20,true\n")
	}
	for _, file := range []any{s.Summary(), e} {
		testkit.Holds(t, string(testkit.Must(json.Marshal(file))), `"step_limit":20,"extrapolated":true`)
	}
	card := results.Card{Model: "scmvae", StepLimit: 20}
	for _, table := range []fmt.Stringer{results.ModelTable(card), results.QualityTable(card)} {
		testkit.Holds(t, table.String(), "cut training short at 20 steps")
	}
}

func TestAUsersOwnModelHasNoProfileAndNeedsNoLatents(t *testing.T) {
	s := results.Setting{Profile: "paper", Models: []string{"mine"}, Own: []string{"mine"}}
	if strings.Contains(s.Describe(), "profile") {
		t.Error(s.Describe())
	}
	s.Models = append(s.Models, "scmvae")
	testkit.Holds(t, s.Describe(), "paper profile except for mine")

	readings := []results.Reading{{Variable: "a", Value: 5}, {Variable: "b", Value: 7}}
	card := results.Card{Model: "mine", Effects: []results.Effect{{Variable: "b", Effectiveness: readings}}}
	const want = "mine|0|b|no latents|unknown at c = 0|7|unknown"
	if rows := results.QualityTable(card).Rows; len(rows) != 1 || strings.Join(rows[0], "|") != want {
		t.Error(rows)
	}
}

func TestF1(t *testing.T) {
	// Two true positives, one false negative and one false positive: precision and recall are both 2/3.
	mixed := results.F1Reading("v", []float64{1, 0.5, -1, 0.5}, []float64{1, 1, 1, -1})
	testkit.Near(t, "F1", mixed.Value, 2.0/3, 1e-12)
	alwaysNo, alwaysYes := []float64{-1, -1}, []float64{1, 1}
	if missed := results.F1Reading("v", alwaysNo, []float64{1, -1}); missed.Value != 0 || missed.Undefined {
		t.Errorf("%+v", missed)
	}
	for _, constant := range [][]float64{alwaysNo, alwaysYes} {
		if unlearned := results.F1Reading("v", constant, constant); unlearned.Value != 0 || !unlearned.Undefined {
			t.Errorf("%+v", unlearned)
		}
	}
}

func TestSpearman(t *testing.T) {
	// The ranks are 1.5, 1.5, 3.5, 3.5 and 3, 2, 1, 4 less their mean: a product of 0; swapping two gives 4/√20.
	testkit.Near(t, "ρ", *results.Spearman([]float64{0, 0, 5, 5}, []float64{30, 20, 10, 400}), 0, 1e-12)
	testkit.Near(t, "ρ", *results.Spearman([]float64{0, 0, 5, 5}, []float64{10, 20, 30, 400}), 4/math.Sqrt(20), 1e-12)
	if results.Spearman([]float64{1, 1 + 1e-14}, []float64{1, 2}) != nil {
		t.Error("rounding error was ranked")
	}
}

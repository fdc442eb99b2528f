package answer_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"cfrlab/findings"
	"cfrlab/internal/testkit"
	"cfrlab/lib/answer"
	"cfrlab/lib/compare"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
)

// factors multiply to give a distance: one for the model, one for the intervention and one for the corruption.
// A name that is left out has 1. The reconstructions of "low" are the worst, to show which kind a ratio is of.
var factors = map[string]float64{"mid": 2, "high": 8, "b": 3, "c": 12, "fog": 10, "snow": 5, "rain": 2}

const lowsReconstructions = 100

// planted is a study whose distances follow the factors on every seed and image, so its intervals have no width.
// A model named "plain" has no do.
func planted(seeds int, models ...string) *results.Study {
	s := &results.Study{Setting: results.Setting{
		Dataset: "set", N: 4, Values: []float64{0}, Models: models, Severities: []int{1},
		Interventions: []string{"a", "b", "c", results.None}, Corruptions: []string{"dust", "rain", "fog", "snow"},
	}}
	for seed := range int64(seeds) {
		s.Seeds = append(s.Seeds, seed)
		for _, model := range models {
			s.Cards = append(s.Cards, results.Card{Model: model, Seed: seed, Reconstruction: 1.5, MeanImage: 10})
			s.Rows = append(s.Rows, plantedRows(s.Setting, model, seed)...)
		}
	}
	return s
}

func plantedRows(s results.Setting, model string, seed int64) (rows []results.Row) {
	for _, intervention := range s.Interventions {
		if model == "plain" && intervention != results.None {
			continue
		}
		for _, corruption := range s.Corruptions {
			distance := max(1, factors[model]) * max(1, factors[intervention]) * max(1, factors[corruption])
			if model == "low" && intervention == results.None {
				distance *= lowsReconstructions
			}
			rows = append(rows, results.Row{
				Model: model, Seed: seed, Intervention: intervention, Corruption: corruption, Severity: 1,
				Distance: distance, Influence: make([]float32, s.N),
			})
		}
	}
	return rows
}

// scale multiplies the distances of the rows that match.
func scale(s *results.Study, factor float64, matches func(results.Row) bool) {
	for k, r := range s.Rows {
		if matches(r) {
			s.Rows[k].Distance *= factor
		}
	}
}

func lacks(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q is in:\n%s", phrase, text)
		}
	}
}

func TestTheAnswerNamesBothEnds(t *testing.T) {
	a := answer.Of(planted(2, "high", "low", "plain", "mid"))
	testkit.Holds(t, a.String(),
		"Models. On counterfactuals, low is the most robust model, with 0.5 (0.5 to 0.5) times the distance of "+
			"the next, mid. At the other end, high is the least robust, with 4 (4 to 4) times",
		"On the counterfactuals of low, do(a) is the most robust intervention, with 0.333 (0.333 to 0.333) times",
		"do(c) is the least robust, with 4 (4 to 4) times the distance of the next, do(b)",
		"fog is the worst corruption, with 2 (2 to 2) times",
		"53.3 under fog, 26.7 under snow and 10.7 under rain. The lowest is 5.33, under dust", // (1 + 3 + 12) / 3
		"On reconstructions, plain is the most robust model",
		"No model fails", "off by 1.5 levels of 255, and the mean image by 10", "true counterfactuals are unknown",
		"over test images and 2 seeds")
	lacks(t, a.String(), "one seed")
	testkit.Holds(t, fmt.Sprint(a.Table().Rows),
		"[[low 24  fog do(a) do(c)] [mid 48 2 (2 to 2) fog do(a) do(c)] [high 192 8 (8 to 8) fog do(a) do(c)]]")
}

func TestAnIntervalThatHoldsOneNamesNoWinner(t *testing.T) {
	// The ratios on the two seeds are 1/2 and 1/8. Their geometric mean is 1/4, their logarithms have the standard
	// error ln 2, and Student's t with one degree of freedom is 12.7062.
	s := planted(2, "low", "mid")
	scale(s, 4, func(r results.Row) bool { return r.Model == "mid" && r.Seed == 1 })
	reach := math.Pow(2, 12.7062)
	interval := results.Range([2]float64{0.25 / reach, 0.25 * reach})
	text := answer.Of(s).String()
	testkit.Holds(t, text, "low and mid cannot be told apart: their ratio is 0.25 ("+interval+")")

	// The next model is told apart, and the one after it is not.
	s = planted(2, "low", "mid", "high")
	scale(s, 4, func(r results.Row) bool { return r.Model == "high" && r.Seed == 1 })
	text += answer.Of(s).String()
	testkit.Holds(t, text, "low has the lowest distance, but cannot be told apart from high: its ratio to high is")
	lacks(t, text, "more robust than", "most robust model", "high is the least")
}

func TestAFlawedModelIsNeverTheWinner(t *testing.T) {
	for mark, spoil := range map[string]func(*results.Card){
		"collapsed":                     func(c *results.Card) { c.Collapsed = true },
		"no better than the mean image": func(c *results.Card) { c.Reconstruction = 11 },
		"random":                        func(c *results.Card) { c.Floor = results.Known(1) },
		"training cut short":            func(c *results.Card) { c.StepLimit = 40 },
		"b: fails at do": func(c *results.Card) {
			c.Effects = []results.Effect{{Variable: "b", Error: results.Known(2)}}
		},
	} {
		s := planted(2, "low", "mid", "high")
		spoil(&s.Cards[3]) // that of low, on the second seed only
		a := answer.Of(s)
		testkit.Holds(t, a.String(), "mid is more robust than high", "counterfactuals of mid", "low ("+mark+")")
		lacks(t, a.String(), "low is")
		testkit.Holds(t, a.Table().Rows[2][0], "low ("+mark+")")
	}
}

func TestAMarkedVariableIsNeverTheWinner(t *testing.T) {
	s := planted(1, "low")
	s.Cards[0].Effects = []results.Effect{{Variable: "a", Error: results.Known(2)}}
	text := answer.Of(s).String()
	testkit.Holds(t, text, "do(b) is more robust than do(c)", "not ranked: do(a) (fails at do)",
		"error is 2, where", "This is one seed", "over test images only")
	lacks(t, text, "Models.", "do(a) is")

	s.Cards[0].Collapsed = true
	scale(s, 0, func(results.Row) bool { return true })
	text = answer.Of(s).String()
	testkit.Holds(t, text, "None is ranked, because low is marked: collapsed.", "a distance is not above 0")
	lacks(t, text, "more robust than", "worst corruption", "NaN")
}

func TestCellsThatAModelTrainedOnDecideNothing(t *testing.T) {
	s := planted(1, "low", "mid")
	s.TrainedOn = map[string][]string{"mid": {"fog", "snow"}}
	scale(s, 0.001, func(r results.Row) bool { return s.Trained(r.Model, r.Corruption) })
	testkit.Holds(t, answer.Of(s).String(),
		"low is more robust than mid, with 0.5 (", "mid trained on fog, snow", "ranked without those cells")

	s.TrainedOn = map[string][]string{"low": s.Corruptions}
	testkit.Holds(t, answer.Of(s).String(), "mid is the only unmarked model", "low (trained on dust")
}

func TestModelsWithNoDoAreRankedOnReconstructions(t *testing.T) {
	text := answer.Of(planted(1, "plain")).String()
	testkit.Holds(t, text, "On the reconstructions of plain, fog is the worst")
	lacks(t, text, "counterfactual")
}

func TestNamesStayText(t *testing.T) {
	a := answer.Of(planted(1, "<b>x\x1b", "אב"))
	lacks(t, a.HTML(), "<b>x")
	lacks(t, a.String(), "\x1b")
	testkit.Holds(t, a.HTML(), "&lt;b&gt;x", "\u2068אב\u2069")
}

func TestStoredStudiesHaveTheRatiosOfAComparison(t *testing.T) {
	s := testkit.Must(findings.Open(t.Context(), "morpho-mnist"))
	pair := testkit.Must(compare.Models(s, "scmvae", "causalvae")).Pairs[0]
	a := answer.Of(s)
	testkit.Holds(t, a.Findings[0].Text, "its ratio to causalvae is "+pair.Counterfactuals.Overall.String())
	testkit.Holds(t, a.String(), "wider than they need be")
	testkit.Fails(t, a.Picture(t.Context()).Err(), "read from files")

	earliest := testkit.Must(results.Read(t.Context(), os.DirFS("../../cmd/cfrlab/testdata/format1/study")))
	testkit.Holds(t, answer.Of(earliest).String(), "(no interval)", "nothing can be told apart")

	// Its three poses have the distances 1, 2 and 12, and the smile has 4.
	categories := testkit.Must(results.Read(t.Context(), os.DirFS("../results/testdata/format2")))
	testkit.Holds(t, answer.Of(categories).String(), "with 0.8 (0.8 to 0.8) times the distance of the next, do(pose)")
}

func TestThePictureIsOfTheWorstCounterfactualOfTheBestModel(t *testing.T) {
	s := planted(2, "mid", "low")
	s.Redraw = func(context.Context, results.Row) (results.Drift, error) {
		return results.Drift{Clean: []*picture.Image{picture.New(2, 2)}}, nil
	}
	drawn := answer.Of(s).Picture(t.Context())
	testkit.Holds(t, drawn.String(), "low: do(c = 0) under fog at severity 1")
	testkit.Holds(t, drawn.Caption, "120 on seed 1")
}

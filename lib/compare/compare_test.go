package compare_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/compare"
	"cfrlab/lib/metric"
	"cfrlab/lib/results"
)

const images = 60

// planted is a model whose true distance is level times a factor that all models share.
type planted struct {
	name       string
	level      float64
	seeds      []int64
	seedSpread float64 // the standard deviation of its distance's logarithm over seeds
}

// study measures the model by the paired metric, in which a distance is a mean over images. An image's term is the
// product of its hardness, the draw of its corruption, which follows the seed, and the model's own response to it.
func (p planted) study(trial uint64) *results.Study {
	s := &results.Study{Setting: results.Setting{
		Dataset: "planted", DatasetKey: "planted 1", Features: "tuned", FeaturesKey: "f1", Backend: "go",
		Metric: metric.Paired, N: images, Values: []float64{0}, Models: []string{p.name}, Seeds: p.seeds,
		Interventions: []string{"a", "b", results.None}, Corruptions: []string{"fog", "snow"}, Severities: []int{1, 2},
	}}
	factors := func(stream uint64, spread float64) []float64 {
		rng := rand.New(rand.NewPCG(trial, stream))
		all := make([]float64, images)
		for i := range all {
			all[i] = math.Exp(spread * rng.NormFloat64())
		}
		return all
	}
	model := uint64(p.name[0]) << 32
	hardness, response := factors(0, 0.6), factors(model, 0.3)
	for _, seed := range p.seeds {
		s.Cards = append(s.Cards, results.Card{Model: p.name, Seed: seed, Reconstruction: 1, MeanImage: 10})
		draw := factors(uint64(seed)+1, 0.3)
		training := factors(model+uint64(seed)+1, p.seedSpread)[0]
		terms := make([]float64, images)
		for i := range terms {
			terms[i] = p.level * training * hardness[i] * response[i] * draw[i]
		}
		s.Rows = append(s.Rows, rowsOf(s, seed, terms)...)
	}
	return s
}

func rowsOf(s *results.Study, seed int64, terms []float64) (rows []results.Row) {
	mean, squares := 0.0, 0.0
	for _, term := range terms {
		mean += term / images
		squares += term * term / images
	}
	reach := 2 * math.Sqrt((squares-mean*mean)/(images-1))
	for _, intervention := range s.Interventions {
		for _, corruption := range s.Corruptions {
			for _, severity := range s.Severities {
				scale := float64(severity)
				r := results.Row{
					Model: s.Models[0], Seed: seed, Intervention: intervention, Corruption: corruption,
					Severity: severity, Distance: scale * mean,
					Low: results.Known(scale * (mean - reach)), High: results.Known(scale * (mean + reach)),
				}
				for _, term := range terms {
					r.Influence = append(r.Influence, float32(scale*(term-mean)))
				}
				rows = append(rows, r)
			}
		}
	}
	return rows
}

func sound(name string, level float64) *results.Study {
	return planted{name: name, level: level, seeds: []int64{0, 1, 2}}.study(1)
}

func dropInfluence(s *results.Study) {
	for i := range s.Rows {
		s.Rows[i].Influence = nil
	}
}

func TestIntervalsCoverTheTrueRatio(t *testing.T) {
	const trials, truth = 200, 0.8
	cases := []struct {
		name          string
		first, second []int64
		seedSpread    float64
		unpaired      bool
		least, most   float64
	}{
		{name: "one seed", first: []int64{0}, second: []int64{0}, least: 0.91, most: 0.99},
		{name: "other seeds", first: []int64{0}, second: []int64{1}, least: 0.91, most: 0.99},
		{name: "three seeds", first: []int64{0, 1, 2}, second: []int64{0, 1, 2}, seedSpread: 0.2, least: 0.91, most: 1},
		{name: "some shared", first: []int64{0, 1, 2}, second: []int64{2, 3}, seedSpread: 0.2, least: 0.91, most: 1},
		{name: "no influences", first: []int64{0}, second: []int64{0}, unpaired: true, least: 0.98, most: 1},
	}
	for _, test := range cases {
		covered := 0.0
		for trial := range uint64(trials) {
			a := planted{name: "a", level: truth, seeds: test.first, seedSpread: test.seedSpread}.study(trial)
			b := planted{name: "b", level: 1, seeds: test.second, seedSpread: test.seedSpread}.study(trial)
			if test.unpaired {
				dropInfluence(b)
			}
			interval := testkit.Must(compare.Studies(a, b)).Pairs[0].Counterfactuals.Overall.Interval
			if interval[0] <= truth && truth <= interval[1] {
				covered++
			}
		}
		t.Logf("%s: %v of %d", test.name, covered, trials)
		if share := covered / trials; share < test.least || share > test.most {
			t.Errorf("%s: the interval covers the truth in %v of %d trials", test.name, covered, trials)
		}
	}
}

func TestRatiosOfDistancesWorkedByHand(t *testing.T) {
	a, b := planted{name: "a", seeds: []int64{0, 1}}.study(1), planted{name: "b", seeds: []int64{0, 1}}.study(1)
	for i, r := range a.Rows {
		b.Rows[i].Distance = 2
		a.Rows[i].Distance = map[string]float64{"a": 1, "b": 3, results.None: 100}[r.Intervention]
		if r.Corruption == "snow" {
			a.Rows[i].Distance += 4
		}
		if r.Seed == 1 {
			a.Rows[i].Distance *= 4 // so the geometric mean over seeds is twice that of seed 0
		}
	}
	pair := testkit.Must(compare.Studies(a, b)).Pairs[0]
	on := pair.Counterfactuals
	got := slices.Concat([]compare.Ratio{on.Overall, pair.Reconstructions.Overall}, on.ByIntervention, on.ByCorruption)
	for k, want := range []float64{4, 102, 3, 5, 2, 6} {
		testkit.Near(t, fmt.Sprint("ratio ", k), got[k].Value.Value, want, 1e-12)
	}
}

func TestPairingNarrowsTheInterval(t *testing.T) {
	a, b := sound("a", 0.8), sound("b", 1)
	paired := testkit.Must(compare.Studies(a, b))
	testkit.Holds(t, paired.Conclusion, "On counterfactuals, a is more robust than b")
	testkit.Holds(t, testkit.Must(compare.Studies(b, a)).Conclusion, "a is more robust than b")
	testkit.Holds(t, testkit.Must(compare.Studies(sound("a", 1), b)).Conclusion, "cannot be told apart")

	dropInfluence(a)
	bounded := testkit.Must(compare.Entries(compare.Entry{Study: a, Folder: "my old"}, compare.Entry{Study: b}))
	testkit.Holds(t, bounded.String(), "cannot be told apart", "not paired", "study --from 'my old' --out NEW")
	a.Rows[0].Low = results.Optional{}
	bare := testkit.Must(compare.Studies(a, b))
	testkit.Holds(t, bare.String(), "without an interval", "no intervals")
	got, want := bare.Pairs[0].Counterfactuals.Overall, paired.Pairs[0].Counterfactuals.Overall
	if got.Value != want.Value {
		t.Errorf("without influences the ratio is %v, and not %v", got, want)
	}
}

func TestAFlawedModelIsMarkedAndNeverWins(t *testing.T) {
	ignoresDo := []results.Effect{{Variable: "b", Error: results.Known(1)}}
	flaws := map[string]func(*results.Card){
		"collapsed":                     func(c *results.Card) { c.Collapsed = true },
		"random":                        func(c *results.Card) { c.Floor = results.Known(0) },
		"training cut short":            func(c *results.Card) { c.StepLimit = 5 },
		"no better than the mean image": func(c *results.Card) { c.Reconstruction = 11 },
		"b: fails at do":                func(c *results.Card) { c.Effects = ignoresDo },
		"resizes to 32":                 func(c *results.Card) { c.Side = 32 },
	}
	for flaw, spoil := range flaws {
		a := sound("a", 0.1)
		for k := range a.Cards {
			spoil(&a.Cards[k])
		}
		c := testkit.Must(compare.Studies(a, sound("b", 1)))
		label := "a (" + flaw + ")"
		for _, shown := range c.Tables() {
			testkit.Holds(t, shown.String(), label)
		}
		testkit.Holds(t, c.CorruptionChart().SVG(), label)
		testkit.Holds(t, c.Conclusion, "neither can be called", label)
		if text := string(testkit.Must(json.Marshal(c))); strings.Contains(text, `_robust":"a"`) {
			t.Errorf("%s wins: %s", label, text)
		}
		three := testkit.Must(compare.Studies(a, sound("b", 1), sound("c", 0.5)))
		testkit.Holds(t, three.Conclusion, "c is more robust than b.", "Not ranked: "+label)
	}
}

func TestTheBestOfManyMustBeatEveryOther(t *testing.T) {
	c := testkit.Must(compare.Studies(sound("a", 3), sound("b", 1), sound("c", 1)))
	testkit.Holds(t, c.Conclusion, "no model is the most robust")
	if c.MostRobust != "" || len(c.Pairs) != 3 {
		t.Errorf("%q wins, of %d pairs", c.MostRobust, len(c.Pairs))
	}
	testkit.Holds(t, testkit.Must(compare.Studies(sound("a", 0), sound("b", 1))).Conclusion, "not above 0")
}

func TestResultsThatWereNotMeasuredAlikeAreRefused(t *testing.T) {
	changes := map[string]func(*results.Study){
		"--from new --out NEW --images 60": func(s *results.Study) { s.N = 50 },
		"--metric paired":                  func(s *results.Study) { s.Metric = metric.KID },
		"--features tuned":                 func(s *results.Study) { s.Features = "inception" },
		"(key f2)\nmeasure both models":    func(s *results.Study) { s.FeaturesKey = "f2" },
		`against planted (key "other")`:    func(s *results.Study) { s.DatasetKey = "other" },
		"test images":                      func(s *results.Study) { s.TestImages = []string{"2.png"} },
		"--c 0":                            func(s *results.Study) { s.Values = []float64{0.5} },
		"--kind fog,snow":                  func(s *results.Study) { s.Corruptions = []string{"frost"} },
		"--severity 1,2":                   func(s *results.Study) { s.Severities = []int{5} },
		"incomplete":                       func(s *results.Study) { s.Rows = s.Rows[1:] },
	}
	for phrase, change := range changes {
		a, b := sound("a", 1), sound("b", 1)
		a.TestImages = []string{"1.png"}
		change(b)
		_, err := compare.Entries(compare.Entry{Study: a}, compare.Entry{Study: b, Folder: "new"})
		testkit.Fails(t, err, phrase)
	}
	_, err := compare.Models(sound("a", 1))
	testkit.Fails(t, err, "not 1")
	_, err = compare.Models(sound("a", 1), "a", "A")
	testkit.Fails(t, err, "twice")
}

func TestOnlyCommonCellsAndSeedsAreCompared(t *testing.T) {
	a, b := sound("a", 1), planted{name: "a", level: 2, seeds: []int64{2}}.study(1)
	b.Corruptions = []string{"snow"}
	b.Severities = []int{2}
	c := testkit.Must(compare.Studies(a, b))
	testkit.Near(t, "the ratio", c.Pairs[0].Counterfactuals.Overall.Value.Value, 0.5, 1e-12)
	testkit.Holds(t, c.String(), "a in study 1 / a in study 2", "Left out: fog", "Left out: 1",
		"is compared on 2", "on one seed")
}

func TestAModelWithNoDoIsComparedOnReconstructions(t *testing.T) {
	twin := sound("v", 1)
	twin.Rows = slices.DeleteFunc(twin.Rows, func(r results.Row) bool { return r.Intervention != results.None })
	c := testkit.Must(compare.Studies(twin, sound("a", 0.5)))
	testkit.Holds(t, c.HTML(), "On reconstructions, a is more robust than v", "v has no do")
	if c.Pairs[0].Counterfactuals != nil || strings.Contains(c.CorruptionTable().Title, "counterfactuals") {
		t.Error(c)
	}
	three := testkit.Must(compare.Studies(twin, sound("a", 0.5), sound("b", 0.2)))
	testkit.Holds(t, three.Conclusion, "On counterfactuals, b is more robust than a")
}

package claims_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"cfrlab/internal/testkit"
	"cfrlab/lib/claims"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/metric"
	"cfrlab/lib/results"
	"cfrlab/lib/verdict"
)

const (
	supported    = verdict.Supported
	contradicted = verdict.Contradicted
	inconclusive = verdict.Inconclusive
	notTested    = verdict.NotTested
)

const images = 40

var noises = corrupt.Names(testkit.Must(corrupt.Named("noise")))

// planted is a study whose true distances are known. Each model and intervention also differs by seed,
// and finds some images harder than others, alike in all of its cells: both would fool a naive test.
type planted struct {
	models, corruptions []string
	seeds               int
	seedSpread          float64 // the standard deviation of a distance's logarithm over seeds
	truth               func(r results.Row) float64
}

func (p planted) study(t *testing.T, trial int) *results.Study {
	rng := rand.New(rand.NewPCG(uint64(trial), 1))
	s := &results.Study{
		Setting: results.Setting{
			Benchmark: "pendulum", Graph: "a -> b\n", Metric: metric.Paired, N: images, Values: []float64{0},
			Models: p.models, Twins: []string{"vae", "bigan"}, Interventions: []string{"a", "b", results.None},
			Corruptions: p.corruptions, Severities: []int{1},
		},
		Scores:     testkit.Must(ers.Score(t.Context(), testkit.Must(dag.Parse("a -> b")))),
		Importance: map[string]float64{"a": 1, "b": 1, results.None: 1},
	}
	for seed := range p.seeds {
		s.Seeds = append(s.Seeds, int64(seed))
	}
	for _, model := range p.models {
		for _, seed := range s.Seeds {
			s.Cards = append(s.Cards, results.Card{Model: model, Seed: seed, Reconstruction: 1, MeanImage: 10})
		}
		for _, intervention := range s.Interventions {
			s.Rows = append(s.Rows, p.rows(rng, model, intervention)...)
		}
	}
	return s
}

func (p planted) rows(rng *rand.Rand, model, intervention string) []results.Row {
	hardness := make([]float64, images)
	for i := range hardness {
		hardness[i] = rng.ExpFloat64()
	}
	var rows []results.Row
	for seed := range int64(p.seeds) {
		seedFactor := math.Exp(p.seedSpread * rng.NormFloat64())
		for _, corruption := range p.corruptions {
			r := results.Row{Model: model, Seed: seed, Intervention: intervention, Corruption: corruption, Severity: 1}
			distance := p.truth(r) * seedFactor
			var clean, moved [][]float64
			for i := range images {
				clean = append(clean, []float64{0})
				squaredGap := distance * hardness[i] * (0.5 + rng.Float64())
				moved = append(moved, []float64{math.Sqrt(squaredGap)})
			}
			m := testkit.Must(testkit.Must(metric.Paired.Against(clean)).Measure(moved))
			r.Distance = m.Distance
			r.Scaled = m.Distance
			r.Influence = m.Influence
			rows = append(rows, r)
		}
	}
	return rows
}

// judged returns each claim by its ID.
func judged(t *testing.T, s *results.Study) map[string]results.Claim {
	testkit.OK(t, claims.Judge(s))
	byID := map[string]results.Claim{}
	for _, c := range s.Summary().Claims {
		byID[c.ID] = c
	}
	return byID
}

// ratioOfB plants do(b), which has the higher ERS, at a multiple of the rest.
func ratioOfB(ratio float64) func(results.Row) float64 {
	return func(r results.Row) float64 {
		if r.Intervention == "b" {
			return ratio
		}
		return 1
	}
}

// oneModel supports C1 and C2.
var oneModel = planted{
	models: []string{"scmvae"}, corruptions: noises, seeds: 3, seedSpread: 0.1, truth: ratioOfB(0.1),
}

func TestTheRuleFindsAnEffectAndSeldomInventsOne(t *testing.T) {
	for _, c := range []struct {
		ratio, seedSpread   float64
		trials, least, most int
	}{
		{ratio: 1, seedSpread: 0, trials: 400, most: 28},
		{ratio: 1, seedSpread: 0.3, trials: 400, most: 28},
		{ratio: 1, seedSpread: 1, trials: 400, most: 28},
		{ratio: 1.0 / 3, seedSpread: 0.1, trials: 100, least: 90, most: 100},
	} {
		p := oneModel
		p.seedSpread = c.seedSpread
		p.truth = ratioOfB(c.ratio)
		counts := map[string]map[verdict.Verdict]int{"C1": {}, "C2": {}}
		for trial := range c.trials {
			got := judged(t, p.study(t, trial))
			for id := range counts {
				counts[id][got[id].Verdict]++
			}
		}
		for id, count := range counts {
			if count[supported] < c.least || count[supported] > c.most {
				t.Errorf("%+v: %s has %v", c, id, count)
			}
		}
		if counts["C2"][contradicted] > c.trials*7/100 {
			t.Errorf("%+v: C2 has %v", c, counts["C2"])
		}
	}
}

// asThePapersSay is a distance that makes C1 to C5 true.
func asThePapersSay(r results.Row) float64 {
	model := map[string]float64{"bigan": 0.01, "dear": 0.1, "scmvae": 1, "vae": 10, "causalvae": 100}[r.Model]
	exponent := map[string]float64{"jpeg_compression": -1, "contrast": 1}[r.Corruption]
	return model * ratioOfB(0.1)(r) * math.Pow(10, exponent)
}

func changeCards(s *results.Study, change func(*results.Card), models ...string) {
	for k := range s.Cards {
		if slices.Contains(models, s.Cards[k].Model) {
			change(&s.Cards[k])
		}
	}
}

func TestEachClaimInItsSetting(t *testing.T) {
	five := []string{"scmvae", "causalvae", "dear", "vae", "bigan"}
	// want has a letter for each of C1 to C6: supported, contradicted, inconclusive or not tested.
	for name, c := range map[string]struct {
		plant  func(p *planted)
		change func(s *results.Study)
		want   string
	}{
		"as the papers say": {want: "sssssn"},
		"reversed": {
			plant: func(p *planted) { p.truth = func(r results.Row) float64 { return 1 / asThePapersSay(r) } },
			want:  "sccccn",
		},
		"one seed": {plant: func(p *planted) { p.seeds = 1 }, want: "iiiiin"},
		"too few models and noises": {
			plant: func(p *planted) {
				p.models = five[:2]
				p.corruptions = noises[:3]
			},
			want: "snnnin",
		},
		"on faces":           {change: func(s *results.Study) { s.Benchmark = "celeba-beard" }, want: "ssnsnc"},
		"frost is not worst": {change: func(s *results.Study) { s.Benchmark = "celeba-smile" }, want: "sscsnn"},
		"scaling decides":    {change: func(s *results.Study) { s.Importance["b"] = 100 }, want: "sisssn"},
		"cut short":          {change: func(s *results.Study) { s.StepLimit = 20 }, want: "iiiiin"},
		"a user's own dear":  {change: func(s *results.Study) { s.Own = []string{"dear"} }, want: "sssnin"},
		"collapsed": {
			change: func(s *results.Study) { changeCards(s, func(c *results.Card) { c.Collapsed = true }, "dear") },
			want:   "iiiiin",
		},
		"shrunk": {
			change: func(s *results.Study) { changeCards(s, func(c *results.Card) { c.Side = 64 }, "dear", "bigan") },
			want:   "sssisn",
		},
	} {
		p := planted{models: five, corruptions: corrupt.Names(corrupt.Papers()), seeds: 5, seedSpread: 0.05}
		p.truth = asThePapersSay
		if c.plant != nil {
			c.plant(&p)
		}
		s := p.study(t, 1)
		if c.change != nil {
			c.change(s)
		}
		testkit.OK(t, claims.Judge(s))
		got := ""
		for _, claim := range s.Summary().Claims {
			got += string(claim.Verdict[0])
		}
		if got != c.want {
			t.Errorf("%s: %v, want %v\n%v", name, got, c.want, s.PartTable())
		}
	}
}

func TestDegenerateStudiesGetNoVerdict(t *testing.T) {
	scaleDistances := func(factor float64) func(*results.Study) {
		return func(s *results.Study) {
			for i := range s.Rows {
				s.Rows[i].Distance *= factor
				clear(s.Rows[i].Influence)
			}
		}
	}
	for _, c := range []struct {
		reason string
		card   func(*results.Card)
		rows   func(*results.Study)
	}{
		{reason: "the images are all the same", card: func(c *results.Card) { c.MeanImage = 0 }},
		{reason: "no better than the mean image", card: func(c *results.Card) { c.Reconstruction = c.MeanImage }},
		{reason: "cut training short at 20 steps", card: func(c *results.Card) { c.StepLimit = 20 }},
		{reason: "not above 0", rows: scaleDistances(0)},
		{reason: "not above 0", rows: scaleDistances(1e-20)},
		{reason: "not above 0", rows: scaleDistances(math.Inf(1))},
	} {
		s := oneModel.study(t, 1)
		if c.card != nil {
			changeCards(s, c.card, "scmvae")
		} else {
			c.rows(s)
		}
		got := judged(t, s)
		for _, id := range []string{"C1", "C2"} {
			if got[id].Verdict != inconclusive || !strings.Contains(got[id].Reason, c.reason) {
				t.Errorf("%s: %s is %+v", c.reason, id, got[id].Judgement)
			}
		}
	}
}

func TestC2FollowsTheGraphThatWasDiscovered(t *testing.T) {
	// do(b) is the more robust. The given graph is a -> b, under which b has the higher ERS.
	for learned, want := range map[string]verdict.Verdict{
		"a -> b": supported, "b -> a": contradicted, "a, b": notTested, "": notTested,
	} {
		s := oneModel.study(t, 1)
		s.Edges = "discovered"
		changeCards(s, func(c *results.Card) { c.Learned = learned }, "scmvae")
		if got := judged(t, s)["C2"]; got.Verdict != want {
			t.Errorf("after learning %q, C2 is %+v", learned, got.Judgement)
		}
		if want == contradicted {
			testkit.Near(t, "the agreement", *s.Summary().Agreement[0].Raw, -1, 1e-12)
		}
	}
}

func TestInterventionsThatAreTheSameContradictC1(t *testing.T) {
	s := oneModel.study(t, 1)
	rowsOfOne := oneModel.seeds * len(noises)
	for i := range rowsOfOne {
		s.Rows[i] = s.Rows[i+rowsOfOne]
		s.Rows[i].Intervention = "a"
	}
	if got := judged(t, s)["C1"].Verdict; got != contradicted {
		t.Error(got)
	}
}

func TestAJudgedStudyReadsBackWhateverItsModelsAreCalled(t *testing.T) {
	p := oneModel
	p.models = []string{"=m", "scmvae", "vae", " my \"net\", v2; é ", "two\nlines", "NA", "#1", "'quoted"}
	s := p.study(t, 1)
	testkit.OK(t, claims.Judge(s))
	summary := testkit.Must(json.Marshal(s.Summary()))
	folder := fstest.MapFS{results.RowsFile: {Data: s.CSV()}, results.SummaryFile: {Data: summary}}
	back := testkit.Must(results.Read(t.Context(), folder))
	if string(back.CSV()) != string(s.CSV()) {
		t.Errorf("the rows differ:\n%s", back.CSV())
	}
	if !reflect.DeepEqual(back.PartTable(), s.PartTable()) {
		t.Errorf("%v\n%v", back.PartTable(), s.PartTable())
	}
	if !reflect.DeepEqual(back.UncertaintyTable(), s.UncertaintyTable()) {
		t.Errorf("%v\n%v", back.UncertaintyTable(), s.UncertaintyTable())
	}
	folder[results.SummaryFile].Data = []byte(`{"format": 3}`)
	_, err := results.Read(t.Context(), folder)
	testkit.Fails(t, err, "newer cfrlab")
}

func TestAnOpenVerdictSaysHowManySeedsItNeeds(t *testing.T) {
	noisy := oneModel
	noisy.seedSpread = 0.8
	open := judged(t, noisy.study(t, 1))["C2"]
	if open.Verdict != inconclusive || open.SeedsNeeded <= noisy.seeds {
		t.Fatalf("%+v, and %d seeds", open.Judgement, open.SeedsNeeded)
	}
	testkit.Holds(t, open.Reason, strconv.Itoa(open.SeedsNeeded)+" seeds would decide it")

	opposed := oneModel.study(t, 1)
	opposed.Importance["b"] = 100
	testkit.Holds(t, judged(t, opposed)["C2"].Reason, "disagree; even 100 seeds would not decide it")

	cutShort := noisy.study(t, 1)
	cutShort.StepLimit = 20
	if reason := judged(t, cutShort)["C2"].Reason; strings.Contains(reason, "seeds") {
		t.Errorf("seeds are not what a study lacks if %s", reason)
	}
}

func TestAClaimNamesEachMissingModelOnce(t *testing.T) {
	if got := judged(t, oneModel.study(t, 1))["C4"].Reason; got != "the study lacks dear and causalvae" {
		t.Error(got)
	}
}

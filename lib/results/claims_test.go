package results_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"testing/fstest"

	"cfrlab/internal/testkit"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/metric"
	"cfrlab/lib/results"
	"cfrlab/lib/verdict"
)

// plant is a study whose true distances are known. Each model and intervention also differs by seed,
// and finds some images harder than others, alike in all of its cells: both would fool a naive test.
type plant struct {
	models, corruptions []string
	seeds               int
	bySeed              float64
	truth               func(r results.Row) float64
}

const images = 40

func (p plant) study(t *testing.T, rng *rand.Rand) *results.Study {
	s := &results.Study{
		Setting: results.Setting{
			Benchmark: "pendulum", Graph: "a -> b\n", Metric: metric.Paired, N: images, Values: []float64{0}, Models: p.models, Twins: []string{"vae", "bigan"},
			Interventions: []string{"a", "b", results.None}, Corruptions: p.corruptions, Severities: []int{1},
		},
		Scores:     testkit.Must(ers.Score(t.Context(), testkit.Must(dag.Parse("a -> b")))),
		Importance: map[string]float64{"a": 1, "b": 1, results.None: 1},
	}
	for seed := range p.seeds {
		s.Seeds = append(s.Seeds, int64(seed))
	}
	for _, model := range p.models {
		for _, intervention := range s.Interventions {
			hardness := make([]float64, images)
			for i := range hardness {
				hardness[i] = rng.ExpFloat64()
			}
			for _, seed := range s.Seeds {
				luck := math.Exp(p.bySeed * rng.NormFloat64())
				for _, corruption := range p.corruptions {
					r := results.Row{Model: model, Seed: seed, Intervention: intervention, Corruption: corruption, Severity: 1}
					clean, moved := make([][]float64, images), make([][]float64, images)
					for i := range clean {
						clean[i], moved[i] = []float64{0}, []float64{math.Sqrt(p.truth(r) * luck * hardness[i] * (0.5 + rng.Float64()))}
					}
					m := testkit.Must(testkit.Must(metric.Paired.Against(clean)).Measure(moved))
					r.Distance, r.Scaled, r.Influence = m.Distance, m.Distance, m.Influence
					s.Rows = append(s.Rows, r)
				}
			}
		}
	}
	return s
}

var noises = corrupt.Names(testkit.Must(corrupt.Named("noise")))

func verdicts(s *results.Study) (all []verdict.Verdict) {
	for _, c := range s.Summary().Claims {
		all = append(all, c.Verdict)
	}
	return all
}

// ratioOfB plants do(b), which has the higher ERS, at a multiple of the rest.
func ratioOfB(ratio float64) func(results.Row) float64 {
	return func(r results.Row) float64 {
		return map[string]float64{"a": 1, "b": ratio, results.None: 1}[r.Intervention]
	}
}

func TestTheRuleFindsAnEffectAndSeldomInventsOne(t *testing.T) {
	for _, c := range []struct {
		ratio, bySeed float64
		trials        int
		least, most   float64
	}{{1, 0, 1000, 0, 0.07}, {1, 0.3, 1000, 0, 0.07}, {1, 1, 1000, 0, 0.07}, {1.0 / 3, 0.1, 200, 0.9, 1}} {
		var supported, contradicted [2]float64
		for trial := range c.trials {
			got := verdicts(plant{[]string{"scmvae"}, noises, 3, c.bySeed, ratioOfB(c.ratio)}.study(t, rand.New(rand.NewPCG(uint64(trial), 1))))
			for k := range supported {
				supported[k] += map[verdict.Verdict]float64{verdict.Supported: 1}[got[k]] / float64(c.trials)
				contradicted[k] += map[verdict.Verdict]float64{verdict.Contradicted: 1}[got[k]] / float64(c.trials)
			}
		}
		t.Logf("%+v: C1 and C2 are supported in %.3f, and contradicted in %.3f", c, supported, contradicted)
		if slices.Min(supported[:]) < c.least || slices.Max(supported[:]) > c.most+1e-9 || contradicted[1] > 0.07 {
			t.Error("the rule errs too often")
		}
	}
}

func TestEachClaimInItsSetting(t *testing.T) {
	const yes, no, open, untested = verdict.Supported, verdict.Contradicted, verdict.Inconclusive, verdict.NotTested
	papers := func(r results.Row) float64 {
		model := map[string]float64{"bigan": 0.01, "dear": 0.1, "scmvae": 1, "vae": 10, "causalvae": 100}[r.Model]
		return model * ratioOfB(0.1)(r) * math.Pow(10, map[string]float64{"jpeg_compression": -1, "contrast": 1}[r.Corruption])
	}
	five, sixteen := []string{"scmvae", "causalvae", "dear", "vae", "bigan"}, corrupt.Names(corrupt.Papers())
	whole := plant{five, sixteen, 5, 0.05, papers}
	for name, c := range map[string]struct {
		plant
		change func(s *results.Study)
		want   []verdict.Verdict
	}{
		"as the papers say":  {whole, nil, []verdict.Verdict{yes, yes, yes, yes, yes, untested}},
		"reversed":           {plant{five, sixteen, 5, 0.05, func(r results.Row) float64 { return 1 / papers(r) }}, nil, []verdict.Verdict{yes, no, no, no, no, untested}},
		"on faces":           {whole, func(s *results.Study) { s.Benchmark = "celeba-beard" }, []verdict.Verdict{yes, yes, untested, yes, untested, no}},
		"frost is not worst": {whole, func(s *results.Study) { s.Benchmark = "celeba-smile" }, []verdict.Verdict{yes, yes, no, yes, untested, untested}},
		"one seed":           {plant{five, sixteen, 1, 0, papers}, nil, []verdict.Verdict{open, open, open, open, open, untested}},
		"too few models":     {plant{five[:2], noises[:3], 5, 0.05, papers}, nil, []verdict.Verdict{yes, untested, untested, untested, open, untested}},
		"scaling decides":    {whole, func(s *results.Study) { s.Importance["b"] = 100 }, []verdict.Verdict{yes, open, yes, yes, yes, untested}},
		"collapsed":          {whole, func(s *results.Study) { s.Cards = []results.Card{{Model: "dear", Collapsed: true}} }, []verdict.Verdict{open, open, open, open, open, untested}},
		"shrunk": {whole, func(s *results.Study) {
			s.Cards = []results.Card{{Model: "dear", Side: 64}, {Model: "bigan", Side: 64}, {Model: "scmvae"}}
		}, []verdict.Verdict{yes, yes, yes, open, yes, untested}},
	} {
		s := c.study(t, rand.New(rand.NewPCG(1, 1)))
		if c.change != nil {
			c.change(s)
		}
		if got := verdicts(s); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v\n%v", name, got, c.want, s.PartTable())
		}
	}
}

func TestInterventionsThatAreTheSameContradictC1(t *testing.T) {
	s := plant{[]string{"scmvae"}, noises, 3, 0.3, ratioOfB(1)}.study(t, rand.New(rand.NewPCG(1, 1)))
	for i := range 3 * len(noises) {
		s.Rows[i] = s.Rows[i+3*len(noises)]
		s.Rows[i].Intervention = "a"
	}
	if got := verdicts(s)[0]; got != verdict.Contradicted {
		t.Error(got)
	}
}

func TestASavedStudyReadsBack(t *testing.T) {
	s := plant{[]string{"=m", "scmvae", "vae"}, noises, 2, 0.1, ratioOfB(0.1)}.study(t, rand.New(rand.NewPCG(1, 1)))
	summary := testkit.Must(json.Marshal(s.Summary()))
	folder := fstest.MapFS{results.RowsFile: {Data: s.CSV()}, results.SummaryFile: {Data: summary}}
	back := testkit.Must(results.Read(t.Context(), folder))
	if string(back.CSV()) != string(s.CSV()) || !reflect.DeepEqual(back.PartTable(), s.PartTable()) || !reflect.DeepEqual(back.UncertaintyTable(), s.UncertaintyTable()) {
		t.Errorf("%v\n%v", back.PartTable(), s.PartTable())
	}
	folder[results.SummaryFile].Data = []byte(`{"format": 2}`)
	_, err := results.Read(t.Context(), folder)
	testkit.Fails(t, err, "newer cfrlab")
}

package study_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/datasets/pendulum"
	"cfrlab/datasets/scene"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/chart"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/frechet"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

var nothing = corrupt.New("nothing", func(*picture.Image, int, *rand.Rand) {})

// The oracle is the definition, one cell at a time through 8-bit images.
func TestGridAgainstTheDefinition(t *testing.T) {
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		testkit.EmptyStore(t)
		ctx, data := t.Context(), toy.Set{}
		rowGreys := testkit.Must(features.New("rows", 10, 9, func(m *picture.Image) []float64 {
			return []float64{float64(m.Pix[0]), float64(m.Pix[30]), float64(m.Pix[90])}
		}))
		kinds := append(testkit.Must(corrupt.Named("impulse_noise")), nothing)
		c := study.Config{
			Train: models.Config{Data: data, Steps: 200, Backend: on, Seed: 3}, Models: []string{"scmvae", "causaldiffae", "vae"},
			Features: rowGreys, Images: 60, C: []float64{0.3}, Corruptions: kinds, Severities: []int{4, 2},
		}
		s := testkit.Must(study.Run(ctx, c))
		if len(s.Rows) != (4+4+1)*2*2 || s.N != 60 || s.Features != "rows" {
			t.Fatalf("%d rows of %s", len(s.Rows), s.Describe())
		}
		items := dataset.Select(data, dataset.Test, 60)
		clean, noisy := testkit.Must(dataset.Images(ctx, data, items)), map[int][]*picture.Image{}
		for _, severity := range c.Severities {
			for k, image := range clean {
				noisy[severity] = append(noisy[severity], testkit.Must(kinds[0].Apply(ctx, image, severity, 3, data.Item(items[k]).Name)))
			}
		}
		trained := map[string]*models.Model{}
		for _, c.Train.Model = range c.Models {
			trained[c.Train.Model] = testkit.Must(models.Train(ctx, c.Train))
		}
		for _, r := range s.Rows {
			if r.Corruption == "nothing" {
				testkit.Near(t, "the distance with no corruption", r.Distance, 0, 0)
				continue
			}
			do := dataset.Do{r.Intervention: 0.3}
			delete(do, results.None)
			look := func(images []*picture.Image) [][]float64 {
				return testkit.Must(features.Of(ctx, rowGreys, testkit.Must(trained[r.Model].Counterfactual(ctx, images, do))))
			}
			want := testkit.Must(frechet.Distance(look(noisy[r.Severity]), look(clean)))
			if testkit.Near(t, r.Model+do.String(), r.Distance, want, 1e-9*want); want < 1 {
				t.Errorf("noise moves %s by only %v, so the comparison is idle", r.Model, want)
			}
			testkit.Near(t, "scaled", r.Scaled, want*s.Importance[r.Intervention], 1e-9*want)
		}
		if s.Collapsed("scmvae") || s.Cards[0].Reconstruction > s.Cards[0].MeanImage/2 || s.Cards[0].Effects[0].Error.Known {
			t.Errorf("the card of a fair model with no known truth: %+v", s.Cards[0])
		}
		if summary := s.Summary(); len(summary.Robustness) != 4+4+1 || len(summary.Agreement) != 2*3 || s.Cards[2].Effects != nil {
			t.Errorf("the twin has interventions:\n%v", s.Table())
		}
	})
}

func TestAnInterruptedStudyResumesToTheSameBytes(t *testing.T) {
	var calls atomic.Int64
	interrupt := func() {}
	counted := corrupt.New("counted", func(m *picture.Image, severity int, rng *rand.Rand) {
		calls.Add(1)
		if m.Pix[rng.IntN(len(m.Pix))] = 0; severity == 4 {
			interrupt()
		}
	})
	c := study.Config{
		Train: models.Config{Data: toy.Set{}, Steps: 20}, Models: []string{"scmvae", "dear"}, Seeds: 2, Images: 10, Corruptions: []corrupt.Kind{counted},
	}
	testkit.EmptyStore(t)
	whole := testkit.Must(study.Run(t.Context(), c)).CSV()
	if got := calls.Swap(0); got != 2*5*10 {
		t.Errorf("%d corruptions, want one per seed, severity and image", got)
	}

	testkit.EmptyStore(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // which also takes the cells in order
	ctx, cancel := context.WithCancel(t.Context())
	interrupt = cancel
	if _, err := study.Run(ctx, c); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want an interruption", err)
	}
	for _, want := range []int64{(2 + 5) * 10, 0} {
		calls.Store(0)
		if again := testkit.Must(study.Run(t.Context(), c)).CSV(); !bytes.Equal(again, whole) || calls.Load() != want {
			t.Errorf("after %d corruptions, not %d:\n%s\nwant:\n%s", calls.Load(), want, again, whole)
		}
	}
}

// Pendulum is large enough for the backends to split their sums among threads.
func TestARerunFromAnEmptyStoreGivesTheSameBytes(t *testing.T) {
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		var runs [2][]byte
		for i := range runs {
			testkit.EmptyStore(t)
			runs[i] = testkit.Must(study.Run(t.Context(), study.Config{
				Train:  models.Config{Data: testkit.Must(pendulum.New(1)), Steps: 30, Backend: on},
				Images: 100, Corruptions: testkit.Must(corrupt.Named("fog")),
			})).CSV()
		}
		if !bytes.Equal(runs[0], runs[1]) {
			t.Errorf("first:\n%s\nsecond:\n%s", runs[0], runs[1])
		}
	})
}

// blind is a model of the user's own that ignores its input.
type blind struct{}

func (blind) Encode(_ *model.Scope, images *graph.Node) *graph.Node {
	return graph.ZerosLike(graph.ReduceMean(images, 1, 2))
}

func (blind) Intervene(_ *model.Scope, noise *graph.Node, _ causal.Do) *graph.Node { return noise }

func (blind) Decode(s *model.Scope, z *graph.Node) *graph.Node {
	return graph.Add(graph.Reshape(z, -1, 1, 1, 3), neural.Weight(s, "picture", z, 0, 1, 9, 10, 3))
}

func (b blind) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	return []neural.Term{{Name: "pixels", Value: neural.SquaredError(b.Decode(s, b.Encode(s, batch.Images)), batch.Images)}}
}

func TestAModelThatIgnoresItsInputIsCalledCollapsed(t *testing.T) {
	testkit.EmptyStore(t)
	s := testkit.Must(study.Run(t.Context(), study.Config{
		Train:       models.Config{Data: toy.Set{}, Model: "=blind", Steps: 1500, Network: func(dataset.Info) models.Network { return blind{} }},
		Corruptions: testkit.Must(corrupt.Named("noise")),
	}))
	mean, _ := s.Spread(results.Filter{})
	testkit.Near(t, "its distance", mean, 0, 0)
	for _, figure := range []fmt.Stringer{s.Table(), results.ModelTable(s.Cards...), results.QualityTable(s.Cards...), chart.Grid(s, "=blind"), chart.Examples(s.Cards[0])} {
		testkit.Holds(t, figure.String(), "=blind (collapsed)")
	}
	testkit.Holds(t, chart.Robustness(s).SVG(), "=blind (collapsed)")
	// It draws the mean image whatever it is shown or asked.
	card := s.Cards[0]
	testkit.Near(t, "composition", card.Composition[1], card.MeanImage, 0.05*card.MeanImage)
	testkit.Near(t, "tracking", card.Tracks[0].Correlation, 0, 0)
	if card.Realism < 1 {
		t.Errorf("a single picture has a realism of %v", card.Realism)
	}
	testkit.Holds(t, string(s.CSV()), "toy,'=blind,0,a,gaussian_noise,1,tuned,70,0,0,0,true,")
}

func TestEvidenceShowsAMissingEdge(t *testing.T) {
	testkit.EmptyStore(t)
	data := testkit.Must(scene.New(testkit.Must(dag.Parse("a -> b : 0.8")), 1))
	e := testkit.Must(study.Evidence(t.Context(), study.Config{Train: models.Config{Data: data, Steps: 600}, Seeds: 2, Images: 100},
		hypothesis.Hypothesis{Name: "true", Graph: data.Info().Graph}, testkit.Must(hypothesis.Parse("none", "a, b"))))
	right, wrong := e.Hypotheses[0].Variables[0], e.Hypotheses[1].Variables[0]
	// Without the edge, one of the two discs that should move stays where it was.
	if right.Error.Mean > 0.25 || wrong.Error.Mean < 0.4 || !e.Labels.Verdicts[0].Passed || e.Labels.Verdicts[1].Passed {
		t.Errorf("%v\n%v", e.Table(), e.AgreementTable())
	}
	mean, _ := e.Hypotheses[0].Study.Spread(results.Filter{Intervention: "a"})
	testkit.Near(t, "the distance", right.Distance.Mean, mean, 1e-9*mean)
	if a := e.Hypotheses[0].Agreement[0]; a.Interval == nil || *a.Raw < a.Interval[0] || *a.Raw > a.Interval[1] || e.Hypotheses[1].Agreement[0].Raw != nil {
		t.Errorf("%v", e.AgreementTable())
	}
}

func TestBadStudiesFailBeforeTraining(t *testing.T) {
	train := models.Config{Data: toy.Set{OnImage: func(int) { t.Error("work began") }}}
	for phrase, c := range map[string]study.Config{
		"at least two images": {Train: train, Images: 1},
		"has 70 test images":  {Train: train, Images: 71},
		"unknown model":       {Train: train, Models: []string{"scmvae", "gan"}},
		"severity 0":          {Train: train, Severities: []int{0}},
		"same name":           {Train: train, Corruptions: []corrupt.Kind{nothing, nothing}},
	} {
		_, err := study.Run(t.Context(), c)
		testkit.Fails(t, err, phrase)
	}
}

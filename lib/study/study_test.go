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
	"cfrlab/internal/engine"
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
	gradient.OnEachBackend(t, checkGridAgainstTheDefinition)
}

func checkGridAgainstTheDefinition(t *testing.T, on backend.Name) {
	const (
		seed = 3
		n    = 60
		// Each causal model has three variables and no intervention; the twin has only the last.
		interventions = 4 + 4 + 1
	)
	testkit.EmptyStore(t)
	ctx, data := t.Context(), toy.Set{}
	rowGreys := testkit.Must(features.New("rows", 10, 9, func(m *picture.Image) []float64 {
		return []float64{float64(m.Pix[0]), float64(m.Pix[30]), float64(m.Pix[90])}
	}))
	noise := testkit.Must(corrupt.Named("impulse_noise"))[0]
	c := study.Config{
		Train:       models.Config{Data: data, Steps: 200, Backend: on, Seed: seed},
		Models:      []string{"scmvae", "causaldiffae", "vae"},
		Features:    rowGreys,
		Images:      n,
		C:           []float64{0.3},
		Corruptions: []corrupt.Kind{noise, nothing},
		Severities:  []int{4, 2},
	}
	s := testkit.Must(study.Run(ctx, c))
	if len(s.Rows) != interventions*len(c.Corruptions)*len(c.Severities) || s.N != n || s.Features != "rows" {
		t.Fatalf("%d rows of %s", len(s.Rows), s.Describe())
	}

	items := dataset.Select(data, dataset.Test, n)
	clean := testkit.Must(dataset.Images(ctx, data, items))
	noisy := map[int][]*picture.Image{}
	for _, severity := range c.Severities {
		for k, image := range clean {
			corrupted := testkit.Must(noise.Apply(ctx, image, severity, seed, data.Item(items[k]).Name))
			noisy[severity] = append(noisy[severity], corrupted)
		}
	}
	trained := map[string]*models.Model{}
	for _, name := range c.Models {
		c.Train.Model = name
		trained[name] = testkit.Must(models.Train(ctx, c.Train))
	}
	for _, r := range s.Rows {
		if r.Corruption == "nothing" {
			testkit.Near(t, "the distance with no corruption", r.Distance, 0, 0)
			continue
		}
		do := dataset.Do{}
		if r.Intervention != results.None {
			do[r.Intervention] = 0.3
		}
		counterfactualFeatures := func(images []*picture.Image) [][]float64 {
			drawn := testkit.Must(trained[r.Model].Counterfactual(ctx, images, do))
			return testkit.Must(features.Of(ctx, rowGreys, drawn))
		}
		want := testkit.Must(frechet.Distance(counterfactualFeatures(noisy[r.Severity]), counterfactualFeatures(clean)))
		testkit.Near(t, r.Model+do.String(), r.Distance, want, 1e-9*want)
		testkit.Near(t, "scaled", r.Scaled, want*s.Importance[r.Intervention], 1e-9*want)
		if want < 1 {
			t.Errorf("noise moves %s by only %v, so the comparison shows nothing", r.Model, want)
		}
	}

	scmvae, twin := s.Cards[0], s.Cards[2]
	if s.Collapsed("scmvae") || scmvae.Reconstruction > scmvae.MeanImage/2 || scmvae.Effects[0].Error.Known {
		t.Errorf("the card of a fair model with no known truth: %+v", scmvae)
	}
	summary := s.Summary()
	if len(summary.Robustness) != interventions || len(summary.Agreement) != 2*3 || twin.Effects != nil {
		t.Errorf("the twin has interventions:\n%v", s.Table())
	}
}

func TestAnInterruptedStudyResumesToTheSameBytes(t *testing.T) {
	const (
		seeds  = 2
		images = 10
		cells  = seeds * corrupt.Severities
		// To find a cell's key, every run applies a user's corruption twice to the first images: here, to all.
		keyCallsPerCell = 2 * images
	)
	var calls, callsAtSeverity4 atomic.Int64
	interrupt := func() {}
	counted := corrupt.New("counted", func(m *picture.Image, severity int, rng *rand.Rand) {
		calls.Add(1)
		m.Pix[rng.IntN(len(m.Pix))] = 0
		// The keys are found first, so any later call is a measurement.
		if severity == 4 && callsAtSeverity4.Add(1) > keyCallsPerCell {
			interrupt()
		}
	})
	c := study.Config{
		Train:       models.Config{Data: toy.Set{}, Steps: 20},
		Models:      []string{"scmvae", "dear"},
		Seeds:       seeds,
		Images:      images,
		Corruptions: []corrupt.Kind{counted},
	}
	testkit.EmptyStore(t)
	whole := testkit.Must(study.Run(t.Context(), c)).CSV()
	if got := calls.Load(); got != cells*(keyCallsPerCell+images) {
		t.Errorf("%d corruptions, want the keys' and one per seed, severity and image", got)
	}

	testkit.EmptyStore(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // which also takes the cells in order
	ctx, cancel := context.WithCancel(t.Context())
	interrupt = cancel
	callsAtSeverity4.Store(0)
	if _, err := study.Run(ctx, c); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want an interruption", err)
	}
	// Severities 4 and 5 of the first seed are left, and all of the second seed. After that, nothing is.
	for _, cellsLeft := range []int64{2 + corrupt.Severities, 0} {
		calls.Store(0)
		again := testkit.Must(study.Run(t.Context(), c)).CSV()
		want := cells*keyCallsPerCell + cellsLeft*images
		if calls.Load() != want {
			t.Errorf("%d corruptions, want %d", calls.Load(), want)
		}
		if !bytes.Equal(again, whole) {
			t.Errorf("resumed:\n%s\nwhole:\n%s", again, whole)
		}
	}
}

// Pendulum is large enough for the backends to split their sums among threads.
func TestARerunFromAnEmptyStoreGivesTheSameBytes(t *testing.T) {
	t.Setenv(engine.StepLimit, "30") // for the features' network too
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
	drawn := b.Decode(s, b.Encode(s, batch.Images))
	return []neural.Term{{Name: "pixels", Value: neural.SquaredError(drawn, batch.Images)}}
}

func TestAModelThatIgnoresItsInputIsCalledCollapsed(t *testing.T) {
	testkit.EmptyStore(t)
	s := testkit.Must(study.Run(t.Context(), study.Config{
		Train: models.Config{
			Data:    toy.Set{},
			Model:   "=blind", // a spreadsheet must not take this name for a formula
			Steps:   1500,
			Network: func(dataset.Info) models.Network { return blind{} },
		},
		Corruptions: testkit.Must(corrupt.Named("noise")),
	}))
	mean, _ := s.Spread(results.Filter{})
	testkit.Near(t, "its distance", mean, 0, 0)
	for _, figure := range []fmt.Stringer{
		s.Table(),
		results.ModelTable(s.Cards...),
		results.QualityTable(s.Cards...),
		chart.Grid(s, "=blind"),
		chart.Examples(s.Cards[0]),
	} {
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
	c := study.Config{Train: models.Config{Data: data, Steps: 600}, Seeds: 2, Images: 100}
	trueGraph := hypothesis.Hypothesis{Name: "true", Graph: data.Info().Graph}
	noEdge := testkit.Must(hypothesis.Parse("none", "a, b"))
	e := testkit.Must(study.Evidence(t.Context(), c, trueGraph, noEdge))
	right, wrong := e.Hypotheses[0], e.Hypotheses[1]

	// Without the edge, do(a) leaves one of the two discs that should move where it was.
	if right.Variables[0].Error.Mean > 0.25 || wrong.Variables[0].Error.Mean < 0.4 {
		t.Errorf("the errors do not tell the graphs apart:\n%v", e.Table())
	}
	if !e.Labels.Verdicts[0].Passed || e.Labels.Verdicts[1].Passed {
		t.Errorf("the labels do not tell the graphs apart: %+v", e.Labels.Verdicts)
	}
	mean, _ := right.Study.Spread(results.Filter{Intervention: "a"})
	testkit.Near(t, "the distance", right.Variables[0].Distance.Mean, mean, 1e-9*mean)

	agreement := right.Agreement[0]
	if agreement.Interval == nil || *agreement.Raw < agreement.Interval[0] || *agreement.Raw > agreement.Interval[1] {
		t.Errorf("the agreement is outside its interval:\n%v", e.AgreementTable())
	}
	if wrong.Agreement[0].Raw != nil {
		t.Errorf("a graph with no edge has an agreement:\n%v", e.AgreementTable())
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

package engine_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/neural"
	"cfrlab/lib/progress"
)

// regression learns b from a, whose true slope is 0.5.
func regression(on backend.Name) engine.Job {
	loss := func(s *model.Scope, batch neural.Batch) []neural.Term {
		a := neural.Columns(batch.Labels, 0, 1)
		b := neural.Columns(batch.Labels, 1, 1)
		noisy := graph.Add(a, graph.MulScalar(batch.Normal(1), 0.01))
		return []neural.Term{{Name: "fit", Value: neural.SquaredError(neural.Output(s, noisy, 1), b)}}
	}
	return engine.Job{
		Title: "a line", Kind: "test", Set: toy.Set{}, Backend: on, Draws: 1,
		Schedule: engine.Schedule{Steps: 330, Batch: 16, Rate: 0.05},
		Phases:   []engine.Phase{{Loss: loss}},
	}
}

// countdown is a context that ends once it has been consulted often enough.
type countdown struct {
	context.Context
	left *int
}

func (c countdown) Err() error {
	*c.left--
	if *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestTrainingLearnsAndResumesToTheSameWeights(t *testing.T) {
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		testkit.EmptyStore(t)
		whole := testkit.Must(engine.Train(t.Context(), regression(on)))
		testkit.Near(t, "slope", float64(whole.Weights.In("weights").Values[0]), 0.5, 0.1)
		if whole.Weights.Count("") != 2 || len(whole.Weights) != 3 {
			t.Errorf("the weights hold more than the line and the background: %v", whole.Weights)
		}

		testkit.EmptyStore(t)
		var notes string
		ctx := progress.With(t.Context(), func(e progress.Event) { notes += e.String() + "\n" })
		for range 2 {
			interrupted := countdown{Context: ctx, left: new(101)}
			if _, err := engine.Train(interrupted, regression(on)); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v, want an interruption", err)
			}
		}
		if resumed := testkit.Must(engine.Train(ctx, regression(on))); !reflect.DeepEqual(resumed, whole) {
			t.Errorf("resumed: %v\nwhole:   %v", resumed.Weights, whole.Weights)
		}
		testkit.Holds(t, notes, "going on from step 101", "going on from step 202")
	})
}

func TestEachOptimiserLowersItsOwnTermsAtItsOwnRate(t *testing.T) {
	testkit.EmptyStore(t)
	job := regression(backend.Go)
	job.Schedule = engine.Schedule{Steps: 1, Batch: 2, Rate: 0.1, Constant: true}
	weight := func(s *model.Scope, scope string, b neural.Batch) *graph.Node {
		return neural.Weight(s.At("%s", scope), "w", b.Labels, 0)
	}
	job.Phases = []engine.Phase{{
		Loss: func(s *model.Scope, b neural.Batch) []neural.Term {
			both := graph.Add(weight(s, "p", b), weight(s, "q", b))
			return []neural.Term{
				{Value: both, Trains: []string{"p"}},
				{Value: graph.MulScalar(both, -3), Trains: []string{"q"}},
			}
		},
		Optimisers: []engine.Optimiser{{Scope: "p", Rate: 1, Beta2: 0.9}, {Scope: "q", Rate: 2, Beta2: 0.9}},
	}, {
		// Unless it sees the first phase's update, this has no gradient.
		Loss: func(s *model.Scope, b neural.Batch) []neural.Term {
			return []neural.Term{{Value: graph.Mul(weight(s, "p", b), weight(s, "r", b))}}
		},
		Optimisers: []engine.Optimiser{{Scope: "r", Rate: 3, Beta2: 0.9}},
	}}
	// Adam's first step is the rate, against the gradient's sign.
	weights := testkit.Must(engine.Train(t.Context(), job)).Weights
	for scope, want := range map[string]float64{"p": -0.1, "q": 0.2, "r": 0.3} {
		testkit.Near(t, scope, float64(weights.In(scope + "/w").Values[0]), want, 1e-5)
	}
}

func TestRunningStateIsLearnedAndKept(t *testing.T) {
	testkit.EmptyStore(t)
	spectralDense := func(s *model.Scope, x *graph.Node) *graph.Node {
		return neural.Style{Gain: 1, Spectral: true, NoBias: true}.Dense(s, x, 5)
	}
	job := regression(backend.Go)
	job.Batch = 128
	job.Rate = 1e-9
	job.Phases[0].Loss = func(s *model.Scope, b neural.Batch) []neural.Term {
		x := graph.AddScalar(graph.MulScalar(b.Normal(1), 2), 5) // with a mean of 5 and a deviation of 2
		normalised := graph.ReduceAllMean(neural.BatchNorm(s, x))
		mapped := graph.ReduceAllMean(spectralDense(s, b.Labels))
		return []neural.Term{{Value: graph.Add(normalised, mapped)}}
	}
	weights := testkit.Must(engine.Train(t.Context(), job)).Weights
	seven := params.Array{Dims: []int{1, 1}, Values: []float32{7}}
	normalised := gradient.Evaluate(t, weights, seven, neural.BatchNorm)[0]
	testkit.Near(t, "one deviation above the mean", float64(normalised), 1, 0.08)

	matrix := mat.NewDense(3, 5, nil)
	identity := params.Array{Dims: []int{3, 3}, Values: []float32{1, 0, 0, 0, 1, 0, 0, 0, 1}}
	for i, v := range gradient.Evaluate(t, weights, identity, spectralDense) {
		matrix.Set(i/5, i%5, float64(v))
	}
	var svd mat.SVD
	svd.Factorize(matrix, mat.SVDNone)
	testkit.Near(t, "the spectral norm", svd.Values(nil)[0], 1, 1e-4)
}

func TestEverySettingIsInTheKey(t *testing.T) {
	testkit.EmptyStore(t)
	keys := map[string]bool{}
	changes := []func(*engine.Job){
		func(*engine.Job) {},
		func(j *engine.Job) { j.Seed = 1 },
		func(j *engine.Job) { j.Version = 2 },
		func(j *engine.Job) { j.Steps++ },
		func(j *engine.Job) { j.Batch++ },
		func(j *engine.Job) { j.Rate /= 2 },
		func(j *engine.Job) { j.Backend = backend.CPU },
	}
	for _, change := range changes {
		job := regression(backend.Go)
		change(&job)
		keys[testkit.Must(engine.Train(t.Context(), job)).Key] = true
	}
	if len(keys) != len(changes) {
		t.Errorf("%d keys for %d settings", len(keys), len(changes))
	}
	again := regression(backend.Go)
	again.Set = toy.Set{OnImage: func(int) { t.Error("a stored network was trained again") }}
	testkit.Must(engine.Train(t.Context(), again))
}

func TestFailuresAreOneLineErrors(t *testing.T) {
	testkit.EmptyStore(t)
	job := regression(backend.Go)
	job.Rate = 1e30
	_, err := engine.Train(t.Context(), job)
	testkit.Fails(t, err, "diverged", "fit")

	for _, loss := range []func(neural.Batch) *graph.Node{
		func(b neural.Batch) *graph.Node { return graph.MatMul(b.Labels, b.Labels) },
		func(neural.Batch) *graph.Node { panic("by hand") },
	} {
		job.Phases[0].Loss = func(_ *model.Scope, b neural.Batch) []neural.Term {
			return []neural.Term{{Value: loss(b)}}
		}
		_, err = engine.Train(t.Context(), job)
		testkit.Fails(t, err, "the network cannot run")
		if strings.Contains(err.Error(), "\n") {
			t.Errorf("more than a line: %v", err)
		}
	}
}

func TestXLAOutOfMemoryHasACure(t *testing.T) {
	_, err := engine.NewFunction(backend.CPU, nil, func(_ *model.Scope, in []*graph.Node) *graph.Node {
		return graph.BroadcastToDims(in[0], 1<<24, 1<<24)
	}).Call(t.Context(), tensors.FromScalar(float32(1)))
	testkit.Fails(t, err, "out of memory", "--batch")
}

package neural_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/neural"
	"cfrlab/lib/progress"
)

// regression learns b from a, whose true slope is 0.5.
func regression(on backend.Name) neural.Job {
	return neural.Job{
		Title: "a line", Kind: "test", Set: toy.Set{}, Backend: on, Draws: 1,
		Schedule: neural.Schedule{Steps: 330, Batch: 16, Rate: 0.05},
		Loss: func(s *model.Scope, batch neural.Batch) []neural.Term {
			a := graph.Add(neural.Columns(batch.Labels, 0, 1), graph.MulScalar(batch.Draws, 0.01))
			return []neural.Term{{Name: "fit", Value: neural.SquaredError(neural.Output(s, a, 1), neural.Columns(batch.Labels, 1, 1))}}
		},
	}
}

// countdown is a context that ends once it has been consulted often enough.
type countdown struct {
	context.Context
	left *int
}

func (c countdown) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestTrainingLearnsAndResumesToTheSameWeights(t *testing.T) {
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		testkit.EmptyStore(t)
		whole := testkit.Must(neural.Train(t.Context(), regression(on)))
		testkit.Near(t, "slope", float64(whole.Weights.In("weights").Values[0]), 0.5, 0.1)
		if whole.Weights.Count() != 3 {
			t.Errorf("the weights hold more than the line and the background: %v", whole.Weights)
		}

		testkit.EmptyStore(t)
		var notes string
		ctx := progress.With(t.Context(), func(e progress.Event) { notes += e.String() + "\n" })
		for range 2 {
			if _, err := neural.Train(countdown{ctx, new(101)}, regression(on)); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v, want an interruption", err)
			}
		}
		if resumed := testkit.Must(neural.Train(ctx, regression(on))); !reflect.DeepEqual(resumed, whole) {
			t.Errorf("resumed: %v\nwhole:   %v", resumed.Weights, whole.Weights)
		}
		testkit.Holds(t, notes, "going on from step 101", "going on from step 202")
	})
}

func TestEverySettingIsInTheKey(t *testing.T) {
	testkit.EmptyStore(t)
	keys := map[string]bool{}
	changes := []func(*neural.Job){
		func(*neural.Job) {}, func(j *neural.Job) { j.Seed = 1 }, func(j *neural.Job) { j.Version = 2 },
		func(j *neural.Job) { j.Steps++ }, func(j *neural.Job) { j.Batch++ }, func(j *neural.Job) { j.Rate /= 2 },
		func(j *neural.Job) { j.Backend = backend.CPU },
	}
	for _, change := range changes {
		job := regression(backend.Go)
		change(&job)
		keys[testkit.Must(neural.Train(t.Context(), job)).Key] = true
	}
	if len(keys) != len(changes) {
		t.Errorf("%d keys for %d settings", len(keys), len(changes))
	}
	again := regression(backend.Go)
	again.Set = toy.Set{OnImage: func(int) { t.Error("a stored network was trained again") }}
	testkit.Must(neural.Train(t.Context(), again))
}

func TestFailuresAreOneLineErrors(t *testing.T) {
	testkit.EmptyStore(t)
	job := regression(backend.Go)
	job.Rate = 1e30
	_, err := neural.Train(t.Context(), job)
	testkit.Fails(t, err, "diverged", "fit")

	for _, loss := range []func(neural.Batch) *graph.Node{
		func(b neural.Batch) *graph.Node { return graph.MatMul(b.Labels, b.Labels) },
		func(neural.Batch) *graph.Node { panic("by hand") },
	} {
		job.Loss = func(_ *model.Scope, b neural.Batch) []neural.Term { return []neural.Term{{Value: loss(b)}} }
		_, err = neural.Train(t.Context(), job)
		if testkit.Fails(t, err, "the network cannot run"); strings.Contains(err.Error(), "\n") {
			t.Errorf("more than a line: %v", err)
		}
	}
}

//go:build training

// These tests train whole models and compare their pictures with the truth. make training-test runs them.

package models_test

import (
	"math"
	"testing"

	"cfrlab/datasets/flow"
	"cfrlab/datasets/pendulum"
	"cfrlab/datasets/scene"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// sharpness is the sum of the squared steps between neighbouring pixels.
// Blur spreads an edge into small steps, which lowers it.
func sharpness(m *picture.Image) (sum float64) {
	for i, next := range m.Pix[3:] {
		sum += math.Pow(float64(next)-float64(m.Pix[i]), 2)
	}
	return sum
}

func TestTrainingGivesSCMVAETrueCounterfactuals(t *testing.T) {
	testkit.EmptyStore(t)
	ctx := t.Context()
	data := testkit.Must(pendulum.New(pendulum.DefaultNoise))
	m := testkit.Must(models.Train(ctx, models.Config{Data: data}))
	items := dataset.Select(data, dataset.Test, 500)
	inputs := testkit.Must(dataset.Images(ctx, data, items))
	// The error is relative to that of returning the input unchanged.
	limits := map[string]float64{"angle": 0.1, "light": 0.1, "shadow_length": 0.6, "shadow_position": 0.6}
	for name, limit := range limits {
		do := dataset.Do{name: 0}
		drawn := testkit.Must(m.Counterfactual(ctx, inputs, do))
		truth := testkit.Must(dataset.Truth(ctx, data, items, do))
		var drawnError, inputError, drawnSharpness, trueSharpness float64
		for i := range truth {
			drawnError += picture.MeanDifference(drawn[i], truth[i])
			inputError += picture.MeanDifference(inputs[i], truth[i])
			drawnSharpness += sharpness(drawn[i])
			trueSharpness += sharpness(truth[i])
		}
		t.Logf("%v: counterfactual error %.3f, sharpness %.2f", do, drawnError/inputError, drawnSharpness/trueSharpness)
		testkit.Near(t, do.String(), drawnError/inputError, 0, limit)
		if drawnSharpness < 0.8*trueSharpness {
			t.Errorf("%v is blurred", do)
		}
	}
}

// jetReach is the mean column of the jet's blue in images of Flow.
func jetReach(images []*picture.Image) (mean float64) {
	const (
		cupEdge   = 45 // the water left of this column is in the cup
		leastBlue = 20 // by which a pixel's blue must pass its red to count as water
	)
	for _, m := range images {
		var weightedColumns, totalBlue float64
		for i := range m.W * m.H {
			column := i % m.W
			blue := float64(m.Pix[3*i+2]) - float64(m.Pix[3*i])
			if column > cupEdge && blue > leastBlue {
				weightedColumns += blue * float64(column)
				totalBlue += blue
			}
		}
		mean += weightedColumns / max(totalBlue, 1) / float64(len(images))
	}
	return mean
}

func TestTrainingOnFlowLetsTheBallChangeTheJet(t *testing.T) {
	testkit.EmptyStore(t)
	ctx := t.Context()
	data := testkit.Must(flow.New(1))
	m := testkit.Must(models.Train(ctx, models.Config{Data: data, Steps: 2000}))
	items := dataset.Select(data, dataset.Test, 200)
	inputs := testkit.Must(dataset.Images(ctx, data, items))
	drawnReach := func(do dataset.Do) float64 { return jetReach(testkit.Must(m.Counterfactual(ctx, inputs, do))) }
	trueReach := func(do dataset.Do) float64 { return jetReach(testkit.Must(dataset.Truth(ctx, data, items, do))) }

	small := dataset.Do{"ball_size": -1}
	large := dataset.Do{"ball_size": 0.9}
	got := drawnReach(large) - drawnReach(small)
	want := trueReach(large) - trueReach(small)
	t.Logf("the largest ball moves the jet by %.2f pixels, and truly by %.2f", got, want)
	testkit.Near(t, "the jet's move", got, want, 0.2*want)
	if want < 1 {
		t.Error("the true jet hardly moves")
	}
}

func TestTrainingDiscoversAndMendsAGraph(t *testing.T) {
	testkit.EmptyStore(t)
	data := testkit.Must(scene.New(testkit.Must(dag.Parse("a, b -> c : 0.6\nc -> d : 0.7")), 1))
	start := testkit.Must(dag.Parse("a -> b, c, d\nb -> c")) // two edges too many, and one too few
	c := models.Config{Data: data, Model: "causalvae", Graph: start, Edges: models.Discovered, Steps: 1500}
	m := testkit.Must(models.Train(t.Context(), c))
	learned := testkit.Must(m.Learned(t.Context()))
	if len(hypothesis.Equivalences([]hypothesis.Hypothesis{{Graph: learned}, {Graph: data.Info().Graph}})) != 1 {
		t.Fatalf("it found\n%v", learned)
	}
	for k, e := range learned.Edges() {
		testkit.Near(t, e.From+" → "+e.To, e.Weight, data.Info().Graph.Edges()[k].Weight, 0.1)
	}
}

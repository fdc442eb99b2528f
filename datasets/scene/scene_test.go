package scene_test

import (
	"testing"

	"gonum.org/v1/gonum/stat"

	"cfrlab/datasets/scene"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

func render(graph string) (*scene.Set, error) { return scene.New(testkit.Must(dag.Parse(graph)), 1) }

func TestEveryVariableMovesTheSameArea(t *testing.T) {
	for _, graph := range []string{scene.DefaultGraph, "a -> b -> c -> d -> e -> f -> g -> h : 3\na -> h : -1"} {
		set := testkit.Must(render(graph))
		for _, importance := range testkit.Must(dataset.Importance(t.Context(), set)) {
			testkit.Near(t, "importance", importance, 1, 0.04)
		}
		rows := dataset.Labels(set, dataset.Select(set, dataset.Train, 0))
		for v := range set.Info().Variables {
			var column []float64
			for _, row := range rows {
				column = append(column, row[v])
			}
			testkit.Near(t, "the normalised spread", stat.StdDev(column, nil), 0.5, 0.02)
		}
	}
}

func TestADiscShowsItsLabel(t *testing.T) {
	set := testkit.Must(render("a -> b"))
	labels, m := dataset.Labels(set, []int{7})[0], testkit.Must(set.Image(7))
	for v, label := range labels {
		var xs, ink []float64
		for i := 12 * v * m.W; i < 12*(v+1)*m.W; i++ {
			xs, ink = append(xs, float64(i%m.W)+0.5), append(ink, 255-float64(m.Pix[3*i]))
		}
		testkit.Near(t, "the disc's centre", stat.Mean(xs, ink), 72+66*label/1.6, 0.02)
	}
}

func TestCounterfactualsFollowTheWeights(t *testing.T) {
	set := testkit.Must(render("c, b, a\na -> b : 2\nb -> c : -0.5"))
	for i := range 20 {
		factual, got := set.Item(i).Labels, set.Counterfactual(i, map[int]float64{2: 1})
		for v, slope := range []float64{-1, 2, 1} {
			testkit.Near(t, "under do(a)", got[v], factual[v]+slope*(1-factual[2]), 1e-12)
		}
		testkit.Near(t, "a under do(b)", set.Counterfactual(i, map[int]float64{1: 9})[2], factual[2], 0)
	}
}

func TestAGraphTooLargeToRenderStillHasLabels(t *testing.T) {
	set := testkit.Must(scene.OrLabels(testkit.Must(dag.Parse("a -> i : 0.6\nb, c, d, e, f, g, h")), 1))
	rows := dataset.Labels(set, dataset.Select(set, dataset.Train, 0))
	testkit.Near(t, "correlation", stat.Correlation(dataset.Column(rows, 0), dataset.Column(rows, 1), nil), 0.6, 0.04)
	_, err := set.Image(0)
	testkit.Fails(t, err, "more than 8 variables")

	small := testkit.Must(scene.OrLabels(testkit.Must(dag.Parse("a -> b")), 1))
	if _, knowsTheTruth := small.(dataset.Simulator); !knowsTheTruth || small.Info().W == 0 {
		t.Error("a small graph does not get its scene")
	}
}

func TestRefusals(t *testing.T) {
	_, err := render("a, b, c, d, e, f, g, h, i")
	testkit.Fails(t, err, "limit for a scene is 8")
	_, err = render("a -> b : 1e200")
	testkit.Fails(t, err, "b would have")
}

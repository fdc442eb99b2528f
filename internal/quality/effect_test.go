package quality

import (
	"math"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
)

func TestMinimalityByHand(t *testing.T) {
	inputs := [][]float64{{0}, {1}, {10}, {11}}
	bins := []int{0, 0, 1, 1}
	donors := []int{2, 2, 0, 0}
	score := func(counterfactuals [][]float64) float64 {
		return minimality(inputs, counterfactuals, bins, donors).Value
	}
	// Halfway between the bins, a counterfactual is farther from its input than the other image of the same bin,
	// and nearer than any image of the target bin.
	testkit.Near(t, "a fair move", score([][]float64{{5}, {5}, {5}, {5}}), 0, 1e-12)
	testkit.Near(t, "no move", score(inputs), math.Log(0.8+0.2*math.E), 1e-12)
	testkit.Near(t, "too large a move", score([][]float64{{99}, {99}, {99}, {99}}), math.Log(0.8*math.E+0.2), 1e-12)
	if minimality(inputs, inputs, []int{0, 0, 0, 0}, donors).Known {
		t.Error("a constant variable has a minimality")
	}
}

func TestReadingsByHand(t *testing.T) {
	read := []float64{1, 0.5, -1, 0.5}
	targets := []float64{1, 1, 1, -1}
	testkit.Near(t, "MAE", reading(dataset.Variable{Scale: 10}, read, targets).Value, 10, 1e-12)
	testkit.Near(t, "F1", reading(dataset.Variable{Binary: true}, read, targets).Value, 2.0/3, 1e-12)
}

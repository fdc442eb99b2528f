package quality

import (
	"math"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
)

func TestMinimalityByHand(t *testing.T) {
	inputs, bins, donors := [][]float64{{0}, {1}, {10}, {11}}, []int{0, 0, 1, 1}, []int{2, 2, 0, 0}
	// Halfway over, a counterfactual is farther than its fellow and nearer than any target.
	testkit.Near(t, "a fair move", minimality(inputs, [][]float64{{5}, {5}, {5}, {5}}, bins, donors).Value, 0, 1e-12)
	testkit.Near(t, "no move", minimality(inputs, inputs, bins, donors).Value, math.Log(0.8+0.2*math.E), 1e-12)
	testkit.Near(t, "a wild move", minimality(inputs, [][]float64{{99}, {99}, {99}, {99}}, bins, donors).Value, math.Log(0.8*math.E+0.2), 1e-12)
	if minimality(inputs, inputs, []int{0, 0, 0, 0}, donors).Known {
		t.Error("a constant variable has a minimality")
	}
}

func TestReadingsByHand(t *testing.T) {
	read, targets := []float64{1, 0.5, -1, 0.5}, []float64{1, 1, 1, -1}
	testkit.Near(t, "MAE", reading(dataset.Variable{Scale: 10}, read, targets).Value, 10, 1e-12)
	testkit.Near(t, "F1", reading(dataset.Variable{Binary: true}, read, targets).Value, 2.0/3, 1e-12)
}

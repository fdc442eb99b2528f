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

func TestResponsesByHand(t *testing.T) {
	asked := move{before: []float64{0, 1, 2}, after: []float64{2, 0, 2}}
	read := move{before: []float64{0, 1, 2}, after: []float64{1, 0, 0}}
	testkit.Near(t, "a number", responseTo(dataset.Variable{}, asked, read).Value, (2*1+1*1)/5.0, 1e-12)
	// Going from the first value to the second is no step towards the third.
	testkit.Near(t, "a category", responseTo(dataset.Category("v", "a", "b", "c"), asked, read).Value, 0.5, 1e-12)
	if responseTo(dataset.Variable{}, move{before: asked.before, after: asked.before}, read).Known {
		t.Error("a constant variable has a response")
	}
}

func TestAPlainTwinsCategoryIsTrackedInAnyOrder(t *testing.T) {
	category := dataset.Category("v", "a", "b", "c")
	labels := []float64{0, 0, 1, 1, 2, 2}
	// The variance within a value is 2, and that of all is 54/5. The correlation with the positions is 0.
	latents := [][]float64{{-1}, {1}, {5}, {7}, {-1}, {1}}
	testkit.Near(t, "tracking", bestLatent(category, latents, labels), math.Sqrt(1-10.0/54), 1e-12)
	unrelated := [][]float64{{-1}, {1}, {0}, {1}, {-1}, {1}}
	testkit.Near(t, "chance", bestLatent(category, unrelated, labels), 0, 1e-12)
}

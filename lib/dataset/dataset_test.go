package dataset_test

import (
	"math"
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// lamps lights v+1 pixels if variable v is positive.
type lamps struct{ toy.Set }

func (lamps) Counterfactual(int, map[int]float64) []float64 { return nil }

func (l lamps) Item(i int) dataset.Item {
	item := l.Set.Item(i)
	item.Labels = slices.Repeat([]float64{float64(i%2*2 - 1)}, 3)
	return item
}

func (lamps) Render(_ int, labels []float64) *picture.Image {
	m := picture.New(6, 1)
	for x, v := range []int{0, 1, 1, 2, 2, 2} {
		if labels[v] > 0 {
			m.Pix[3*x] = 200
		}
	}
	return m
}

func TestImportanceFollowsArea(t *testing.T) {
	for v, got := range testkit.Must(dataset.Importance(t.Context(), lamps{})) {
		testkit.Near(t, "from the renderer", got, float64(v+1)/2, 1e-12)
	}
	// With no renderer, correlated variables share their areas: a and b move all six rows between them.
	got := testkit.Must(dataset.Importance(t.Context(), toy.Set{}))
	if got[1] < got[0] || math.Abs(got[0]+got[1]+got[2]-3) > 1e-12 {
		t.Errorf("from mean images: %v", got)
	}
}

func TestASampleContainsEverySmallerOne(t *testing.T) {
	few, all := dataset.Select(toy.Set{}, dataset.Test, 10), dataset.Select(toy.Set{}, dataset.Test, 0)
	if !slices.Equal(few, all[:10]) || len(all) != 70 || slices.IsSorted(all) {
		t.Errorf("%v of %v", few, all)
	}
}

func TestBadInterventions(t *testing.T) {
	for phrase, do := range map[string]dataset.Do{
		"a, b, c": {"z": 0},
		"twice":   {"a": 0, "A": 1},
		"NaN":     {"a": math.NaN()},
	} {
		_, err := do.Resolve(toy.Set{}.Info())
		testkit.Fails(t, err, phrase)
	}
}

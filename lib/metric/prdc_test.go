package metric_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/pattern"
	"cfrlab/lib/metric"
)

// The expected values are those of compute_prdc in prdc 0.2. The last two cases span several blocks.
func TestOverlapAgainstPRDC(t *testing.T) {
	for _, c := range []struct {
		genuine, generated, d, k int
		want                     [4]float64 // precision, recall, density, coverage
	}{
		{genuine: 7, generated: 8, d: 1, k: 5, want: [4]float64{1, 1, 1.3, 1}},
		{genuine: 40, generated: 25, d: 3, k: 1, want: [4]float64{0.76, 0.5, 1.04, 0.275}},
		{genuine: 200, generated: 300, d: 19, k: 5, want: [4]float64{0.95333333, 0.775, 1.17466667, 0.975}},
		{genuine: 1300, generated: 700, d: 8, k: 3, want: [4]float64{0.93571429, 0.79538462, 0.97380952, 0.64769231}},
		{genuine: 513, generated: 1025, d: 64, k: 20, want: [4]float64{0.99121951, 0.78362573, 1.04126829, 1}},
	} {
		genuine := metric.Matrix(pattern.Cloud(c.genuine, c.d, 1))
		generated := metric.Matrix(pattern.Cloud(c.generated, c.d, 2024))
		for _, row := range generated {
			for j := range row {
				row[j] = row[j]*0.95 + 0.12
			}
		}
		got := testkit.Must(metric.PrecisionRecall(t.Context(), genuine, generated, c.k))
		for i, value := range []float64{got.Precision, got.Recall, got.Density, got.Coverage} {
			testkit.Near(t, fmt.Sprintf("%+v against %+v", got, c), value, c.want[i], 1e-8)
		}
	}
}

// Each image's copy is in its own ball and those of k−1 others. It is exactly on the edge of one more.
func TestASetOverlapsItselfExactly(t *testing.T) {
	set := metric.Matrix(pattern.Cloud(700, 21, 5))
	want := metric.Overlap{Precision: 1, Recall: 1, Density: 1, Coverage: 1, Neighbours: 5}
	if got := testkit.Must(metric.PrecisionRecall(t.Context(), set, set, 5)); got != want {
		t.Errorf("%+v", got)
	}
}

func TestOverlapRefusals(t *testing.T) {
	two := metric.Matrix{{0, 1}, {1, 0}}
	for phrase, other := range map[string]metric.Matrix{
		"at least 2 images": {{1, 2}},
		"row 2":             {{1, 2}, {math.NaN(), 0}},
		"same extractor":    {{1}, {2}},
		"and another 3":     {{1, 2}, {1, 2, 3}},
	} {
		_, err := metric.PrecisionRecall(t.Context(), two, other, 1)
		testkit.Fails(t, err, phrase)
	}
	_, err := metric.PrecisionRecall(t.Context(), two, two, 0)
	testkit.Fails(t, err, "from 1 to 1000")

	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, err := metric.PrecisionRecall(interrupted, two, two, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gave %v", err)
	}
}

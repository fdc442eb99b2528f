package metric_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/testkit"
	"cfrlab/lib/metric"
)

// pairs returns features on a few hidden factors, and partners that are shifted, shrunk and noisy.
func pairs(rng *rand.Rand, n, d int) (clean, moved [][]float64) {
	for range n {
		a, b := make([]float64, d), make([]float64, d)
		u, v := rng.NormFloat64(), rng.NormFloat64()
		shift := rng.ExpFloat64()
		for j := range a {
			a[j] = u*math.Sin(float64(j)) + v*math.Cos(float64(3*j)) + 0.1*rng.NormFloat64()
			b[j] = 0.7*a[j] + shift*(0.3+0.1*rng.NormFloat64())
		}
		clean, moved = append(clean, a), append(moved, b)
	}
	return clean, moved
}

func measure(m metric.Metric, clean, moved [][]float64) metric.Measurement {
	return testkit.Must(testkit.Must(m.Against(clean)).Measure(moved))
}

var all = []metric.Metric{metric.Frechet, metric.KID, metric.Paired}

func TestByHand(t *testing.T) {
	// With k = (xy + 1)³: k(0, 1) = 1, k(2, 3) = 343, and across 1, 1, 27 and 64.
	a, b := [][]float64{{0}, {1}}, [][]float64{{2}, {3}}
	testkit.Near(t, "independent", metric.IndependentKID(a, b), 1+343-2*93.0/4, 1e-12)
	testkit.Near(t, "without partners", measure(metric.KID, a, b).Distance, 1+343-1-27, 1e-12)
	swapped := [][]float64{{1}, {0}}
	testkit.Near(t, "paired", measure(metric.Paired, a, swapped).Distance, 1, 0)
	testkit.Near(t, "Fréchet", measure(metric.Frechet, a, swapped).Distance, 0, 0)
}

func TestNoChangeIsExactlyZero(t *testing.T) {
	clean, _ := pairs(rand.New(rand.NewPCG(1, 1)), 30, 8)
	for _, m := range all {
		got := measure(m, clean, clean)
		if got.Distance != 0 || !slices.Equal(got.Influence, make([]float32, len(clean))) {
			t.Errorf("%s: %+v", m, got)
		}
	}
}

// The oracle is the distance itself, on many copies of the data and one more of a pair.
func TestInfluenceIsTheEffectOfOneMorePair(t *testing.T) {
	const n, copies = 12, 80
	for _, d := range []int{3, 40} {
		clean, moved := pairs(rand.New(rand.NewPCG(2, 2)), n, d)
		clean, moved = slices.Repeat(clean, copies), slices.Repeat(moved, copies)
		for _, m := range all {
			whole := measure(m, clean, moved)
			for i := range 4 {
				more := measure(m, append(clean, clean[i]), append(moved, moved[i])).Distance
				got := float64(whole.Influence[i])
				want := (more - whole.Distance) * (n*copies + 1)
				testkit.Near(t, fmt.Sprint(m, d), got, want, 0.02*(whole.Distance+math.Abs(got)))
			}
		}
	}
}

func TestInfluenceGivesTheSpreadOverFreshImages(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, size := range [][2]int{{200, 16}, {40, 300}, {140, 140}} {
		var distances, variances []float64
		for range 120 {
			clean, moved := pairs(rng, size[0], size[1])
			m := measure(metric.Frechet, clean, moved)
			squares := 0.0
			for _, x := range m.Influence {
				squares += float64(x * x)
			}
			distances = append(distances, m.Distance)
			variances = append(variances, squares/float64(size[0]*size[0]))
		}
		ratio := math.Sqrt(stat.Mean(variances, nil)) / stat.StdDev(distances, nil)
		testkit.Near(t, fmt.Sprint("predicted over real spread at ", size), ratio, 1, 0.2)
	}
}

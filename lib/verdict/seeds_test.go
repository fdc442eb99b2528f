package verdict_test

import (
	"math"
	"testing"

	"cfrlab/lib/verdict"
)

// Three seeds give log ratios of mean −effect and deviation 1, so n seeds decide when t(n−1) / √n < effect.
// From a table of Student's t, that quotient is 2.48, 1.59, 1.24, 1.05, 0.925 and 0.836 for n = 3 to 8,
// 0.514 and 0.497 for n = 17 and 18, and 0.198 for n = 100.
func TestSeedsNeededFollowStudentsTable(t *testing.T) {
	const images = 10
	for effect, want := range map[float64]int{2: 4, 1.3: 5, 1: 7, 0.5: 18, 0.19: 0} {
		var first, second verdict.Sample
		for _, deviation := range []float64{-1, 0, 1} {
			first = append(first, verdict.Mean{Value: math.Exp(deviation - effect), Influence: make([]float32, images)})
			second = append(second, verdict.Mean{Value: 1, Influence: make([]float32, images)})
		}
		contrast := verdict.NewBootstrap(images).Compare(first, second)
		judge := func(seeds int) verdict.Verdict { return verdict.Lower(1, contrast.WithSeeds(seeds)) }
		if got := verdict.SeedsNeeded(len(first), judge); got != want {
			t.Errorf("an effect of %v needs %d seeds, want %d", effect, got, want)
		}
	}
}

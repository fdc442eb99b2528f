package verdict

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// coverage is the share of seeded trials in which the interval of a mean holds the true one, 0.
// Half of each image's variance is its subject's.
func coverage(b *Bootstrap, subjects [][]int) float64 {
	const trials = 400
	rng := rand.New(rand.NewPCG(1, 2))
	covered := 0.0
	for range trials {
		values := make([]float64, b.n)
		for _, images := range subjects {
			shared := rng.NormFloat64()
			for _, i := range images {
				values[i] = shared + rng.NormFloat64()
			}
		}
		mean := stat.Mean(values, nil)
		influence := make([]float32, b.n)
		for i, value := range values {
			influence[i] = float32(value - mean)
		}
		if reach := b.Reach(influence); mean-reach[0] <= 0 && 0 <= mean+reach[1] {
			covered++
		}
	}
	return covered / trials
}

func TestIntervalsOverSubjectsCoverTheTruth(t *testing.T) {
	for _, sizes := range [][]int{
		{20, 20}, {15, 15, 15, 15}, {12, 12, 12, 12, 12, 12, 12, 12}, {40, 20, 10, 5, 5, 2, 1, 1},
	} {
		var subjects [][]int
		n := 0
		for _, size := range sizes {
			var images []int
			for range size {
				images = append(images, n)
				n++
			}
			subjects = append(subjects, images)
		}
		bySubject := coverage(NewBootstrap(n, subjects...), subjects)
		byImage := coverage(NewBootstrap(n), subjects)
		t.Log(sizes, bySubject, byImage)
		if math.Abs(bySubject-0.95) > 0.04 || byImage > 0.65 {
			t.Errorf("with sizes of %v, %v are covered, and %v by resampling images", sizes, bySubject, byImage)
		}
	}
}

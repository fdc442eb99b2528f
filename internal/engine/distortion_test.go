package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/picture"
)

// distortedAt returns the clean and the distorted values of the last of some steps, from a new feed.
func distortedAt(t *testing.T, d Distortion, steps ...int) (clean []uint8, distorted []float32) {
	f := testkit.Must(newFeed(Job{Set: toy.Set{}, Schedule: Schedule{Batch: 63}, Distortion: d}))
	for _, step := range steps {
		batch := testkit.Must(f.batch(t.Context(), step))
		clean = tensors.MustCopyFlatData[uint8](batch[1])
		distorted = tensors.MustCopyFlatData[float32](batch[len(batch)-1])
	}
	return clean, distorted
}

func TestInputNoiseHasItsDeviationAndIsNotClipped(t *testing.T) {
	clean, distorted := distortedAt(t, Distortion{Noise: 2}, 0)
	var noise []float64
	for i, level := range clean {
		noise = append(noise, float64(distorted[i])-float64(level)/255)
	}
	mean, deviation := stat.MeanStdDev(noise, nil)
	tolerance := 4 * 2 / math.Sqrt(float64(len(noise)))
	testkit.Near(t, "mean", mean, 0, tolerance)
	testkit.Near(t, "deviation", deviation, 2, tolerance)
}

func TestCorruptedCopiesLineUpWithTheirImages(t *testing.T) {
	invert := corrupt.New("invert", func(m *picture.Image, _ int, _ *rand.Rand) {
		for i := range m.Pix {
			m.Pix[i] = 255 - m.Pix[i]
		}
	})
	clean, distorted := distortedAt(t, Distortion{Corruptions: []corrupt.Kind{invert}}, 0)
	if len(distorted) != len(clean)/63*32 {
		t.Fatalf("%d of %d values are distorted", len(distorted), len(clean))
	}
	for i, value := range distorted {
		testkit.Near(t, "inverted", float64(value), 1-float64(clean[i])/255, 1e-6)
	}
}

func TestAResumedRunHasTheSameDistortions(t *testing.T) {
	d := Distortion{Corruptions: []corrupt.Kind{corrupt.Generic, corrupt.All()[0]}, Noise: 0.1}
	_, undisturbed := distortedAt(t, d, 0, 1, 2)
	_, resumed := distortedAt(t, d, 2)
	if !slices.Equal(undisturbed, resumed) {
		t.Error("a step's distortions depend on the steps before it")
	}
}

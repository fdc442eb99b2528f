package verdict

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/stat/distuv"

	"cfrlab/internal/seed"
)

// Resamples is the number of times that a bootstrap draws the images again.
const Resamples = 1000

// Bootstrap is one fixed set of resamples of the test images. Every figure of a study
// uses the same, so a comparison is paired: a hard image is hard on both of its sides.
//
// Images of one subject, such as a person, are not independent. So where there are subjects, a resample draws
// subjects and takes all the images of each (a cluster bootstrap).
type Bootstrap struct {
	n int
	// subjects is the number that a resample draws, or 0 if it draws images.
	subjects int
	// independent is the number of independent units that the images are worth.
	independent float64
	// shares holds the weight of each image in each resample.
	shares []float32
}

// OneSubject is the reason why an interval cannot cover other subjects.
const OneSubject = "all the test images show one subject"

// NewBootstrap resamples n images, of which there must be two or more. Each subject lists its images, from 0,
// and together they must list every image once. With fewer than two subjects, it resamples single images.
func NewBootstrap(n int, subjects ...[]int) *Bootstrap {
	b := &Bootstrap{n: n, independent: float64(n), shares: make([]float32, Resamples*n)}
	rng := seed.Rand(0, "bootstrap")
	if len(subjects) >= 2 {
		b.drawSubjects(rng, subjects)
		return b
	}
	for resample := range slices.Chunk(b.shares, n) {
		for range n {
			resample[rng.IntN(n)] += 1 / float32(n)
		}
	}
	return b
}

func (b *Bootstrap) drawSubjects(rng *rand.Rand, subjects [][]int) {
	b.subjects = len(subjects)
	// Subjects with unequal numbers of images are worth fewer: Kish's effective sample size, n² / Σ size².
	squares := 0.0
	for _, images := range subjects {
		squares += float64(len(images) * len(images))
	}
	b.independent = max(2, float64(b.n*b.n)/squares)

	for resample := range slices.Chunk(b.shares, b.n) {
		drawn := 0
		for range subjects {
			images := subjects[rng.IntN(len(subjects))]
			for _, i := range images {
				resample[i]++
			}
			drawn += len(images)
		}
		for i := range resample {
			resample[i] /= float32(drawn)
		}
	}
}

// Resampled names what a bootstrap draws, given the number of subjects: "test images", or "8 test subjects".
func Resampled(subjects int) string {
	if subjects < 2 {
		return "test images"
	}
	return fmt.Sprint(subjects, " test subjects")
}

// OfSubjects follows a number of images: " of 8 subjects", or nothing if there are none.
func OfSubjects(subjects int) string {
	switch subjects {
	case 0:
		return ""
	case 1:
		return " of one subject"
	}
	return fmt.Sprintf(" of %d subjects", subjects)
}

// Reach is how far below and above a figure the middle 95% of its resamples go, given each image's influence on it.
// With few images or subjects those percentiles are too narrow, so they are widened
// as Student's t widens the normal.
func (b *Bootstrap) Reach(influence []float32) [2]float64 {
	moves := make([]float32, 0, Resamples)
	vector := blas32.Vector{N: b.n, Inc: 1, Data: influence}
	for resample := range slices.Chunk(b.shares, b.n) {
		// Dot's order of adding depends on the alignment of its second vector.
		// A resample's alignment is the same in every run, so the resample goes second.
		moves = append(moves, blas32.Dot(vector, blas32.Vector{N: b.n, Inc: 1, Data: resample}))
	}
	slices.Sort(moves)
	const tail = Resamples * Level / 2
	n := b.independent
	widen := student(n, Level) / distuv.UnitNormal.Quantile(1-Level/2) * math.Sqrt(n/(n-1))
	return [2]float64{widen * max(0, -float64(moves[tail-1])), widen * max(0, float64(moves[Resamples-tail]))}
}

// student is the two-sided critical value for the mean of n values.
func student(n, level float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(1 - level/2)
}

package hypothesis

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// shuffledTail counts how often shuffling b within its strata gives a sum above T. A tie counts as half.
func shuffledTail(rng *rand.Rand, c covariance) float64 {
	const shuffles, tie = 20_000, 1e-9
	count := 0.0
	for range shuffles {
		for _, b := range c.b.byStratum {
			rng.Shuffle(len(b), func(i, j int) { b[i], b[j] = b[j], b[i] })
		}
		switch sum := floats.Dot(c.a.values, c.b.values); {
		case sum > c.sum+tie:
			count++
		case sum > c.sum-tie:
			count += 0.5
		}
	}
	return count / shuffles
}

func TestTheSaddlepointTailAgreesWithShuffling(t *testing.T) {
	const n = 192
	s := newStrata(nil, n, nil)
	for name, draw := range map[string]func(*rand.Rand) float64{
		"normal": (*rand.Rand).NormFloat64,
		"skewed": func(rng *rand.Rand) float64 { return rng.ExpFloat64() * rng.ExpFloat64() },
		"rare":   func(rng *rand.Rand) float64 { return float64(rng.IntN(25) / 24) },
	} {
		// Draw until the normal approximation gives p near 0.001.
		source := rand.New(rand.NewPCG(3, 4))
		var c covariance
		for c.sum <= 0 || c.sum*c.sum < 9*c.variance || c.sum*c.sum > 12*c.variance {
			a, b := make([]float64, n), make([]float64, n)
			for i := range n {
				a[i] = draw(source)
				b[i] = draw(source)
			}
			c = newCovariance(s.centre(a), s.centre(b))
		}
		got := twoSided(c.tailZ()) / 2
		if want := shuffledTail(source, c); got < want/2 || got > 2*want {
			t.Errorf("%s: the tail is %.2g, and shuffling gives %.2g", name, got, want)
		}
	}
}

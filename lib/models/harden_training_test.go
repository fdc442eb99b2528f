//go:build training

package models

import (
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/picture"
)

// Both models carry noise around z, so a steady encoder alone would not pass.
func TestTrainingOnNoiseCleansWhatGoesAroundTheLatents(t *testing.T) {
	testkit.EmptyStore(t)
	clean, noisy := cleanAndCorrupted(t.Context(), "gaussian_noise")
	for _, c := range []Config{{Model: "scmvae", Profile: Photo}, {Model: "causaldiffae"}} {
		c.Data = toy.Set{}
		c.Steps = 200
		c.Batch = 16
		c.Backend = backend.Go
		errorOnNoisy := func(augment ...string) (sum float64) {
			c.Augment = augment
			m := testkit.Must(Train(t.Context(), c))
			for i, drawn := range testkit.Must(m.Counterfactual(t.Context(), noisy)) {
				sum += picture.MeanDifference(drawn, clean[i])
			}
			return sum / float64(len(clean))
		}
		plain, hardened := errorOnNoisy(), errorOnNoisy("gaussian_noise")
		t.Log(c.Model, plain, hardened)
		if hardened > 0.75*plain {
			t.Errorf("%s is %v levels from the clean images, and %v without augmenting", c.Model, hardened, plain)
		}
	}
}

//go:build training

package study_test

import (
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/study"
)

func TestTrainingWithNoiseCertifiesEveryFamilyAndNoAttackBeatsIt(t *testing.T) {
	testkit.EmptyStore(t)
	for _, c := range []models.Config{
		{Model: "dear"}, {Model: "causaldiffae"}, {Model: "scmvae", Profile: models.Photo},
	} {
		c.Data = toy.Set{}
		c.Steps = 150
		c.Smooth = 0.05
		m := testkit.Must(models.Train(t.Context(), c))
		r := testkit.Must(study.Margins(t.Context(), m, study.MarginConfig{
			R: 1.5, Images: 4, Dos: []dataset.Do{nil, {"b": 0.3}}, Pairs: 100, Measure: true,
		}))
		for _, under := range r.Interventions {
			for i, certified := range under.Sampled.Certified {
				if certified == 0 || under.Measured[i] <= certified {
					t.Errorf("%s: certified %v, measured %v", c.Model, certified, under.Measured[i])
				}
			}
			if blackToWhite := 255 * r.Level; slices.Min(under.Measured) >= blackToWhite {
				t.Errorf("the attack broke no image:\n%v", r.Table())
			}
		}
	}
}

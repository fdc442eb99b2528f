package study_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

// beaten reports whether an attack broke any image within its certificate, times a factor.
func beaten(r *margin.Report, factor float64) bool {
	return slices.ContainsFunc(r.Interventions, func(i margin.Intervened) bool {
		for k, certified := range i.Certified {
			if certified > 0 && i.Measured[k] <= factor*certified {
				return true
			}
		}
		return false
	})
}

func TestNothingBeatsTheCertificateOfATrainedModel(t *testing.T) {
	testkit.EmptyStore(t)
	fixed := &models.Lipschitz{A: 8, B: 0.8}
	learned := &models.Lipschitz{A: 8, B: 0.8, C: 0.002, Beta: 0.7}
	for _, c := range []models.Config{
		{Model: "scmvae", Lipschitz: fixed},
		{Model: "causalvae", Lipschitz: learned},
		{Model: "vae", Lipschitz: fixed},
		{Model: "scmvae", Lipschitz: fixed, Layer: models.General, Free: new(2)},
		{Model: "causalvae", Lipschitz: fixed, Layer: models.Linear},
		{Model: "scmvae"},
		{Model: "causalvae", Free: new(2)},
		{Model: "scmvae", Profile: models.Paper, Steps: 20, Batch: 8},
	} {
		c.Data = toy.Set{}
		c.Steps = cmp.Or(c.Steps, 200)
		t.Run(fmt.Sprint(c.Model, " ", c.Profile, c.Layer, c.Lipschitz), func(t *testing.T) { checkCertificate(t, c) })
	}
}

func checkCertificate(t *testing.T, c models.Config) {
	constrained := c.Lipschitz != nil
	m := testkit.Must(models.Train(t.Context(), c))
	r := testkit.Must(study.Margins(t.Context(), m, study.MarginConfig{R: 0.5, Images: 20, Measure: constrained}))

	bounds := []margin.Bound{r.A, r.B, r.C}
	for _, i := range r.Interventions {
		bounds = append(bounds, i.Gain, i.K)
	}
	// A sampled slope is a difference of float32 values, so it may pass its bound by a rounding error.
	exceeded := func(b margin.Bound) bool { return b.Sampled > 1.001*b.Upper+1e-6 }
	if slices.ContainsFunc(bounds, exceeded) || r.B.Sampled == 0 {
		t.Errorf("a slope is past its bound:\n%v", r.ConstantTable())
	}
	if !constrained {
		return
	}
	fixedDeviation := c.Lipschitz.C == 0
	if beaten(r, 1) || r.Margin == 0 || r.Global != fixedDeviation || r.Collapsed() {
		t.Errorf("%v\n%v", r.Table(), r.ConstantTable())
	}
	if !beaten(r, 100) {
		t.Errorf("not even a hundred times the certificate is beaten:\n%v", r.Table())
	}
}

func TestModelsOutsideTheTheoremAreRefusedButCanBeMeasured(t *testing.T) {
	testkit.EmptyStore(t)
	for name, phrase := range map[string]string{"dear": "gives z itself", "diffae": "x_T"} {
		m := testkit.Must(models.Train(t.Context(), models.Config{Data: toy.Set{}, Model: name, Steps: 100}))
		_, err := study.Margins(t.Context(), m, study.MarginConfig{})
		testkit.Fails(t, err, phrase)
		if !errors.Is(err, models.ErrNotCovered) {
			t.Error(err)
		}

		r := testkit.Must(study.Margins(t.Context(), m, study.MarginConfig{R: 0.3, Images: 4, Measure: true}))
		testkit.Holds(t, r.Table().String(), phrase)
		if r.Certificate != nil || !(r.Interventions[0].Median() < 5) {
			t.Errorf("%v", r.Table())
		}
	}
}

func TestTheAttackIsACorruptionThatGrowsWithSeverity(t *testing.T) {
	testkit.EmptyStore(t)
	s := testkit.Must(study.Run(t.Context(), study.Config{
		Train:       models.Config{Data: toy.Set{}, Steps: 200},
		Images:      30,
		Metric:      "paired",
		Corruptions: testkit.Must(corrupt.Named("attack")),
	}))
	for _, intervention := range s.Interventions {
		low, _ := s.Spread(results.Filter{Intervention: intervention, Severity: 1})
		high, _ := s.Spread(results.Filter{Intervention: intervention, Severity: 3})
		testkit.Near(t, "four times the norm, squared", high/low, 16, 6)
	}
}

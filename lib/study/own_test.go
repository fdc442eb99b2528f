package study_test

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

// The parts below are closures over one number each, and the paired distance that they give is known exactly.

// brighten adds a number of levels, times the severity, to the first sample of an image.
func brighten(levels int) corrupt.Kind {
	return corrupt.New("brighten", func(m *picture.Image, severity int, _ *rand.Rand) {
		m.Pix[0] += uint8(levels * severity)
	})
}

// amplifier multiplies the difference between an image's first sample and the next, which is 0 on clean images.
func amplifier(gain int) models.Generator {
	return models.FromFunc("amplifier", func(m *picture.Image, _ dataset.Do) *picture.Image {
		m.Pix[0] = m.Pix[1] + uint8(gain)*(m.Pix[0]-m.Pix[1])
		return m
	})
}

func firstSample(factor float64) features.Extractor {
	return testkit.Must(features.New("first sample", 10, 9, func(m *picture.Image) []float64 {
		return []float64{factor * float64(m.Pix[0])}
	}))
}

func smallStudy(t *testing.T, own ...models.Generator) study.Config {
	t.Setenv("CFRLAB_STEP_LIMIT", "20") // of the network that reads labels
	return study.Config{
		Train: models.Config{Data: toy.Set{}}, Own: own, Images: 60, Metric: metric.Paired,
		Features: firstSample(1), Corruptions: []corrupt.Kind{brighten(1)}, Severities: []int{1},
	}
}

func TestAUsersPartsAreKeyedByWhatTheyDo(t *testing.T) {
	testkit.EmptyStore(t)
	for _, c := range []struct{ levels, gain, factor int }{{1, 1, 1}, {2, 1, 1}, {1, 3, 1}, {1, 1, 5}, {1, 1, 1}} {
		config := smallStudy(t, amplifier(c.gain))
		config.Corruptions = []corrupt.Kind{brighten(c.levels)}
		config.Features = firstSample(float64(c.factor))
		moved := float64(c.levels * c.gain * c.factor)
		for _, row := range testkit.Must(study.Run(t.Context(), config)).Rows {
			testkit.Near(t, "the paired distance", row.Distance, moved*moved, 1e-9)
		}
	}
}

func TestAnUnchangedModelIsNotMeasuredAgain(t *testing.T) {
	testkit.EmptyStore(t)
	var calls atomic.Int64
	counted := models.FromFunc("counted", func(m *picture.Image, _ dataset.Do) *picture.Image {
		calls.Add(1)
		return m
	})
	first := testkit.Must(study.Run(t.Context(), smallStudy(t, counted)))
	whole := calls.Swap(0)
	again := testkit.Must(study.Run(t.Context(), smallStudy(t, counted)))
	if !slices.Equal(first.CSV(), again.CSV()) || calls.Load() > whole/5 {
		t.Errorf("%d calls at first, and %d again", whole, calls.Load())
	}
}

func TestARandomModelHasAFloorAndIsNotStored(t *testing.T) {
	testkit.EmptyStore(t)
	// Two draws differ by 10 levels half of the time, so the mean squared difference is 50.
	coin := models.FromFunc("coin", func(m *picture.Image, _ dataset.Do) *picture.Image {
		m.Pix[0] = m.Pix[1] + 10*uint8(rand.IntN(2))
		return m
	})
	s := testkit.Must(study.Run(t.Context(), smallStudy(t, coin, amplifier(1))))
	testkit.Near(t, "the floor", s.Card("coin", 0).Floor.Value, 55, 30)
	testkit.Holds(t, s.Table().String(), "coin (random)")
	if s.Card("amplifier", 0).Floor.Known {
		t.Error("a model that repeats has a floor")
	}
	again := testkit.Must(study.Run(t.Context(), smallStudy(t, coin, amplifier(1))))
	if slices.Equal(s.CSV(), again.CSV()) {
		t.Error("a random model's results came from the store")
	}
}

func TestBuiltInModelsVariantsAndAUsersOwnStandTogether(t *testing.T) {
	testkit.EmptyStore(t)
	c := smallStudy(t, amplifier(2))
	c.Models = []string{"scmvae"}
	c.Variants = []models.Config{
		{Name: "held", Lipschitz: new(models.Lipschitz)},
		{Name: "reversed", Graph: testkit.Must(dag.Parse("c -> b -> a"))},
		{Name: "blind", Network: func(dataset.Info) models.Network { return blind{} }},
	}
	s := testkit.Must(study.Run(t.Context(), c))
	keys := map[string]bool{}
	for _, name := range []string{"scmvae", "held", "reversed", "blind", "amplifier"} {
		keys[s.Card(name, 0).Key] = true
		if len(s.Measured(name)) != 4 {
			t.Errorf("%s was measured under %v", name, s.Measured(name))
		}
	}
	if len(keys) != 5 || !slices.Equal(s.Own, []string{"blind", "amplifier"}) || s.Lipschitz != nil {
		t.Errorf("the keys are %v, and the setting %+v", keys, s.Setting)
	}
	given, reversed := s.Predictions("scmvae"), s.Predictions("reversed")
	if given[0].Variable == reversed[0].Variable {
		t.Errorf("a variant is scored by the study's graph: %v", reversed)
	}
	testkit.Holds(t, results.ModelTable(s.Cards...).String(), "held: model scmvae; lipschitz a=")
	testkit.Holds(t, results.QualityTable(s.Cards...).String(), "no latents")

	c.Own = append(c.Own, models.FromFunc("SCMVAE", nil))
	testkit.Fails(t, c.Check(), `two models are named "SCMVAE"`)
}

func TestAStudyOfANetworkAloneNamesNoProfile(t *testing.T) {
	network := func(dataset.Info) models.Network { return blind{} }
	c := study.Config{Train: models.Config{Data: toy.Set{}, Profile: models.Paper, Network: network}}
	c.Extractor.Name = "tuned"
	if s := testkit.Must(c.Setting(t.Context())); s.Profile != "" || !slices.Equal(s.Models, []string{"custom"}) {
		t.Error(s.Describe(), s.Models)
	}
}

func TestDistanceIsACellOfTheStudy(t *testing.T) {
	testkit.EmptyStore(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "50")
	training := models.Config{Data: toy.Set{}, Seed: 2}
	m := testkit.Must(models.Train(t.Context(), training))
	cell := study.Cell{Model: m, Do: dataset.Do{"b": 0.5}, Corruption: "fog", Severity: 2}
	measured := testkit.Must(study.Distance(t.Context(), cell))
	testkit.Holds(t, measured.String(), "scmvae", "do(b = 0.5), fog at severity 2", "70 images")

	testkit.EmptyStore(t)
	s := testkit.Must(study.Run(t.Context(), study.Config{
		Train: training, C: []float64{0.5}, Corruptions: testkit.Must(corrupt.Named("fog")), Severities: []int{2},
	}))
	want, _ := s.Spread(results.Filter{Intervention: "b"})
	testkit.Near(t, "the distance", measured.Distance, want, 0)
	if want == 0 || s.StepLimit != 50 || s.Cards[0].StepLimit != 50 {
		t.Errorf("a distance of %v, under the step limit %d", want, s.StepLimit)
	}
}

func TestLimitsAreRefusedBeforeAnyWork(t *testing.T) {
	train := models.Config{Data: toy.Set{OnImage: func(int) { t.Error("work began") }}}
	testkit.Fails(t, study.Config{Train: train, Seeds: 99999999999999}.Check(), "limit of 1000 seeds")
	testkit.Fails(t, study.Config{Train: train, C: []float64{50}}.Check(), "far outside", "raw units", "--extrapolate")
	attack := study.Config{Train: train, Corruptions: []corrupt.Kind{corrupt.Attack}}
	attack.Own = []models.Generator{amplifier(1)}
	testkit.Fails(t, attack.Check(), "amplifier gives no gradients")

	train.Extrapolate = true
	if s := testkit.Must(study.Config{Train: train, C: []float64{50}}.Setting(t.Context())); !s.Extrapolated {
		t.Error("the results would not say that they extrapolate")
	}
}

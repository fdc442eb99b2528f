package models

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/guard"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
)

func TestHardeningIsInTheKeyAndTheInfo(t *testing.T) {
	testkit.EmptyStore(t)
	info := func(c Config) Info {
		c.Data = toy.Set{}
		c.Steps = 5
		return testkit.Must(Plan(t.Context(), c, new(engine.Planner))).Info()
	}
	keys := map[string]bool{}
	for want, c := range map[string]Config{
		"steps 5 []":                                          {Augment: []string{}},
		"steps 5; smooth 0.5 [gaussian_noise]":                {Smooth: 0.5},
		"steps 5; smooth 1 [gaussian_noise]":                  {Smooth: 1},
		"steps 5; augment generic [gaussian_noise]":           {Augment: []string{"Generic"}},
		"steps 5; augment snow,fog [snow fog]":                {Augment: []string{"fog", "snow"}},
		"steps 5; augment fog; smooth 1 [gaussian_noise fog]": {Augment: []string{"fog"}, Smooth: 1},
	} {
		got := info(c)
		text := fmt.Sprint(got.Settings, " ", got.TrainedOn)
		if text != want || got.Smooth != c.Smooth || keys[got.Key] {
			t.Errorf("got %q, σ = %v and the key %s; want %q and a key of its own", text, got.Smooth, got.Key, want)
		}
		keys[got.Key] = true
	}
	if !keys[info(Config{Augment: []string{"snow", "fog", "snow"}}).Key] {
		t.Error("the key follows the order of the names")
	}
	for phrase, c := range map[string]Config{
		"from 0 to 10": {Smooth: math.NaN()}, "not -1": {Smooth: -1}, "fog": {Augment: []string{"fgo"}},
	} {
		c.Data = toy.Set{}
		_, err := c.Resolve()
		testkit.Fails(t, err, phrase)
	}
}

// linearNetwork is a user's network that knows nothing of hardening.
type linearNetwork struct{}

func (linearNetwork) Encode(s *model.Scope, images *graph.Node) *graph.Node {
	return neural.Output(s.At("read"), graph.AddScalar(flat(images), -0.5), 3)
}

func (linearNetwork) Intervene(_ *model.Scope, noise *graph.Node, _ causal.Do) *graph.Node {
	return noise
}

func (linearNetwork) Decode(s *model.Scope, z *graph.Node) *graph.Node {
	return graph.Reshape(neural.Output(s.At("draw"), z, 270), -1, 9, 10, 3)
}

func (l linearNetwork) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	z := l.Encode(s, batch.Images)
	return []neural.Term{
		{Name: "labels", Value: neural.SquaredError(z, batch.Labels)},
		{Name: "pixels", Value: neural.ClippedError(l.Decode(s, z), batch.Images)},
	}
}

// cleanAndCorrupted returns some test images of the toy set, and the same under a corruption.
func cleanAndCorrupted(ctx context.Context, corruption string) (clean, corrupted []*picture.Image) {
	clean = testkit.Must(dataset.Images(ctx, toy.Set{}, dataset.Select(toy.Set{}, dataset.Test, 20)))
	return clean, testkit.Must(corrupt.Images(ctx, clean, corruption, 3))
}

func TestAugmentingAUsersNetworkSteadiesItsLatents(t *testing.T) {
	testkit.EmptyStore(t)
	clean, corrupted := cleanAndCorrupted(t.Context(), "brightness")
	drift := func(augment ...string) (sum float64) {
		m := testkit.Must(Train(t.Context(), Config{
			Data: toy.Set{}, Network: func(dataset.Info) Network { return linearNetwork{} },
			Augment: augment, Steps: 150, Rate: 0.01, Backend: backend.Go,
		}))
		moved := testkit.Must(m.Latents(t.Context(), corrupted))
		for i, z := range testkit.Must(m.Latents(t.Context(), clean)) {
			for v := range z {
				sum += math.Abs(moved[i][v] - z[v])
			}
		}
		return sum
	}
	if plain, hardened := drift(), drift("brightness"); hardened > 0.9*plain {
		t.Errorf("the latents drift by %v, and by %v without augmenting", hardened, plain)
	}
}

func TestEveryFamilyHardensAndOpensFromItsFolder(t *testing.T) {
	testkit.EmptyStore(t)
	_, images := cleanAndCorrupted(t.Context(), "fog")
	for _, c := range []Config{
		{Model: "dear"}, {Model: "causaldiffae"}, {Model: "dear", Profile: Photo},
	} {
		c.Data = toy.Set{}
		c.Augment = []string{"generic"}
		c.Steps = 2
		c.Batch = 3
		c.Backend = backend.Go
		m := testkit.Must(Train(t.Context(), c))
		aroundZ := c.Model == "causaldiffae" || c.Profile == Photo
		if !slices.Contains(m.Curve.Terms, "drift") || m.Weights.Count(restorerScope) > 0 != aroundZ {
			t.Errorf("%s %s has the terms %v", c.Model, c.Profile, m.Curve.Terms)
		}
		dir := t.TempDir()
		testkit.OK(t, guard.New(t.Context(), "test").Write(testkit.Must(m.Files(dir, results.Card{}))...))
		opened := testkit.Must(Open(t.Context(), Saved{Dir: dir, Backend: backend.Go}))
		got := testkit.Must(opened.Counterfactual(t.Context(), images[:1]))[0]
		want := testkit.Must(m.Counterfactual(t.Context(), images[:1]))[0]
		if !slices.Equal(got.Pix, want.Pix) || !slices.Equal(opened.Info().TrainedOn, []string{"gaussian_noise"}) {
			t.Errorf("%s %s draws otherwise once opened, or has lost %v", c.Model, c.Profile, opened.Info().TrainedOn)
		}
	}
}

// An attack follows this gradient, so any part that it lacked would make the model look more robust than it is.
func TestTheRestorersGradientInTheImage(t *testing.T) {
	r := restorer{layout: wholeLayout(toy.Set{}.Info())}
	restored := func(s *model.Scope, in nodes) *graph.Node {
		s.SetTraining(in[0].Graph(), false)
		pixels := r.layout.pixels(in[0])
		return r.restore(s, pixels, r.guidePixels(s, nil, pixels))
	}
	gradient.CheckOn(t, backend.Go, restored, []int{2, 9, 10, 3})
}

package models_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"testing"

	"cfrlab/datasets/flow"
	"cfrlab/datasets/scene"
	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/study"
)

func TestOnFlowTheBallChangesTheJet(t *testing.T) {
	if testing.Short() {
		t.Skip("trains a model")
	}
	testkit.EmptyStore(t)
	ctx, data := t.Context(), testkit.Must(flow.New(1))
	m := testkit.Must(models.Train(ctx, models.Config{Data: data, Steps: 2000}))
	items, small, large := dataset.Select(data, dataset.Test, 200), dataset.Do{"ball_size": -1}, dataset.Do{"ball_size": 0.9}
	inputs := testkit.Must(dataset.Images(ctx, data, items))
	// reach is the mean column of the jet's blue, right of the cup.
	reach := func(images []*picture.Image) (mean float64) {
		for _, m := range images {
			var sum, ink float64
			for i := range m.W * m.H {
				if blue := float64(m.Pix[3*i+2]) - float64(m.Pix[3*i]); i%m.W > 45 && blue > 20 {
					sum, ink = sum+blue*float64(i%m.W), ink+blue
				}
			}
			mean += sum / max(ink, 1) / float64(len(images))
		}
		return mean
	}
	got := reach(testkit.Must(m.Counterfactual(ctx, inputs, large))) - reach(testkit.Must(m.Counterfactual(ctx, inputs, small)))
	want := reach(testkit.Must(dataset.Truth(ctx, data, items, large))) - reach(testkit.Must(dataset.Truth(ctx, data, items, small)))
	t.Logf("the largest ball moves the jet by %.2f pixels, and truly by %.2f", got, want)
	if testkit.Near(t, "the jet's move", got, want, 0.2*want); want < 1 {
		t.Error("the true jet hardly moves")
	}
}

// faces has a yes-or-no a, and a brightness of its own in the bottom rows that no label covers.
type faces struct{ toy.Set }

func (f faces) Info() dataset.Info {
	info := f.Set.Info()
	info.Key, info.Free, info.Variables[0] = "faces", 1, dataset.Variable{Name: "a", Centre: 0.5, Scale: 0.5, Binary: true}
	return info
}

// Len is more than a model can learn by heart, which would cost less than a free latent.
func (faces) Len() int { return 3000 }

func (f faces) Item(i int) dataset.Item {
	item := f.Set.Item(i)
	item.Labels[0] = (1 + math.Copysign(1, item.Labels[0])) / 2
	return item
}

func (f faces) Image(i int) (*picture.Image, error) {
	m, err := f.Set.Image(i)
	own := uint8(40 + seed.Rand(0, "identity", i).IntN(160))
	for k := range 30 {
		m.Pix[k], m.Pix[240+k] = uint8(50+150*f.Item(i).Labels[0]), own
	}
	return m, err
}

func TestABinaryVariableFlipsAndTheIdentityStays(t *testing.T) {
	testkit.EmptyStore(t)
	ctx, data := t.Context(), faces{}
	m := testkit.Must(models.Train(ctx, models.Config{Data: data, Steps: 1500}))
	inputs := testkit.Must(dataset.Sample(ctx, data, 30))
	for k, drawn := range testkit.Must(m.Counterfactual(ctx, inputs, testkit.Must(dataset.FromRaw(data, dataset.Do{"a": 1})))) {
		testkit.Near(t, "a's row", float64(drawn.Pix[15]), 200, 12)
		testkit.Near(t, "the unlabelled row", float64(drawn.Pix[255]), float64(inputs[k].Pix[255]), 20)
	}
	card := testkit.Must(study.Quality(ctx, m, 1))
	if r := card.Effects[0].Effectiveness[0]; r.Metric != "f1" || r.Value < 0.95 || card.Tracks[0].Correlation < 0.99 {
		t.Errorf("%+v, tracking %v", r, card.Tracks[0])
	}
}

func TestDiscoveryMendsAGraph(t *testing.T) {
	testkit.EmptyStore(t)
	data := testkit.Must(scene.New(testkit.Must(dag.Parse("a, b -> c : 0.6\nc -> d : 0.7")), 1))
	start := testkit.Must(dag.Parse("a -> b, c, d\nb -> c")) // two edges too many, and one too few
	m := testkit.Must(models.Train(t.Context(), models.Config{Data: data, Model: "causalvae", Graph: start, Edges: models.Discovered, Steps: 1500}))
	learned := testkit.Must(m.Learned(t.Context()))
	if len(hypothesis.Equivalences([]hypothesis.Hypothesis{{Graph: learned}, {Graph: data.Info().Graph}})) != 1 {
		t.Fatalf("it found\n%v", learned)
	}
	for k, e := range learned.Edges() {
		testkit.Near(t, e.From+" → "+e.To, e.Weight, data.Info().Graph.Edges()[k].Weight, 0.1)
	}
}

func TestGivenWeightsAreKept(t *testing.T) {
	testkit.EmptyStore(t)
	g := testkit.Must(dag.Parse("a -> b : -2\nb -> c : 0.25"))
	m := testkit.Must(models.Train(t.Context(), models.Config{Data: toy.Set{}, Model: "dear", Graph: g, Edges: models.Given, Steps: 1}))
	for k, e := range testkit.Must(m.Learned(t.Context())).Edges() {
		testkit.Near(t, "a given weight", e.Weight, g.Edges()[k].Weight, 0.03)
	}
}

func TestATwinHasNoGraphAndNoDo(t *testing.T) {
	testkit.EmptyStore(t)
	m := testkit.Must(models.Train(t.Context(), models.Config{Data: toy.Set{}, Model: "diffae", Steps: 1}))
	_, err := m.Counterfactual(t.Context(), []*picture.Image{picture.White(3, 3)}, dataset.Do{"a": 0})
	testkit.Fails(t, err, "supervised-diffae")
	if _, err := m.Learned(t.Context()); !errors.Is(err, models.ErrNoMechanisms) || len(m.Graph.Edges()) > 0 {
		t.Errorf("%v, %v", err, m.Graph)
	}
}

func TestEveryFamilyResumesToTheSameWeights(t *testing.T) {
	for _, name := range []string{"causalvae", "dear", "causaldiffae"} {
		testkit.EmptyStore(t)
		c := models.Config{Data: toy.Set{}, Model: name, Steps: 40, Batch: 4}
		whole := testkit.Must(models.Train(t.Context(), c))

		// The first epoch reads each image once, so this interrupts part of the way in.
		testkit.EmptyStore(t)
		ctx, cancel := context.WithCancel(t.Context())
		last := dataset.Select(c.Data, dataset.Train, 0)[100]
		c.Data = toy.Set{OnImage: func(i int) {
			if i == last {
				cancel()
			}
		}}
		if _, err := models.Train(ctx, c); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want an interruption", err)
		}
		if resumed := testkit.Must(models.Train(t.Context(), c)); !reflect.DeepEqual(resumed.Trained, whole.Trained) {
			t.Errorf("%s resumes to other weights", name)
		}
		cancel()
	}
}

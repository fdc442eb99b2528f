package models_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"testing"

	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/study"
)

// The toy images' rows have 30 values each. These are where the first and the last row start.
const (
	rowLength = 30
	firstRow  = 0
	lastRow   = 8 * rowLength
)

// faces has a yes-or-no a, and a brightness of its own in the last row that no label covers.
type faces struct{ toy.Set }

func (f faces) Info() dataset.Info {
	info := f.Set.Info()
	info.Key = "faces"
	info.Free = 1
	info.Variables[0] = dataset.Variable{Name: "a", Centre: 0.5, Scale: 0.5, Binary: true}
	return info
}

// Len is too many images to memorise. With fewer, a model would recall each one's brightness and use no free latent.
func (faces) Len() int { return 3000 }

func (f faces) Item(i int) dataset.Item {
	item := f.Set.Item(i)
	item.Labels[0] = (1 + math.Copysign(1, item.Labels[0])) / 2
	return item
}

func (f faces) Image(i int) (*picture.Image, error) {
	m, err := f.Set.Image(i)
	identity := uint8(40 + seed.Rand(0, "identity", i).IntN(160))
	a := uint8(50 + 150*f.Item(i).Labels[0])
	for k := range rowLength {
		m.Pix[firstRow+k] = a
		m.Pix[lastRow+k] = identity
	}
	return m, err
}

func TestABinaryVariableFlipsAndTheIdentityStays(t *testing.T) {
	testkit.EmptyStore(t)
	ctx, data := t.Context(), faces{}
	m := testkit.Must(models.Train(ctx, models.Config{Data: data, Profile: models.Quick, Steps: 1500}))
	inputs := testkit.Must(dataset.Sample(ctx, data, 30))
	yes := testkit.Must(dataset.FromRaw(data, dataset.Do{"a": 1}))
	const middle = rowLength / 2
	for k, drawn := range testkit.Must(m.Counterfactual(ctx, inputs, yes)) {
		testkit.Near(t, "a's row", float64(drawn.Pix[firstRow+middle]), 200, 12)
		identity := inputs[k].Pix[lastRow+middle]
		testkit.Near(t, "the unlabelled row", float64(drawn.Pix[lastRow+middle]), float64(identity), 20)
	}
	card := testkit.Must(study.Quality(ctx, m, 1))
	reading := card.Effects[0].Effectiveness[0]
	if reading.Metric != "f1" || reading.Value < 0.95 || card.Tracks[0].Correlation < 0.99 {
		t.Errorf("%+v, tracking %v", reading, card.Tracks[0])
	}
}

func TestGivenWeightsAreKept(t *testing.T) {
	testkit.EmptyStore(t)
	g := testkit.Must(dag.Parse("a -> b : -2\nb -> c : 0.25"))
	c := models.Config{Data: toy.Set{}, Model: "dear", Graph: g, Edges: models.Given, Steps: 1}
	m := testkit.Must(models.Train(t.Context(), c))
	for k, e := range testkit.Must(m.Learned(t.Context())).Edges() {
		testkit.Near(t, "a given weight", e.Weight, g.Edges()[k].Weight, 0.03)
	}
}

func TestATwinHasNoGraphAndNoDo(t *testing.T) {
	testkit.EmptyStore(t)
	m := testkit.Must(models.Train(t.Context(), models.Config{Data: toy.Set{}, Model: "diffae", Steps: 1}))
	_, err := m.Counterfactual(t.Context(), []*picture.Image{picture.White(3, 3)}, dataset.Do{"a": 0})
	testkit.Fails(t, err, "supervised-diffae")
	_, err = m.Learned(t.Context())
	if !errors.Is(err, models.ErrNoMechanisms) || len(m.Graph.Edges()) > 0 {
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
		resumed := testkit.Must(models.Train(t.Context(), c))
		if !reflect.DeepEqual(resumed.Trained, whole.Trained) {
			t.Errorf("%s resumes to other weights", name)
		}
		cancel()
	}
}

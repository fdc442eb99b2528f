package models_test

import (
	"bytes"
	"math"
	"testing"

	"cfrlab/datasets/pendulum"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// sharpness is the sum of the squared steps between neighbouring pixels.
// Blur spreads an edge into small steps, which lowers it.
func sharpness(m *picture.Image) (sum float64) {
	for i, next := range m.Pix[3:] {
		sum += math.Pow(float64(next)-float64(m.Pix[i]), 2)
	}
	return sum
}

func TestSCMVAEDrawsTrueCounterfactuals(t *testing.T) {
	if testing.Short() {
		t.Skip("trains the whole quick model")
	}
	testkit.EmptyStore(t)
	ctx := t.Context()
	data := testkit.Must(pendulum.New(pendulum.DefaultNoise))
	m := testkit.Must(models.Train(ctx, models.Config{Data: data}))
	items := dataset.Select(data, dataset.Test, 500)
	inputs := testkit.Must(dataset.Images(ctx, data, items))
	// The error is relative to that of returning the input unchanged.
	limits := map[string]float64{"angle": 0.1, "light": 0.1, "shadow_length": 0.6, "shadow_position": 0.6}
	for name, limit := range limits {
		do := dataset.Do{name: 0}
		drawn := testkit.Must(m.Counterfactual(ctx, inputs, do))
		truth := testkit.Must(dataset.Truth(ctx, data, items, do))
		var drawnError, inputError, drawnSharpness, trueSharpness float64
		for i := range truth {
			drawnError += picture.MeanDifference(drawn[i], truth[i])
			inputError += picture.MeanDifference(inputs[i], truth[i])
			drawnSharpness += sharpness(drawn[i])
			trueSharpness += sharpness(truth[i])
		}
		t.Logf("%v: counterfactual error %.3f, sharpness %.2f", do, drawnError/inputError, drawnSharpness/trueSharpness)
		testkit.Near(t, do.String(), drawnError/inputError, 0, limit)
		if drawnSharpness < 0.8*trueSharpness {
			t.Errorf("%v is blurred", do)
		}
	}
}

func TestCausalVAELearnsWeightsAndCarriesDoDownAChain(t *testing.T) {
	testkit.EmptyStore(t)
	ctx, data := t.Context(), toy.Set{}
	m := testkit.Must(models.Train(ctx, models.Config{Data: data, Model: "CausalVAE", Steps: 1500}))
	edges := testkit.Must(m.Learned(ctx)).Edges()
	testkit.Near(t, "a → b", edges[0].Weight, 0.5, 0.15)
	testkit.Near(t, "b → c", edges[1].Weight, -0.5, 0.15)

	items := dataset.Select(data, dataset.Test, 0) // more than one batch
	images := testkit.Must(dataset.Images(ctx, data, items))
	for k, z := range testkit.Must(m.Latents(ctx, images, dataset.Do{"a": 0.5})) {
		labels := data.Item(items[k]).Labels
		testkit.Near(t, "a", z[0], 0.5, 0)
		testkit.Near(t, "c", z[2], labels[2]-0.25*(0.5-labels[0]), 0.2)
	}
	together := testkit.Must(m.Counterfactual(ctx, images, nil))
	alone := testkit.Must(m.Counterfactual(ctx, images[57:58], nil))
	if !bytes.Equal(together[57].Pix, alone[0].Pix) {
		t.Error("an image's result depends on the others in its batch")
	}
}

func TestTheKeyFollowsTheStructureOfTheGraph(t *testing.T) {
	testkit.EmptyStore(t)
	key := func(graph string) string {
		c := models.Config{Data: toy.Set{}, Graph: testkit.Must(dag.Parse(graph)), Steps: 1, Backend: backend.Go}
		return testkit.Must(models.Train(t.Context(), c)).Key
	}
	chain := key("a -> b -> c")
	if chain != key("B -> c : 3\na -> B") {
		t.Error("the key changes with the edges' weights, order or spelling")
	}
	if chain == key("a -> b") || chain == key("c -> b -> a") {
		t.Error("the key does not change with the edges")
	}
}

func TestBadConfigs(t *testing.T) {
	for phrase, c := range map[string]models.Config{
		"needs Data":        {},
		"own, general":      {Data: toy.Set{}, Layer: "deep"},
		"discovered":        {Data: toy.Set{}, Edges: "guessed"},
		"scmvae, causalvae": {Data: toy.Set{}, Model: "gan"},
		"quick":             {Data: toy.Set{}, Profile: "huge"},
		"cuda, cpu, go":     {Data: toy.Set{}, Backend: "tpu"},
		"a, b, c":           {Data: toy.Set{}, Graph: testkit.Must(dag.Parse("a -> z"))},
		"learning rate":     {Data: toy.Set{}, Rate: math.NaN()},
		"steps":             {Data: toy.Set{}, Steps: -1},
	} {
		_, err := models.Train(t.Context(), c)
		testkit.Fails(t, err, phrase)
	}
}

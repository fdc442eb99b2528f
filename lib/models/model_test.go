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

func TestSCMVAEDrawsTrueCounterfactuals(t *testing.T) {
	if testing.Short() {
		t.Skip("trains the whole quick model")
	}
	testkit.EmptyStore(t)
	ctx, data := t.Context(), testkit.Must(pendulum.New(pendulum.DefaultNoise))
	m := testkit.Must(models.Train(ctx, models.Config{Data: data}))
	items := dataset.Select(data, dataset.Test, 500)
	inputs := testkit.Must(dataset.Images(ctx, data, items))
	// Blur spreads an edge into small steps, which lowers the sum of their squares.
	sharpness := func(m *picture.Image) (sum float64) {
		for i, p := range m.Pix[3:] {
			sum += math.Pow(float64(p)-float64(m.Pix[i]), 2)
		}
		return sum
	}
	for name, limit := range map[string]float64{"angle": 0.1, "light": 0.1, "shadow_length": 0.6, "shadow_position": 0.6} {
		do := dataset.Do{name: 0}
		drawn, truth := testkit.Must(m.Counterfactual(ctx, inputs, do)), testkit.Must(dataset.Truth(ctx, data, items, do))
		var miss, idle, edges, trueEdges float64
		for i := range truth {
			miss, idle = miss+picture.MeanDifference(drawn[i], truth[i]), idle+picture.MeanDifference(inputs[i], truth[i])
			edges, trueEdges = edges+sharpness(drawn[i]), trueEdges+sharpness(truth[i])
		}
		t.Logf("%v: counterfactual error %.3f, sharpness %.2f", do, miss/idle, edges/trueEdges)
		testkit.Near(t, do.String(), miss/idle, 0, limit)
		if edges < 0.8*trueEdges {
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
	together, alone := testkit.Must(m.Counterfactual(ctx, images, nil)), testkit.Must(m.Counterfactual(ctx, images[57:58], nil))
	if !bytes.Equal(together[57].Pix, alone[0].Pix) {
		t.Error("an image's result depends on its company")
	}
}

func TestTheKeyFollowsTheStructureOfTheGraph(t *testing.T) {
	testkit.EmptyStore(t)
	key := func(graph string) string {
		return testkit.Must(models.Train(t.Context(), models.Config{Data: toy.Set{}, Graph: testkit.Must(dag.Parse(graph)), Steps: 1, Backend: backend.Go})).Key
	}
	if chain := key("a -> b -> c"); chain != key("B -> c : 3\na -> B") || chain == key("a -> b") || chain == key("c -> b -> a") {
		t.Error("the key must change with the edges, and not with their weights or spelling")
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

package models_test

import (
	"bytes"
	"math"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
)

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
		"needs Data":               {},
		"own, general":             {Data: toy.Set{}, Layer: "deep"},
		"discovered":               {Data: toy.Set{}, Edges: "guessed"},
		"scmvae, causalvae":        {Data: toy.Set{}, Model: "gan"},
		"quick":                    {Data: toy.Set{}, Profile: "huge"},
		"cuda, cuda-tf32, cpu, go": {Data: toy.Set{}, Backend: "tpu"},
		"a, b, c":                  {Data: toy.Set{}, Graph: testkit.Must(dag.Parse("a -> z"))},
		"learning rate":            {Data: toy.Set{}, Rate: math.NaN()},
		"steps":                    {Data: toy.Set{}, Steps: -1},
	} {
		_, err := models.Train(t.Context(), c)
		testkit.Fails(t, err, phrase)
	}
}

package models_test

import (
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
)

// knobs is a user's network with a number for each way in which one can change.
type knobs struct {
	width                         int
	lossWeight, initial, lastGrey float64
}

func (k knobs) Encode(s *model.Scope, images *graph.Node) *graph.Node {
	hidden := neural.Hidden(s, graph.Reshape(images, -1, 270), k.width)
	return graph.Add(neural.Output(s.At("eta"), hidden, 3), neural.Weight(s, "shift", images, k.initial, 1, 3))
}

func (knobs) Intervene(_ *model.Scope, noise *graph.Node, _ causal.Do) *graph.Node { return noise }

// Decode has a constant that is too large for GoMLX to keep in its graph, and that the loss does not use.
func (k knobs) Decode(_ *model.Scope, z *graph.Node) *graph.Node {
	background := append(make([]float64, 269), k.lastGrey)
	return graph.Add(graph.Reshape(z, -1, 1, 1, 3), graph.Reshape(graph.ConstAs(z, background), 1, 9, 10, 3))
}

func (k knobs) Loss(s *model.Scope, b neural.Batch) []neural.Term {
	loss := graph.MulScalar(neural.SquaredError(k.Encode(s, b.Images), b.Labels), k.lossWeight)
	return []neural.Term{{Name: "labels", Value: loss}}
}

func plannedKey(t *testing.T, c models.Config) string {
	return testkit.Must(models.Plan(t.Context(), c, new(engine.Planner))).Key
}

func TestANetworkIsKeyedByItsGraph(t *testing.T) {
	testkit.EmptyStore(t)
	key := func(name string, k knobs) string {
		network := func(dataset.Info) models.Network { return k }
		return plannedKey(t, models.Config{Data: toy.Set{}, Model: name, Network: network})
	}
	keys := []string{
		key("mine", knobs{width: 4, lossWeight: 2}),
		key("mine", knobs{width: 5, lossWeight: 2}),
		key("mine", knobs{width: 4, lossWeight: 2.000001}),
		key("mine", knobs{width: 4, lossWeight: 2, initial: 1}),
		key("mine", knobs{width: 4, lossWeight: 2, lastGrey: 1}),
	}
	if renamed := key("other", knobs{width: 4, lossWeight: 2}); renamed != keys[0] {
		t.Error("the same network has another key")
	}
	if len(slices.Compact(slices.Sorted(slices.Values(keys)))) != len(keys) {
		t.Errorf("two different networks share a key: %v", keys)
	}
}

// These are the keys that the first release gave, so its stored models are found.
func TestTheKeysOfBuiltInModelsStay(t *testing.T) {
	testkit.EmptyStore(t)
	for want, c := range map[string]models.Config{
		"eecdbd7b1042a105bea039b41d624721": {Layer: models.General},
		"24035834b95749e3ba6f2d59018ba6f2": {Model: "dear", Layer: models.Linear, Edges: models.Given},
		"ee8929871b31b04d7bb1bfc5a159753e": {Lipschitz: &models.Lipschitz{A: 8, B: 0.8}},
		"93065667e889f7da04b1b1c14ac0542c": {Model: "causalvae", Profile: models.Paper, Free: new(2)},
	} {
		c.Data = toy.Set{}
		c.Steps = 6
		c.Backend = "go"
		if got := plannedKey(t, c); got != want {
			t.Errorf("%+v has the key %s, want %s", c, got, want)
		}
	}
}

// unkeyed is a user's set with no key, whose labels are shifted.
type unkeyed struct {
	toy.Set
	shift float64
	graph *dag.Graph
}

func (u unkeyed) Info() dataset.Info {
	info := u.Set.Info()
	info.Key = ""
	info.Graph = u.graph
	return info
}

func (u unkeyed) Item(i int) dataset.Item {
	item := u.Set.Item(i)
	item.Labels[0] += u.shift
	return item
}

func TestAUsersSetNeedsAGraphButNoKey(t *testing.T) {
	testkit.EmptyStore(t)
	chain := toy.Set{}.Info().Graph
	first := plannedKey(t, models.Config{Data: unkeyed{graph: chain}})
	if first == plannedKey(t, models.Config{Data: unkeyed{graph: chain, shift: 1}}) {
		t.Error("two sets with no key share a model")
	}
	_, err := models.Train(t.Context(), models.Config{Data: unkeyed{}})
	testkit.Fails(t, err, "no graph")
}

func TestTheRateIsASetting(t *testing.T) {
	testkit.EmptyStore(t)
	// Adam's first step moves a weight by the rate, which the cosine has halved in the middle of a run of one step.
	m := testkit.Must(models.Train(t.Context(), models.Config{Data: toy.Set{}, Steps: 1, Rate: 0.5}))
	bias := float64(m.Weights.In("encoder/mean/bias").Values[0])
	testkit.Near(t, "a bias after one step, squared", bias*bias, 0.25*0.25, 1e-4)
}

func TestAValueFarOutsideTheLabelsIsRefused(t *testing.T) {
	testkit.EmptyStore(t)
	c := models.Config{Data: toy.Set{}, Steps: 1}
	images := testkit.Must(dataset.Sample(t.Context(), c.Data, 1))
	m := testkit.Must(models.Train(t.Context(), c))
	// a is uniform from −1 to 1.
	testkit.Must(m.Counterfactual(t.Context(), images, dataset.Do{"a": 2.8}))
	_, err := m.Counterfactual(t.Context(), images, dataset.Do{"a": -3.1})
	testkit.Fails(t, err, "far outside the labels", "dataset.FromRaw", "Config.Extrapolate")

	c.Extrapolate = true
	z := testkit.Must(testkit.Must(models.Train(t.Context(), c)).Latents(t.Context(), images, dataset.Do{"a": 20}))
	testkit.Near(t, "a", z[0][0], 20, 0)
}

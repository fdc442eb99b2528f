package models

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"cfrlab/datasets/scene"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/lib/backend"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// randomGraph has a chain of depth 2, and lists its variables in no useful order.
func randomGraph(rng *rand.Rand) *dag.Graph {
	var names []string
	var edges []dag.Edge
	order := rng.Perm(3 + rng.IntN(3))
	for i := range order {
		names = append(names, fmt.Sprint(i))
		for j := range i {
			inChain := i <= 2 && j == i-1
			if inChain || i > 2 && rng.IntN(2) == 0 {
				from, to := fmt.Sprint(order[j]), fmt.Sprint(order[i])
				edges = append(edges, dag.Edge{From: from, To: to, Weight: 0.4 + 0.3*rng.Float64()})
			}
		}
	}
	return testkit.Must(dag.New(names, edges))
}

// everyModel lists each built-in model in each profile that has it, apart from the large profiles.
func everyModel() (all []Config) {
	for _, p := range profiles {
		for _, k := range kinds() {
			if !p.large && k.family.architecture(p) != nil {
				all = append(all, Config{Model: k.name, Profile: p.name})
			}
		}
	}
	return all
}

// testedOnXLA picks the quick causal models, because XLA takes seconds to compile each model.
func testedOnXLA(c Config) bool {
	return c.Causal() && c.Profile == Quick && c.kind().family != toyFamily
}

// The contract holds by construction, so a few steps of training are enough to test it.
func TestEveryModelKeepsTheContractOfDo(t *testing.T) {
	otherLayers := []Config{
		{Model: "scmvae", Layer: General},
		{Model: "causaldiffae", Edges: Learned, Free: new(2)},
		{Model: "dear", Layer: General, Edges: Given},
	}
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		testkit.EmptyStore(t)
		rng := rand.New(rand.NewPCG(1, uint64(len(on))))
		for _, c := range append(everyModel(), otherLayers...) {
			if !c.Intervenes() || on != backend.Go && !testedOnXLA(c) {
				continue
			}
			c.Data = testkit.Must(scene.New(randomGraph(rng), 1))
			c.Backend = on
			c.Steps = 15
			c.Batch = 8
			t.Run(fmt.Sprint(c.Model, " ", c.Profile, c.Layer), func(t *testing.T) {
				checkContract(t, testkit.Must(Train(t.Context(), c)), rng)
			})
		}
	})
}

func checkContract(t *testing.T, m *Model, rng *rand.Rand) {
	ctx, g := t.Context(), m.Graph
	image := testkit.Must(dataset.Sample(ctx, m.Config.Data, 1))
	factual := testkit.Must(m.Latents(ctx, image))[0]
	// Each of these sets nothing, or sets a variable to the value that it has, so each draws the reconstruction.
	neutral := []dataset.Do{nil}
	for j, name := range g.Names() {
		neutral = append(neutral, dataset.Do{name: factual[j]})
		do := dataset.Do{name: 1.5}
		if j%2 == 1 {
			do[g.Names()[rng.IntN(g.Len())]] = -1.25
		}
		z := testkit.Must(m.Latents(ctx, image, do))[0]
		reached := map[int]bool{} // the variables that do sets, and their descendants
		for _, i := range g.Order() {
			c, set := do[g.Names()[i]]
			reached[i] = set || slices.ContainsFunc(g.Parents(i), func(l dag.Link) bool { return reached[l.Parent] })
			moved := z[i] != factual[i]
			if set && z[i] != c || moved != reached[i] {
				t.Errorf("under %v variable %d goes from %v to %v in\n%v", do, i, factual[i], z[i], g)
			}
		}
		if !slices.Equal(z[g.Len():], factual[g.Len():]) || len(z) != g.Len()+*m.Config.Free {
			t.Errorf("the free latents go from %v to %v", factual, z)
		}
	}
	drawn := testkit.Must(m.Sweep(ctx, image[0], append(neutral, dataset.Do{g.Names()[0]: 1.5})))
	for k, picture := range drawn[1:] {
		same := bytes.Equal(picture.Pix, drawn[0].Pix)
		if same != (k < g.Len()) {
			t.Errorf("intervention %d: giving the reconstruction is %v", k, same)
		}
	}
}

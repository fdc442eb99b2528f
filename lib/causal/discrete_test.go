package causal_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/neural"
)

// categoryLayer has a number and its child, a category of three values.
// The heavy edge gives the untrained mechanism probabilities that are far from even.
func categoryLayer() causal.Layer {
	g := testkit.Must(dag.New([]string{"x", "y"}, []dag.Edge{{From: "x", To: "y", Weight: 12}}))
	return causal.Layer{Graph: g, Block: 1, Classes: []int{0, 3}, Edges: causal.Given}
}

func run(t *testing.T, build engine.Builder, inputs ...[][]float32) [][]float64 {
	var in []*tensors.Tensor
	for _, rows := range inputs {
		in = append(in, tensors.FromValue(rows))
	}
	return testkit.Must(engine.NewFunction(backend.Go, nil, build).Rows(t.Context(), len(inputs[0]), in...))
}

// probabilities returns those of the category when its parent is x.
func probabilities(t *testing.T, x float32) []float64 {
	predict := func(s *model.Scope, in []*graph.Node) *graph.Node { return categoryLayer().Predict(s, in[0]) }
	return run(t, predict, [][]float32{{x, 0, 0, 0}})[0][1:]
}

func drawRows(n, width int, draw func() float64) [][]float32 {
	rows := make([][]float32, n)
	for i := range rows {
		for range width {
			rows[i] = append(rows[i], float32(draw()))
		}
	}
	return rows
}

// shares returns how often the category has each value. It fails on a row that has not exactly one.
func shares(t *testing.T, latents [][]float64) []float64 {
	sum := make([]float64, 3)
	for _, z := range latents {
		if !slices.Equal(slices.Sorted(slices.Values(z[1:])), []float64{0, 0, 1}) {
			t.Fatalf("%v is not one of the category's values", z[1:])
		}
		floats.AddScaled(sum, 1/float64(len(latents)), z[1:])
	}
	return sum
}

// rejectionSample draws Gumbel noise, keeps the draws that give the factual value, and counts what they give after.
func rejectionSample(rng *rand.Rand, before, after []float64, factual int) []float64 {
	counts := make([]float64, len(before))
	for range 200_000 {
		var old, changed []float64
		for k := range before {
			gumbel := -math.Log(rng.ExpFloat64())
			old = append(old, math.Log(before[k])+gumbel)
			changed = append(changed, math.Log(after[k])+gumbel)
		}
		if floats.MaxIdx(old) == factual {
			counts[floats.MaxIdx(changed)]++
		}
	}
	floats.Scale(1/floats.Sum(counts), counts)
	return counts
}

func TestACategoricalChildFollowsGumbelMax(t *testing.T) {
	const n, factualX = 10_000, 1
	rng := rand.New(rand.NewPCG(3, 4))
	solve := func(s *model.Scope, in []*graph.Node) *graph.Node {
		return categoryLayer().Solve(s, in[0], causal.Do{Set: in[1], Value: in[2], Chance: in[3]})
	}
	repeat := func(row ...float32) [][]float32 { return slices.Repeat([][]float32{row}, n) }
	before := probabilities(t, factualX)
	if distance := floats.Distance(before, probabilities(t, -1), 1); distance < 0.3 {
		t.Fatalf("the parent moves the probabilities by only %v, which would test nothing", distance)
	}
	for factual := range 3 {
		reading := []float32{factualX, 0.2, 0.2, 0.2}
		reading[1+factual] = 0.6
		for _, x := range []float32{factualX, -1} {
			chance := drawRows(n, 3, rng.ExpFloat64)
			got := shares(t, run(t, solve, repeat(reading...), repeat(1, 0), repeat(x, 0), chance))
			want := rejectionSample(rng, before, probabilities(t, x), factual)
			tolerance := 0.025
			if x == factualX { // the child must never change
				tolerance = 1e-9
			}
			testkit.Near(t, fmt.Sprint(got, " from ", want), floats.Distance(got, want, math.Inf(1)), 0, tolerance)
		}
	}
}

func TestThePriorDrawsACategoryWithItsProbabilities(t *testing.T) {
	noise := drawRows(10_000, 4, rand.New(rand.NewPCG(5, 6)).NormFloat64)
	for _, row := range noise {
		row[0] = 1
	}
	sample := func(s *model.Scope, in []*graph.Node) *graph.Node { return categoryLayer().Sample(s, in[0]) }
	got := shares(t, run(t, sample, noise))
	testkit.Near(t, fmt.Sprint(got), floats.Distance(got, probabilities(t, 1), math.Inf(1)), 0, 0.02)
}

func TestDiscreteGradients(t *testing.T) {
	g := testkit.Must(dag.Parse("pose -> shade\npose -> glasses\nshade -> glasses"))
	l := causal.Layer{Graph: g, Block: 2, Classes: []int{3, 0, causal.Binary}, Mechanism: causal.Network(4)}
	gradient.Check(t, func(s *model.Scope, in []*graph.Node) *graph.Node {
		shade := neural.Columns(l.Solve(s, in[0], causal.Do{}), 3, 2)
		return graph.Add(graph.Concatenate([]*graph.Node{shade, l.Predict(s, in[0])}, 1), l.CrossEntropy(s, in[0]))
	}, []int{3, l.Width()})
}

package causal_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
)

var forms = []causal.Layer{
	{Mechanism: causal.Network(8)},
	{Mechanism: causal.Mask(8), Edges: causal.Learned},
	{Mechanism: causal.Sum, Edges: causal.Given, Outer: causal.Affine},
	{Mechanism: causal.Sum, Edges: causal.Learned, Outer: causal.Piecewise, Inner: causal.Piecewise},
}

// randomGraph lists its variables in no useful order.
func randomGraph(rng *rand.Rand, n int) *dag.Graph {
	var names []string
	var edges []dag.Edge
	order := rng.Perm(n)
	for i := range n {
		names = append(names, fmt.Sprint(i))
		for j := range i {
			if rng.IntN(2) == 0 {
				from, to := fmt.Sprint(order[j]), fmt.Sprint(order[i])
				edges = append(edges, dag.Edge{From: from, To: to, Weight: rng.NormFloat64()})
			}
		}
	}
	return testkit.Must(dag.New(names, edges))
}

// row is a batch of one.
func row(values []float32) *tensors.Tensor { return tensors.FromValue([][]float32{values}) }

// solver returns z for one fixed noise, as a function of the intervention.
func solver(t *testing.T, l causal.Layer, noise []float32) func(do map[int]float64) []float64 {
	f := engine.NewFunction(backend.Go, nil, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return l.Solve(s.At("layer"), in[0], causal.Do{Set: in[1], Value: in[2]})
	})
	return func(do map[int]float64) []float64 {
		set := make([]float32, l.Graph.Len())
		value := make([]float32, l.Graph.Len())
		for i, c := range do {
			set[i] = 1
			value[i] = float32(c)
		}
		return testkit.Must(f.Rows(t.Context(), 1, row(noise), row(set), row(value)))[0]
	}
}

func normals(rng *rand.Rand, n int) (values []float32) {
	for range n {
		values = append(values, float32(rng.NormFloat64()))
	}
	return values
}

// randomWeights moves the edges and the maps away from where they start.
func randomWeights(rng *rand.Rand, g *dag.Graph) params.Weights {
	weights := params.Weights{}
	add := func(n int, path string, args ...any) {
		name := "/network/layer/" + fmt.Sprintf(path, args...)
		weights[name] = params.Array{Dims: []int{1, n}, Values: normals(rng, n)}
	}
	for i := range g.Len() {
		for _, link := range g.Parents(i) {
			add(1, "edges/%d to %d/weight", link.Parent, i)
		}
		for _, scope := range []string{"outer", "inner"} {
			add(1, "%s%d/shift", scope, i)
			add(1, "%s%d/log_slope", scope, i)
			add(17, "%s%d/log_slopes", scope, i)
		}
	}
	return weights
}

func TestAbductUndoesSolve(t *testing.T) {
	const variables, block, free = 4, 2, 3
	rng := rand.New(rand.NewPCG(1, 2))
	for _, l := range forms {
		for range 5 {
			l.Graph = randomGraph(rng, variables)
			l.Block = block
			noise := normals(rng, variables*block+free)
			weights := randomWeights(rng, l.Graph)
			f := engine.NewFunction(backend.Go, weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
				z := l.Solve(s.At("layer"), in[0], causal.Do{})
				return graph.Concatenate([]*graph.Node{l.Abduct(s.At("layer"), z), z}, 0)
			})
			rows := testkit.Must(f.Rows(t.Context(), 2, row(noise)))
			abducted, z := rows[0], rows[1]
			for k, want := range noise {
				testkit.Near(t, "noise", abducted[k], float64(want), 2e-3)
			}
			last := len(noise) - 1
			testkit.Near(t, "a free latent", z[last], float64(noise[last]), 0)
		}
	}
}

// With linear equations, do is a linear system whose row j says z_j = c.
func TestLinearLayerSolvesThePathMatrix(t *testing.T) {
	const n, block = 6, 3
	rng := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		l := causal.Layer{Graph: randomGraph(rng, n), Block: block, Edges: causal.Given, Mechanism: causal.Sum}
		noise := normals(rng, n*block)
		j := rng.IntN(n)
		system := mat.NewDense(n, n, nil)
		right := mat.NewDense(n, block, nil)
		for i := range n {
			system.Set(i, i, 1)
			for k := range block {
				right.Set(i, k, float64(noise[i*block+k]))
			}
			for _, link := range l.Graph.Parents(i) {
				if i != j {
					system.Set(i, link.Parent, -link.Weight)
				}
			}
		}
		right.SetRow(j, []float64{2, 2, 2})
		var want mat.Dense
		testkit.OK(t, want.Solve(system, right))
		for k, got := range solver(t, l, noise)(map[int]float64{j: 2}) {
			testkit.Near(t, "z", got, want.At(k/block, k%block), 1e-4)
		}
	}
}

func TestGradients(t *testing.T) {
	for k, l := range forms {
		l.Graph = testkit.Must(dag.Parse("d, c\na, b -> c\nc, a -> d : 0.5"))
		l.Block = 2
		t.Run(fmt.Sprint("form ", k), func(t *testing.T) {
			gradient.Check(t, func(s *model.Scope, in []*graph.Node) *graph.Node {
				do := causal.Do{Set: graph.ConstAs(in[0], [][]float64{{0, 0, 0, 1}, {0, 1, 0, 0}}), Value: in[1]}
				return graph.Stack([]*graph.Node{l.Solve(s, in[0], do), l.Predict(s, in[0]), l.Abduct(s, in[0])}, 0)
			}, []int{2, 9}, []int{2, 4})
		})
	}
}

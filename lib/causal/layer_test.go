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
				edges = append(edges, dag.Edge{From: fmt.Sprint(order[j]), To: fmt.Sprint(order[i]), Weight: rng.NormFloat64()})
			}
		}
	}
	return testkit.Must(dag.New(names, edges))
}

// solver returns z for one fixed noise, as a function of the intervention.
func solver(t *testing.T, l causal.Layer, noise []float32) func(do map[int]float64) []float64 {
	f := engine.NewFunction(backend.Go, nil, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return l.Solve(s.At("layer"), in[0], causal.Do{Set: in[1], Value: in[2]})
	})
	return func(do map[int]float64) []float64 {
		set, value := make([]float32, l.Graph.Len()), make([]float32, l.Graph.Len())
		for i, c := range do {
			set[i], value[i] = 1, float32(c)
		}
		return testkit.Must(f.Rows(t.Context(), 1, tensors.FromValue([][]float32{noise}), tensors.FromValue([][]float32{set}), tensors.FromValue([][]float32{value})))[0]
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
		weights["/network/layer/"+fmt.Sprintf(path, args...)] = params.Array{Dims: []int{1, n}, Values: normals(rng, n)}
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
	rng := rand.New(rand.NewPCG(1, 2))
	for _, l := range forms {
		for range 5 {
			l.Graph, l.Block = randomGraph(rng, 4), 2
			noise := normals(rng, 4*2+3) // and three free numbers
			f := engine.NewFunction(backend.Go, randomWeights(rng, l.Graph), func(s *model.Scope, in []*graph.Node) *graph.Node {
				z := l.Solve(s.At("layer"), in[0], causal.Do{})
				return graph.Concatenate([]*graph.Node{l.Abduct(s.At("layer"), z), z}, 0)
			})
			rows := testkit.Must(f.Rows(t.Context(), 2, tensors.FromValue([][]float32{noise})))
			for k, want := range noise {
				testkit.Near(t, "noise", rows[0][k], float64(want), 2e-3)
			}
			testkit.Near(t, "a free number", rows[1][10], float64(noise[10]), 0)
		}
	}
}

// With linear equations, do is a linear system whose row j says z_j = c.
func TestLinearLayerSolvesThePathMatrix(t *testing.T) {
	const n, block = 6, 3
	rng := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		l := causal.Layer{Graph: randomGraph(rng, n), Block: block, Edges: causal.Given, Mechanism: causal.Sum}
		noise, j := normals(rng, n*block), rng.IntN(n)
		system, right := mat.NewDense(n, n, nil), mat.NewDense(n, block, nil)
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
		l.Graph, l.Block = testkit.Must(dag.Parse("d, c\na, b -> c\nc, a -> d : 0.5")), 2
		t.Run(fmt.Sprint("form ", k), func(t *testing.T) {
			gradient.Check(t, func(s *model.Scope, in []*graph.Node) *graph.Node {
				do := causal.Do{Set: graph.ConstAs(in[0], [][]float64{{0, 0, 0, 1}, {0, 1, 0, 0}}), Value: in[1]}
				return graph.Stack([]*graph.Node{l.Solve(s, in[0], do), l.Predict(s, in[0]), l.Abduct(s, in[0])}, 0)
			}, []int{2, 9}, []int{2, 4})
		})
	}
}

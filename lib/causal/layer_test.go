package causal_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/neural"
)

var equations = map[string]causal.Equation{"Additive": causal.Additive, "Linear": causal.Linear, "Masked": causal.Masked}

// randomGraph lists its variables in no useful order.
func randomGraph(rng *rand.Rand, n int) *dag.Graph {
	var names []string
	var edges []dag.Edge
	order := rng.Perm(n)
	for i := range n {
		names = append(names, fmt.Sprint(i))
		for j := range i {
			if rng.IntN(2) == 0 {
				edges = append(edges, dag.Edge{From: fmt.Sprint(order[j]), To: fmt.Sprint(order[i]), Weight: 1})
			}
		}
	}
	return testkit.Must(dag.New(names, edges))
}

// solver returns z for one fixed noise, as a function of the intervention.
func solver(t *testing.T, on backend.Name, l causal.Layer, weights neural.Weights, noise []float32) func(do map[int]float64) []float64 {
	f := neural.NewFunction(on, weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return l.Solve(s.At("layer"), in[0], causal.Do{Set: in[1], Value: in[2]})
	})
	return func(do map[int]float64) []float64 {
		set, value := make([]float32, l.Graph.Len()), make([]float32, l.Graph.Len())
		for i, c := range do {
			set[i], value[i] = 1, float32(c)
		}
		return testkit.Must(f.Rows(t.Context(), 1, tensors.FromValue([][]float32{noise}), tensors.FromValue(set), tensors.FromValue(value)))[0]
	}
}

func normals(rng *rand.Rand, n int) (values []float32) {
	for range n {
		values = append(values, float32(rng.NormFloat64()))
	}
	return values
}

func edgeWeights(rng *rand.Rand, g *dag.Graph) neural.Weights {
	weights := neural.Weights{}
	for i := range g.Len() {
		if n := len(g.Parents(i)); n > 0 {
			weights[fmt.Sprintf("/network/layer/equation%d/edges", i)] = neural.Array{Dims: []int{n, 1}, Values: normals(rng, n)}
		}
	}
	return weights
}

func TestTheContractOfDo(t *testing.T) {
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, name := range []string{"Additive", "Linear", "Masked"} {
			for range 5 {
				g := randomGraph(rng, 2+rng.IntN(4))
				solve := solver(t, on, causal.Layer{Graph: g, Block: 1, Equation: equations[name]}, edgeWeights(rng, g), normals(rng, g.Len()))
				factual := solve(nil)
				for j := range g.Len() {
					if own := solve(map[int]float64{j: factual[j]}); !slices.Equal(own, factual) {
						t.Errorf("%s: setting %d to its own value gives %v, not %v", name, j, own, factual)
					}
					do := map[int]float64{j: 5, rng.IntN(g.Len()): -4}
					z, reached := solve(do), map[int]bool{}
					for _, i := range g.Order() {
						c, set := do[i]
						reached[i] = set || slices.ContainsFunc(g.Parents(i), func(l dag.Link) bool { return reached[l.Parent] })
						if set && z[i] != c || reached[i] == (z[i] == factual[i]) {
							t.Errorf("%s: under %v variable %d goes from %v to %v in\n%v", name, do, i, factual[i], z[i], g)
						}
					}
				}
			}
		}
	})
}

// With linear equations, do is a linear system whose row j says z_j = c.
func TestLinearLayerSolvesThePathMatrix(t *testing.T) {
	const n, block = 6, 3
	rng := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		l := causal.Layer{Graph: randomGraph(rng, n), Block: block, Equation: causal.Linear}
		weights := edgeWeights(rng, l.Graph)
		noise, j := normals(rng, n*block), rng.IntN(n)
		system, right := mat.NewDense(n, n, nil), mat.NewDense(n, block, nil)
		for i := range n {
			system.Set(i, i, 1)
			for k := range block {
				right.Set(i, k, float64(noise[i*block+k]))
			}
			a := weights.In(fmt.Sprintf("layer/equation%d/edges", i)).Values
			for k, link := range l.Graph.Parents(i) {
				if i != j {
					system.Set(i, link.Parent, -float64(a[k]))
				}
			}
		}
		right.SetRow(j, []float64{2, 2, 2})
		var want mat.Dense
		testkit.OK(t, want.Solve(system, right))
		for k, got := range solver(t, backend.Go, l, weights, noise)(map[int]float64{j: 2}) {
			testkit.Near(t, "z", got, want.At(k/block, k%block), 1e-4)
		}
	}
}

func TestGradients(t *testing.T) {
	g := testkit.Must(dag.Parse("d, c\na, b -> c\nc, a -> d"))
	for name, equation := range equations {
		l := causal.Layer{Graph: g, Block: 2, Equation: equation}
		t.Run(name, func(t *testing.T) {
			gradient.Check(t, func(s *model.Scope, in []*graph.Node) *graph.Node {
				do := causal.Do{Set: graph.ConstAs(in[0], []float64{0, 0, 0, 1}), Value: in[1]}
				return graph.Add(l.Solve(s, in[0], do), l.Predict(s, in[0]))
			}, []int{3, 8}, []int{4})
		})
	}
}

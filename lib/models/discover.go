package models

import (
	"cmp"
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/backend"
	"cfrlab/lib/dag"
	"cfrlab/lib/neural"
)

// Discovery is NOTEARS with a network for each variable (Zheng et al. 2020). A[u][v] is the size of
// the weights by which v's network reads u. The networks predict the labels, while CausalVAE's
// penalty H = tr((I + A∘A/m)ᵐ) − m, which is 0 only on an acyclic graph, is turned up.
const (
	discoverySteps, discoveryWidth = 3000, 16
	sparsity                       = 0.03
	// weakest is the least A that counts as an edge.
	weakest = 0.05
)

// discover learns a graph from the labels. Like CausalVAE's authors, it starts from the given one.
func discover(ctx context.Context, c Config) (*dag.Graph, error) {
	m := c.Graph.Len()
	others, start := make([][]float64, m), make([][]float64, m) // by effect, then by cause
	for v := range m {
		others[v], start[v] = slices.Repeat([]float64{1}, m), slices.Repeat([]float64{0.05}, m)
		others[v][v] = 0
		for _, link := range c.Graph.Parents(v) {
			start[v][link.Parent] = 1
		}
	}
	reads := func(s *model.Scope, like *graph.Node) *graph.Node {
		shape := func(x [][]float64) *graph.Node { return graph.Reshape(graph.ConstAs(like, x), m, m, 1) }
		first := graph.Mul(graph.StopGradient(neural.Weight(s, "start", like, 0.3, m, m, discoveryWidth)), shape(start))
		return graph.Mul(graph.Add(first, neural.Weight(s, "reads", like, 0, m, m, discoveryWidth)), shape(others))
	}
	squares := func(s *model.Scope, like *graph.Node) *graph.Node {
		return graph.ReduceSum(graph.Square(reads(s, like)), 2)
	}
	trained, err := neural.Train(ctx, neural.Job{
		Title: "the graph of " + c.Data.Info().Name, Kind: "graph", Version: []any{1, start}, Set: c.Data, Seed: c.Seed, Backend: c.Backend,
		Schedule: neural.Schedule{Steps: discoverySteps, Batch: 256, Rate: 0.005}, LabelsOnly: true,
		Phases: []neural.Phase{{Loss: func(s *model.Scope, batch neural.Batch) []neural.Term {
			u := batch.Labels
			hidden := graph.Einsum("bu,vuh->bvh", u, reads(s, u))
			hidden = neural.SiLU(graph.Add(hidden, neural.Weight(s, "bias", u, 0.5, 1, m, discoveryWidth)))
			// The output weights keep one length, or they could grow to hide an edge in a tiny A.
			output := graph.MulScalar(graph.L2Normalize(neural.Weight(s, "output", u, 1, 1, m, discoveryWidth), 2), 2)
			miss := graph.Sub(graph.Add(graph.ReduceSum(graph.Mul(hidden, output), 2), neural.Weight(s, "shift", u, 0, 1, m)), u)
			// Each variable has its own unknown noise, so the likelihood is in the logarithms of the errors.
			fit := graph.ReduceAllSum(graph.Log(graph.AddScalar(graph.ReduceMean(graph.Square(miss), 0), 1e-3)))
			a2 := squares(s, u)
			size := graph.ReduceAllSum(graph.Sqrt(graph.AddScalar(a2, 1e-8)))
			h := acyclicity(a2)
			rise := graph.Exp(graph.AddScalar(graph.MulScalar(batch.Step, 9.0/discoverySteps), 2))
			return []neural.Term{term("fit", 0.5, fit), term("sparsity", sparsity, size), term("cycles", 1, graph.Mul(rise, h))}
		}}},
	})
	if err != nil {
		return nil, err
	}
	if trained.Curve.Steps == nil { // a rehearsal has found nothing
		return c.Graph, nil
	}
	// The Go backend reads it anywhere, also on the login node of a cluster with GPUs.
	a2, err := neural.NewFunction(backend.Go, trained.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return squares(s, in[0])
	}).Rows(ctx, m, neural.Array{Dims: []int{1}, Values: []float32{0}}.Tensor())
	if err != nil {
		return nil, err
	}
	return strongest(c.Graph.Names(), a2)
}

// acyclicity is H, from A∘A.
func acyclicity(a2 *graph.Node) *graph.Node {
	m := a2.Shape().Dim(0)
	// Powers are kept less the identity, so that a small H is not lost to rounding.
	step := graph.DivScalar(a2, m)
	power := step
	for range m - 1 {
		power = graph.Add(graph.Add(power, step), graph.MatMul(power, step))
	}
	return graph.ReduceAllSum(graph.Mul(power, graph.ConvertDType(graph.Diagonal(a2.Graph(), m), a2.DType())))
}

// strongest keeps the edges that count, strongest first, but for any that would close a cycle.
func strongest(names []string, a2 [][]float64) (*dag.Graph, error) {
	var candidates, kept []dag.Edge
	for v, row := range a2 {
		for u, square := range row {
			if square > weakest*weakest {
				candidates = append(candidates, dag.Edge{From: names[u], To: names[v], Weight: square})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b dag.Edge) int { return cmp.Compare(b.Weight, a.Weight) })
	for _, e := range candidates {
		e.Weight = 1
		if _, err := dag.New(names, append(kept, e)); err == nil {
			kept = append(kept, e)
		}
	}
	return dag.New(names, kept)
}

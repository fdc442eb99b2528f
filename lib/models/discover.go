package models

import (
	"cmp"
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/lib/backend"
	"cfrlab/lib/dag"
	"cfrlab/lib/neural"
)

// Discovery is NOTEARS with a network for each variable (Zheng et al. 2020). A[u][v] is the norm of the weights
// by which v's network reads u. The networks learn to predict the labels, while a penalty on cycles grows:
// CausalVAE's H = tr((I + A∘A/m)ᵐ) − m, which is 0 only on an acyclic graph of m variables.
const (
	discoverySteps = 3000
	discoveryWidth = 16   // of each network's hidden layer
	sparsity       = 0.03 // the weight of the sum of A
	weakestEdge    = 0.05 // the least A that counts as an edge
)

// discovery is the networks of one search. Both matrices go by effect, and then by cause.
type discovery struct {
	allowed [][]float64 // 0 on the diagonal, and 1 elsewhere
	start   [][]float64 // the size of the initial weights: 1 on an edge of the given graph, and small elsewhere
}

func newDiscovery(given *dag.Graph) (d discovery) {
	const absentEdge = 0.05
	for v := range given.Len() {
		allowed := slices.Repeat([]float64{1}, given.Len())
		allowed[v] = 0
		start := slices.Repeat([]float64{absentEdge}, given.Len())
		for _, link := range given.Parents(v) {
			start[link.Parent] = 1
		}
		d.allowed = append(d.allowed, allowed)
		d.start = append(d.start, start)
	}
	return d
}

// inputWeights returns the first layer of all the networks, as [effect, cause, hidden].
func (d discovery) inputWeights(s *model.Scope, like *graph.Node) *graph.Node {
	m := len(d.start)
	constant := func(x [][]float64) *graph.Node { return graph.Reshape(graph.ConstAs(like, x), m, m, 1) }
	random := graph.StopGradient(neural.Weight(s, "start", like, 0.3, m, m, discoveryWidth))
	initial := graph.Mul(random, constant(d.start))
	learned := neural.Weight(s, "reads", like, 0, m, m, discoveryWidth)
	return graph.Mul(graph.Add(initial, learned), constant(d.allowed))
}

// squaredAdjacency is A∘A, by effect and then by cause.
func (d discovery) squaredAdjacency(s *model.Scope, like *graph.Node) *graph.Node {
	return graph.ReduceSum(graph.Square(d.inputWeights(s, like)), 2)
}

func (d discovery) loss(s *model.Scope, batch neural.Batch) []neural.Term {
	labels, m := batch.Labels, len(d.start)
	hidden := graph.Einsum("bu,vuh->bvh", labels, d.inputWeights(s, labels))
	hidden = neural.SiLU(graph.Add(hidden, neural.Weight(s, "bias", labels, 0.5, 1, m, discoveryWidth)))
	// The output weights keep one norm. Otherwise they could grow, and hide an edge in a tiny A.
	output := graph.MulScalar(graph.L2Normalize(neural.Weight(s, "output", labels, 1, 1, m, discoveryWidth), 2), 2)
	predicted := graph.Add(graph.ReduceSum(graph.Mul(hidden, output), 2), neural.Weight(s, "shift", labels, 0, 1, m))

	// Each variable's noise has its own unknown variance, so the likelihood is in the logarithms of the errors.
	const leastError = 1e-3
	squaredErrors := graph.ReduceMean(graph.Square(graph.Sub(predicted, labels)), 0)
	fit := graph.ReduceAllSum(graph.Log(graph.AddScalar(squaredErrors, leastError)))

	a2 := d.squaredAdjacency(s, labels)
	size := graph.ReduceAllSum(graph.Sqrt(graph.AddScalar(a2, 1e-8)))
	h := acyclicity(a2)
	// The weight of H grows from e² to e¹¹.
	penalty := graph.Exp(graph.AddScalar(graph.MulScalar(batch.Step, 9.0/discoverySteps), 2))
	return []neural.Term{
		term("fit", 0.5, fit), term("sparsity", sparsity, size), term("cycles", 1, graph.Mul(penalty, h)),
	}
}

// discover learns a graph from the labels. Like CausalVAE's authors, it starts from the given one.
func discover(ctx context.Context, c Config, train engine.Trainer) (*dag.Graph, error) {
	const version = 1
	d := newDiscovery(c.Graph)
	trained, err := train(ctx, engine.Job{
		Title: "the graph of " + c.Data.Info().Name, Kind: "graph", Version: []any{version, d.start},
		Set: c.Data, Seed: c.Seed, Backend: c.Backend, LabelsOnly: true,
		Schedule: engine.Schedule{Steps: discoverySteps, Batch: 256, Rate: 0.005},
		Phases:   []engine.Phase{{Loss: d.loss}},
	})
	if err != nil {
		return nil, err
	}
	if trained.StandIn { // a dry run has found nothing
		return c.Graph, nil
	}
	// The Go backend runs anywhere, also on the login node of a cluster with GPUs.
	read := engine.NewFunction(backend.Go, trained.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return d.squaredAdjacency(s, in[0])
	})
	a2, err := read.Rows(ctx, c.Graph.Len(), params.Zeros(1).Tensor())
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
	identity := graph.ConvertDType(graph.Diagonal(a2.Graph(), m), a2.DType())
	return graph.ReduceAllSum(graph.Mul(power, identity))
}

// strongest keeps the edges that count, strongest first, and skips any that would close a cycle.
func strongest(names []string, a2 [][]float64) (*dag.Graph, error) {
	var candidates, kept []dag.Edge
	for v, row := range a2 {
		for u, square := range row {
			if square > weakestEdge*weakestEdge {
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

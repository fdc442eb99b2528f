// Package ers computes the Edge Robustness Score of Benhamza, Clausel and Tami,
// and the exact values that it estimates.
//
// P = (I − Aᵀ)⁻¹ carries noise from each variable to its effects, and its largest
// singular value λ₁ is the worst-case gain. With w and y the right and left
// singular vectors, the paper's sum over all paths through an edge is
//
//	ERS(u→v) = (P·w)[u] · A[u][v] · (Pᵀ·y)[v] = A[u][v] · ∂λ₁/∂A[u][v]
package ers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"cfrlab/internal/parallel"
	"cfrlab/lib/dag"
)

// ExactLimit is the most variables for which [Score] fills in the exact values
// by itself. Above it, ask for them with [Scores.AddExact].
const ExactLimit = 2000

// Scores ranks the interventions on a graph.
type Scores struct {
	Lambda1 float64 `json:"lambda1"`
	// Multiplicity is how often λ₁ is repeated. Scores are averaged over its singular vectors.
	Multiplicity int        `json:"multiplicity"`
	Lambda2      *float64   `json:"lambda2,omitempty"` // with the exact values
	Edges        []Edge     `json:"edges"`             // as [dag.Graph.Edges] lists them
	Variables    []Variable `json:"variables"`         // by rank
	Note         string     `json:"note,omitempty"`

	spectrum *spectrum
}

// Edge is an edge with its score.
type Edge struct {
	dag.Edge
	ERS float64 `json:"ers"`
}

// Variable is an intervention on one variable.
type Variable struct {
	Name string `json:"name"`
	// ERS sums the edges that do cuts. Higher predicts more robustness to noise.
	ERS float64 `json:"ers"`
	// Rank 1 is the most robust by ERS, and ties share a rank.
	Rank int `json:"rank"`
	*Exact

	index int
}

// Exact holds what ERS estimates to first order. For both values, lower is more robust.
type Exact struct {
	// Lambda1After is λ̂₁: λ₁ without the edges into the variable.
	Lambda1After float64 `json:"lambda1_after"`
	Lambda1Rank  int     `json:"lambda1_after_rank,omitempty"`
	// Gain also removes the variable's own noise, as a real do does.
	Gain     float64 `json:"gain"`
	GainRank int     `json:"gain_rank,omitempty"`
	// Change is ‖Pʲ − P‖₂, and Theorem1 says whether the theorem's condition λ₁ − λ₂ ≥ 2·Change holds.
	Change   float64 `json:"change"`
	Theorem1 bool    `json:"theorem1"`
}

// Score scores every edge and variable of g.
func Score(ctx context.Context, g *dag.Graph) (*Scores, error) {
	scores, err := FirstOrder(g)
	if err == nil && g.Len() <= ExactLimit {
		err = scores.AddExact(ctx)
	}
	return scores, err
}

// FirstOrder is [Score] without the exact values: the paper's Algorithm 1, in
// time linear in the edges.
func FirstOrder(g *dag.Graph) (*Scores, error) {
	s, err := newSpectrum(g)
	if err != nil {
		return nil, err
	}
	scores := &Scores{Lambda1: s.lambda1, Multiplicity: s.multiplicity, Note: g.Note, spectrum: s}
	names := g.Names()
	first := make([]int, g.Len()+1) // of each variable's edges
	for v := range names {
		first[v+1] = first[v] + len(g.Parents(v))
	}
	scores.Edges, scores.Variables = make([]Edge, first[g.Len()]), make([]Variable, g.Len())
	for v, name := range names {
		scores.Variables[v] = Variable{Name: name, index: v}
		for k, link := range g.Parents(v) {
			scores.Edges[first[v]+k].Edge = dag.Edge{From: names[link.Parent], To: name, Weight: link.Weight}
		}
	}
	s.flows(func(p *pathMatrix, _, _, pw, py []float64) {
		for node, v := range p.nodes {
			out := py[node] / float64(s.multiplicity)
			for k, link := range g.Parents(v) {
				if link.Weight != 0 {
					share := pw[s.places[link.Parent].node] * link.Weight * out
					scores.Edges[first[v]+k].ERS += share
					scores.Variables[v].ERS += share
				}
			}
		}
	})
	for i, rank := range scores.rank(func(v Variable) float64 { return -v.ERS }) {
		scores.Variables[i].Rank = rank
	}
	slices.SortStableFunc(scores.Variables, func(a, b Variable) int { return a.Rank - b.Rank })
	return scores, nil
}

// AddExact fills in λ₂ and each variable's [Exact], at the cost of two more singular values a variable.
func (s *Scores) AddExact(ctx context.Context) error {
	lambda2, err := s.spectrum.lambda2()
	if err != nil {
		return err
	}
	exact, err := parallel.Map(ctx, len(s.Variables), func(i int) (*Exact, error) {
		return s.spectrum.exact([]int{s.Variables[i].index}, lambda2)
	})
	if err != nil {
		return err
	}
	s.Lambda2 = &lambda2
	for i := range s.Variables {
		s.Variables[i].Exact = exact[i]
	}
	byLambda, byGain := s.rank(func(v Variable) float64 { return v.Lambda1After }), s.rank(func(v Variable) float64 { return v.Gain })
	for i, e := range exact {
		e.Lambda1Rank, e.GainRank = byLambda[i], byGain[i]
	}
	return nil
}

// Graph is the graph that was scored.
func (s *Scores) Graph() *dag.Graph { return s.spectrum.graph }

// Variable returns the scores of the named variable.
func (s *Scores) Variable(name string) (Variable, error) {
	index, err := s.Graph().Index(name)
	if err != nil {
		return Variable{}, err
	}
	return s.Variables[slices.IndexFunc(s.Variables, func(v Variable) bool { return v.index == index })], nil
}

// TopEdge returns the edge with the highest score, if the graph has an edge.
func (s *Scores) TopEdge() (top Edge, found bool) {
	if len(s.Edges) == 0 {
		return top, false
	}
	return slices.MaxFunc(s.Edges, func(a, b Edge) int { return cmp.Compare(a.ERS, b.ERS) }), true
}

// rank ranks the variables, lowest value first.
func (s *Scores) rank(value func(Variable) float64) []int {
	values := make([]float64, len(s.Variables))
	for i, v := range s.Variables {
		values[i] = value(v)
	}
	return Ranks(values)
}

// Ranks gives rank 1 to the lowest value. Values that differ by no more than
// rounding error share a rank, and the next rank skips them: 1, 1, 3.
func Ranks(values []float64) []int {
	order, ranks := make([]int, len(values)), make([]int, len(values))
	scale := 0.0
	for i, value := range values {
		order[i], scale = i, max(scale, math.Abs(value))
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	first := 0
	for k, i := range order {
		if values[i]-values[order[first]] > 1e-9*scale {
			first = k
		}
		ranks[i] = first + 1
	}
	return ranks
}

// Package ers computes the Edge Robustness Score (ERS) of Benhamza, Clausel and Tami. The score predicts
// which interventions on a causal graph are robust to noise. The package also computes the exact values
// that the score estimates.
//
// Let A[u][v] be the weight of the edge u → v. The path matrix P = (I − Aᵀ)⁻¹ carries noise from each
// variable to its effects. Its largest singular value λ₁ is the most that any noise is amplified.
// With w and y the right and left singular vectors of λ₁, the paper's sum over all paths through an edge is
//
//	ERS(u→v) = (P·w)[u] · A[u][v] · (Pᵀ·y)[v] = A[u][v] · ∂λ₁/∂A[u][v]
//
// An intervention cuts the edges into a variable. The sum of their scores estimates how far λ₁ then falls.
//
// Read ers.go first, for the scores, and then exact.go. spectrum.go and lanczos.go find λ₁, w and y.
package ers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"cfrlab/lib/dag"
)

// ExactLimit is the most variables for which [Score] fills in the exact values
// by itself. Above it, ask for them with [Scores.AddExact].
const ExactLimit = 2000

// Scores ranks the interventions on a graph.
type Scores struct {
	// Lambda1 is λ₁, the largest singular value of the path matrix.
	Lambda1 float64 `json:"lambda1"`
	// Multiplicity is how often λ₁ is repeated. Scores are averaged over its singular vectors.
	Multiplicity int        `json:"multiplicity"`
	Lambda2      *float64   `json:"lambda2,omitempty"` // nil until the exact values are computed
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
	// ERS is the sum of the scores of the edges into the variable. Higher predicts more robustness to noise.
	ERS float64 `json:"ers"`
	// Rank 1 is the most robust by ERS, and ties share a rank.
	Rank int `json:"rank"`
	// Exact is nil until the exact values are computed.
	*Exact

	index int // the variable's number in the graph
}

// Score scores every edge and variable of g. Up to [ExactLimit] variables, it adds the exact values.
func Score(ctx context.Context, g *dag.Graph) (*Scores, error) {
	scores, err := FirstOrder(g)
	if err != nil || g.Len() > ExactLimit {
		return scores, err
	}
	return scores, scores.AddExact(ctx)
}

// FirstOrder is [Score] without the exact values. It gives the result of the paper's Algorithm 1,
// in time linear in the edges.
func FirstOrder(g *dag.Graph) (*Scores, error) {
	spectrum, err := newSpectrum(g)
	if err != nil {
		return nil, err
	}
	s := &Scores{Lambda1: spectrum.lambda1, Multiplicity: spectrum.multiplicity, Note: g.Note, spectrum: spectrum}
	firstEdge := s.listEdgesAndVariables()
	spectrum.eachPair(func(pair singularPair) {
		for node, v := range pair.variables {
			downstream := pair.pty[node] / float64(spectrum.multiplicity)
			for k, link := range g.Parents(v) {
				if link.Weight == 0 {
					continue // the parent may be in another component
				}
				upstream := pair.pw[spectrum.locations[link.Parent].node]
				score := upstream * link.Weight * downstream
				s.Edges[firstEdge[v]+k].ERS += score
				s.Variables[v].ERS += score
			}
		}
	})
	for i, rank := range s.ranksBy(func(v Variable) float64 { return -v.ERS }) {
		s.Variables[i].Rank = rank
	}
	slices.SortStableFunc(s.Variables, func(a, b Variable) int { return a.Rank - b.Rank })
	return s, nil
}

// listEdgesAndVariables fills in Edges and Variables in the graph's order, with scores of 0.
// For each variable it returns where the edges into it start in Edges.
func (s *Scores) listEdgesAndVariables() (firstEdge []int) {
	g := s.Graph()
	names := g.Names()
	firstEdge = make([]int, g.Len()+1)
	for v := range names {
		firstEdge[v+1] = firstEdge[v] + len(g.Parents(v))
	}
	s.Edges = make([]Edge, firstEdge[g.Len()])
	s.Variables = make([]Variable, g.Len())
	for v, name := range names {
		s.Variables[v] = Variable{Name: name, index: v}
		for k, link := range g.Parents(v) {
			s.Edges[firstEdge[v]+k].Edge = dag.Edge{From: names[link.Parent], To: name, Weight: link.Weight}
		}
	}
	return firstEdge
}

// Graph is the graph that was scored.
func (s *Scores) Graph() *dag.Graph { return s.spectrum.graph }

// Variable returns the scores of the named variable.
func (s *Scores) Variable(name string) (Variable, error) {
	index, err := s.Graph().Index(name)
	if err != nil {
		return Variable{}, err
	}
	position := slices.IndexFunc(s.Variables, func(v Variable) bool { return v.index == index })
	return s.Variables[position], nil
}

// TopEdge returns the edge with the highest score, if the graph has an edge.
func (s *Scores) TopEdge() (top Edge, found bool) {
	if len(s.Edges) == 0 {
		return top, false
	}
	return slices.MaxFunc(s.Edges, func(a, b Edge) int { return cmp.Compare(a.ERS, b.ERS) }), true
}

// ranksBy returns the rank of each of Variables by some value of it. The lowest value has rank 1.
func (s *Scores) ranksBy(value func(Variable) float64) []int {
	values := make([]float64, len(s.Variables))
	for i, v := range s.Variables {
		values[i] = value(v)
	}
	return Ranks(values)
}

// tieTolerance is the relative difference that is put down to rounding, so that two values tie.
const tieTolerance = 1e-9

// Ranks gives rank 1 to the lowest value. Values that differ by no more than
// rounding error share a rank, and the next rank skips them: 1, 1, 3.
func Ranks(values []float64) []int {
	order := make([]int, len(values))
	scale := 0.0
	for i, value := range values {
		order[i] = i
		scale = max(scale, math.Abs(value))
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	ranks := make([]int, len(values))
	firstOfTie := 0
	for position, i := range order {
		if values[i]-values[order[firstOfTie]] > tieTolerance*scale {
			firstOfTie = position
		}
		ranks[i] = firstOfTie + 1
	}
	return ranks
}

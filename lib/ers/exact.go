package ers

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/parallel"
)

// Exact holds what ERS estimates to first order. For Lambda1After and Gain, lower is more robust.
type Exact struct {
	// Lambda1After is λ̂₁: λ₁ without the edges into the variable.
	Lambda1After float64 `json:"lambda1_after"`
	Lambda1Rank  int     `json:"lambda1_after_rank,omitempty"`
	// Gain is λ₁ without those edges and without the variable's own noise. A real intervention removes both.
	Gain     float64 `json:"gain"`
	GainRank int     `json:"gain_rank,omitempty"`
	// Change is ‖Pʲ − P‖₂, where Pʲ is P without the edges into the variable.
	Change float64 `json:"change"`
	// Theorem1 says whether the condition of the paper's Theorem 1 holds: λ₁ − λ₂ ≥ 2·Change.
	Theorem1 bool `json:"theorem1"`
}

// AddExact fills in λ₂ and each variable's [Exact]. It finds two more singular values for each variable.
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
	lambda1Ranks := s.ranksBy(func(v Variable) float64 { return v.Lambda1After })
	gainRanks := s.ranksBy(func(v Variable) float64 { return v.Gain })
	for i, e := range exact {
		e.Lambda1Rank = lambda1Ranks[i]
		e.GainRank = gainRanks[i]
	}
	return nil
}

// exact returns the exact values of an intervention on some variables, without their ranks.
func (s *spectrum) exact(variables []int, lambda2 float64) (*Exact, error) {
	lambda1After, err := s.lambda1After(variables, edgesOnly)
	if err != nil {
		return nil, err
	}
	gain, err := s.lambda1After(variables, edgesAndNoise)
	if err != nil {
		return nil, err
	}
	change := s.change(variables)
	return &Exact{Lambda1After: lambda1After, Gain: gain, Change: change, Theorem1: s.lambda1-lambda2 >= 2*change}, nil
}

// affectedNodes returns, by component, the nodes of the variables from which an intervention removes anything.
func (s *spectrum) affectedNodes(variables []int, removal removal) map[int][]int {
	nodes := map[int][]int{}
	for _, v := range variables {
		if removal == edgesAndNoise || len(s.graph.Parents(v)) > 0 {
			at := s.locations[v]
			nodes[at.component] = append(nodes[at.component], at.node)
		}
	}
	return nodes
}

// lambda1After returns the largest singular value after an intervention on some variables.
func (s *spectrum) lambda1After(variables []int, removal removal) (float64, error) {
	affected := s.affectedNodes(variables, removal)
	largest := 0.0
	isUnaffected := func(component int) bool { return affected[component] == nil }
	if i := slices.IndexFunc(s.byLargest, isUnaffected); i >= 0 {
		largest = s.largest[s.byLargest[i]]
	}
	for component, nodes := range affected {
		p := s.components[component]
		if !p.signed && s.largest[component] <= largest {
			continue // cutting edges of positive weight cannot raise a singular value
		}
		value, err := p.intervene(nodes, removal).largestValue(nil)
		if err != nil {
			return 0, err
		}
		largest = max(largest, value)
	}
	return largest, nil
}

// change returns ‖Pʲ − P‖₂, where Pʲ is P without the edges into some variables.
//
// The difference has low rank. With aⱼ the weights into variable j and eⱼ its unit vector,
//
//	Pʲ − P = −Σⱼ (Pʲ·eⱼ)(Pᵀ·aⱼ)ᵀ
func (s *spectrum) change(variables []int) float64 {
	largest := 0.0
	for component, nodes := range s.affectedNodes(variables, edgesOnly) {
		before := s.components[component]
		after := before.intervene(nodes, edgesOnly)
		downstream := mat.NewDense(len(nodes), before.size(), nil) // each row is a Pʲ·eⱼ
		upstream := mat.NewDense(len(nodes), before.size(), nil)   // each row is a Pᵀ·aⱼ
		for row, node := range nodes {
			downstream.Set(row, node, 1)
			after.multiply(downstream.RawRowView(row))
			parents, weights := before.edgesInto(node)
			for k, parent := range parents {
				upstream.Set(row, int(parent), weights[k])
			}
			before.multiplyTransposed(upstream.RawRowView(row))
		}
		largest = max(largest, productNorm(downstream, upstream))
	}
	return largest
}

// productNorm returns ‖aᵀ·b‖₂ for two matrices of few rows, without forming their large product.
// If a = U·Σ·Vᵀ, the norm is that of the small matrix Σ·Uᵀ·b.
func productNorm(a, b *mat.Dense) float64 {
	if rows, _ := a.Dims(); rows == 1 {
		return a.Norm(2) * b.Norm(2)
	}
	var svd mat.SVD
	var u, small mat.Dense
	svd.Factorize(a, mat.SVDThinU)
	svd.UTo(&u)
	values := svd.Values(nil)
	small.Product(mat.NewDiagDense(len(values), values), u.T(), b)
	svd.Factorize(&small, mat.SVDNone)
	return svd.Values(nil)[0]
}

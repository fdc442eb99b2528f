package ers

import (
	"cmp"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/dag"
)

// repeated is the relative gap below which two singular values count as one.
const repeated = 1e-10

// spectrum is the top of the singular value decomposition of a graph's path matrix.
type spectrum struct {
	graph  *dag.Graph
	parts  []*pathMatrix
	places []place
	tops   []float64 // the largest singular value of each part
	byTop  []int     // the parts, largest first

	lambda1      float64
	multiplicity int
	// basis holds, by part, orthonormal right singular vectors of λ₁.
	basis [][][]float64
}

func newSpectrum(g *dag.Graph) (*spectrum, error) {
	s := &spectrum{graph: g}
	s.parts, s.places = split(g)
	s.tops, s.basis = make([]float64, len(s.parts)), make([][][]float64, len(s.parts))
	for k, p := range s.parts {
		value, w, err := p.top(nil, true)
		if err != nil {
			return nil, err
		}
		s.tops[k], s.basis[k], s.byTop = value, [][]float64{w}, append(s.byTop, k)
	}
	slices.SortStableFunc(s.byTop, func(a, b int) int { return cmp.Compare(s.tops[b], s.tops[a]) })
	s.lambda1 = s.tops[s.byTop[0]]
	for k, p := range s.parts {
		if !s.isTop(s.tops[k]) {
			s.basis[k] = nil
			continue
		}
		// By Perron and Frobenius, only signed weights can repeat λ₁ within one connected part.
		for p.signed && len(s.basis[k]) < p.size() {
			value, w, err := p.top(s.basis[k], true)
			if err != nil && !errors.Is(err, errClustered) {
				return nil, err
			}
			if !s.isTop(value) {
				break
			}
			s.basis[k] = append(s.basis[k], w)
		}
		s.multiplicity += len(s.basis[k])
	}
	return s, nil
}

func (s *spectrum) isTop(value float64) bool { return value >= s.lambda1*(1-repeated) }

// flows calls visit with each singular pair of λ₁, as w and y and as their
// images P·w and Pᵀ·y, in the numbers of its part.
func (s *spectrum) flows(visit func(p *pathMatrix, w, y, pw, py []float64)) {
	for k, p := range s.parts {
		for _, w := range s.basis[k] {
			pw := slices.Clone(w)
			p.forward(pw)
			y := floats.ScaleTo(make([]float64, len(w)), 1/s.tops[k], pw)
			py := slices.Clone(y)
			p.backward(py)
			visit(p, w, y, pw, py)
		}
	}
}

// after is the largest singular value once the edges into the given variables
// are cut and, if silent, their own noise is removed too.
func (s *spectrum) after(variables []int, silent bool) (float64, error) {
	touched := map[int][]int{}
	for _, v := range variables {
		if at := s.places[v]; silent || len(s.graph.Parents(v)) > 0 {
			touched[at.part] = append(touched[at.part], at.node)
		}
	}
	largest := 0.0
	if i := slices.IndexFunc(s.byTop, func(k int) bool { return touched[k] == nil }); i >= 0 {
		largest = s.tops[s.byTop[i]]
	}
	for k, nodes := range touched {
		if !s.parts[k].signed && s.tops[k] <= largest {
			continue // cutting edges of positive weight cannot raise it
		}
		value, _, err := s.parts[k].under(nodes, silent).top(nil, false)
		if err != nil {
			return 0, err
		}
		largest = max(largest, value)
	}
	return largest, nil
}

// lambda2 is the second singular value; for a single variable, 0.
func (s *spectrum) lambda2() (float64, error) {
	if s.multiplicity > 1 {
		return s.lambda1, nil
	}
	second, k := 0.0, s.byTop[0]
	if len(s.parts) > 1 {
		second = s.tops[s.byTop[1]]
	}
	if s.parts[k].size() == 1 {
		return second, nil
	}
	value, _, err := s.parts[k].top(s.basis[k], false)
	return max(second, value), err
}

// change is ‖Pʲ − P‖₂ for variable j. The difference is −(P·eⱼ)(Pᵀ·aⱼ)ᵀ, of rank one.
func (s *spectrum) change(j int) float64 {
	at := s.places[j]
	p := s.parts[at.part]
	down, up := make([]float64, p.size()), make([]float64, p.size())
	down[at.node] = 1
	from, weight := p.edges(at.node)
	for k, u := range from {
		up[u] = weight[k]
	}
	p.forward(down)
	p.backward(up)
	return floats.Norm(down, 2) * floats.Norm(up, 2)
}

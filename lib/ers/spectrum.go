package ers

import (
	"cmp"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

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

// byPart sorts variables into their parts, in the parts' own numbers.
func (s *spectrum) byPart(variables []int, withRoots bool) map[int][]int {
	nodes := map[int][]int{}
	for _, v := range variables {
		if at := s.places[v]; withRoots || len(s.graph.Parents(v)) > 0 {
			nodes[at.part] = append(nodes[at.part], at.node)
		}
	}
	return nodes
}

// after is the largest singular value once the edges into the given variables
// are cut and, if silent, their own noise is removed too.
func (s *spectrum) after(variables []int, silent bool) (float64, error) {
	touched, largest := s.byPart(variables, silent), 0.0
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

// change is ‖Q‖₂, where Q = Pʲ − P is what cutting the edges into the variables does
// to P. It is a sum of one term a variable: Q = −Σ (Pʲ·eⱼ)(Pᵀ·aⱼ)ᵀ.
func (s *spectrum) change(variables []int) float64 {
	largest := 0.0
	for k, nodes := range s.byPart(variables, false) {
		p, cut := s.parts[k], s.parts[k].under(nodes, false)
		down, up := mat.NewDense(len(nodes), p.size(), nil), mat.NewDense(len(nodes), p.size(), nil)
		for row, node := range nodes {
			down.Set(row, node, 1)
			from, weight := p.edges(node)
			for k, u := range from {
				up.Set(row, int(u), weight[k])
			}
			cut.forward(down.RawRowView(row))
			p.backward(up.RawRowView(row))
		}
		largest = max(largest, productNorm(down, up))
	}
	return largest
}

// productNorm is ‖aᵀ·b‖₂ for matrices of few rows.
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

func (s *spectrum) exact(variables []int, lambda2 float64) (e *Exact, err error) {
	e = &Exact{Change: s.change(variables)}
	e.Theorem1 = s.lambda1-lambda2 >= 2*e.Change
	if e.Lambda1After, err = s.after(variables, false); err == nil {
		e.Gain, err = s.after(variables, true)
	}
	return e, err
}

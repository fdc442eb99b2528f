package ers

import (
	"cmp"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/dag"
)

// repeatTolerance is the relative gap below which two singular values count as the same one, repeated.
const repeatTolerance = 1e-10

// spectrum is the largest singular value of a graph's path matrix, with its singular vectors.
// It is found for each connected component alone.
type spectrum struct {
	graph      *dag.Graph
	components []*pathMatrix
	locations  []location // by variable
	largest    []float64  // by component, its largest singular value
	byLargest  []int      // the components, in falling order of that value

	lambda1      float64
	multiplicity int
	// rightVectors holds, by component, orthonormal right singular vectors of λ₁.
	// A component whose largest value is below λ₁ has none.
	rightVectors [][][]float64
}

func newSpectrum(g *dag.Graph) (*spectrum, error) {
	components, locations := splitComponents(g)
	s := &spectrum{
		graph:        g,
		components:   components,
		locations:    locations,
		largest:      make([]float64, len(components)),
		rightVectors: make([][][]float64, len(components)),
	}
	for c, p := range components {
		value, w, err := p.largestPair(nil)
		if err != nil {
			return nil, err
		}
		s.largest[c] = value
		s.rightVectors[c] = [][]float64{w}
		s.byLargest = append(s.byLargest, c)
	}
	slices.SortStableFunc(s.byLargest, func(a, b int) int { return cmp.Compare(s.largest[b], s.largest[a]) })
	s.lambda1 = s.largest[s.byLargest[0]]
	for c := range components {
		if !s.isLambda1(s.largest[c]) {
			s.rightVectors[c] = nil
			continue
		}
		if err := s.findRepeats(c); err != nil {
			return nil, err
		}
		s.multiplicity += len(s.rightVectors[c])
	}
	return s, nil
}

func (s *spectrum) isLambda1(value float64) bool { return value >= s.lambda1*(1-repeatTolerance) }

// findRepeats adds the further singular vectors of λ₁ in one component.
// By the Perron–Frobenius theorem there are none unless some weight is negative.
func (s *spectrum) findRepeats(component int) error {
	p := s.components[component]
	for p.signed && len(s.rightVectors[component]) < p.size() {
		value, w, err := p.largestPair(s.rightVectors[component])
		if err != nil && !errors.Is(err, errClustered) {
			return err
		}
		if !s.isLambda1(value) {
			break
		}
		s.rightVectors[component] = append(s.rightVectors[component], w)
	}
	return nil
}

// singularPair is a right and a left singular vector of λ₁. Each slice has an entry for each node of one component.
type singularPair struct {
	variables []int // the variable of each node
	w, y      []float64
	pw        []float64 // P·w
	pty       []float64 // Pᵀ·y
}

// eachPair calls visit with every singular pair of λ₁.
func (s *spectrum) eachPair(visit func(singularPair)) {
	for c, p := range s.components {
		for _, w := range s.rightVectors[c] {
			pw := slices.Clone(w)
			p.multiply(pw)
			y := floats.ScaleTo(make([]float64, len(w)), 1/s.largest[c], pw)
			pty := slices.Clone(y)
			p.multiplyTransposed(pty)
			visit(singularPair{variables: p.variables, w: w, y: y, pw: pw, pty: pty})
		}
	}
}

// lambda2 returns the second singular value. For a graph of one variable it is 0.
func (s *spectrum) lambda2() (float64, error) {
	if s.multiplicity > 1 {
		return s.lambda1, nil
	}
	ofOthers := 0.0
	if len(s.components) > 1 {
		ofOthers = s.largest[s.byLargest[1]]
	}
	first := s.byLargest[0]
	if s.components[first].size() == 1 {
		return ofOthers, nil
	}
	ofFirst, err := s.components[first].largestValue(s.rightVectors[first])
	return max(ofOthers, ofFirst), err
}

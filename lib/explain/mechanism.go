package explain

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// mechanism predicts a variable from its parents. It is a polynomial that is fitted to the labels, and it stands in
// for the network that training would fit to them. A root and a discrete variable have the zero mechanism.
type mechanism struct {
	terms   []term
	weights []float64
	ranges  [][2]float64 // of each variable's labels
}

// term is a product of variables, or else 1 where a category has one of its values.
type term struct {
	factors    []int
	isCategory bool // then factors holds the category alone
	value      float64
}

const (
	// The most parents that a cubic and a quadratic polynomial are fitted for.
	cubicParents, quadraticParents = 3, 8
	// ridge, for each row of labels, keeps a fit unique where terms repeat each other.
	ridge = 1e-6
)

// fitMechanisms fits one for each variable of g.
func fitMechanisms(g *dag.Graph, variables []dataset.Variable, labels [][]float64) ([]mechanism, error) {
	var ranges [][2]float64
	for k := range variables {
		column := dataset.Column(labels, k)
		ranges = append(ranges, [2]float64{slices.Min(column), slices.Max(column)})
	}
	all := make([]mechanism, len(variables))
	for k, v := range variables {
		if len(g.Parents(k)) == 0 || v.Binary || v.IsCategory() {
			continue
		}
		all[k] = mechanism{terms: termsOf(g.Parents(k), variables), ranges: ranges}
		if err := all[k].fit(labels, k); err != nil {
			return nil, fmt.Errorf("%s cannot be fitted to its causes: %w", v.Name, err)
		}
	}
	return all, nil
}

func termsOf(parents []dag.Link, variables []dataset.Variable) (terms []term) {
	var numbers []int
	for _, link := range parents {
		if !variables[link.Parent].IsCategory() {
			numbers = append(numbers, link.Parent)
			continue
		}
		for _, value := range variables[link.Parent].Values() {
			terms = append(terms, term{factors: []int{link.Parent}, isCategory: true, value: value})
		}
	}
	degree := 1
	switch {
	case len(numbers) <= cubicParents:
		degree = 3
	case len(numbers) <= quadraticParents:
		degree = 2
	}
	return append(terms, products(nil, numbers, degree)...)
}

// products lists the term of the given factors, and every term with up to degree more of the numbers.
func products(factors, numbers []int, degree int) []term {
	terms := []term{{factors: factors}}
	if degree == 0 {
		return terms
	}
	for n, number := range numbers {
		terms = append(terms, products(append(slices.Clip(factors), number), numbers[n:], degree-1)...)
	}
	return terms
}

// evaluate holds the factors of a higher term within the labels' range, so that the polynomial is straight outside it.
func (m mechanism) evaluate(t term, z []float64) float64 {
	switch {
	case t.isCategory && z[t.factors[0]] == t.value:
		return 1
	case t.isCategory:
		return 0
	case len(t.factors) == 1:
		return z[t.factors[0]]
	}
	product := 1.0
	for _, k := range t.factors {
		product *= min(max(z[k], m.ranges[k][0]), m.ranges[k][1])
	}
	return product
}

// fit finds the weights that predict column k of the labels, by least squares.
func (m *mechanism) fit(labels [][]float64, k int) error {
	design := mat.NewDense(len(labels), len(m.terms), nil)
	for i, row := range labels {
		for n, t := range m.terms {
			design.Set(i, n, m.evaluate(t, row))
		}
	}
	var gram mat.Dense
	gram.Mul(design.T(), design)
	for n := range m.terms {
		gram.Set(n, n, gram.At(n, n)+ridge*float64(len(labels)))
	}
	var moments, weights mat.VecDense
	moments.MulVec(design.T(), mat.NewVecDense(len(labels), dataset.Column(labels, k)))
	err := weights.SolveVec(&gram, &moments)
	m.weights = weights.RawVector().Data
	return err
}

func (m mechanism) isFitted() bool { return m.terms != nil }

func (m mechanism) predict(z []float64) (sum float64) {
	for n, t := range m.terms {
		sum += m.weights[n] * m.evaluate(t, z)
	}
	return sum
}

// change is how the prediction at z changes when variable k takes another value.
func (m mechanism) change(z []float64, k int, value float64) float64 {
	changed := slices.Clone(z)
	changed[k] = value
	return m.predict(changed) - m.predict(z)
}

package hypothesis_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/hypothesis"
)

// choice draws one of some values, with chances that follow their logits.
func (s source) choice(values int, logit func(value float64) float64) (chosen float64) {
	best := math.Inf(-1)
	for value := range values {
		if score := logit(float64(value)) - math.Log(s.ExpFloat64()); score > best {
			best = score
			chosen = float64(value)
		}
	}
	return chosen
}

// pushed is the change of a value's logit under a push. It raises and lowers the values by turns.
func pushed(value, push float64) float64 { return push * (2*math.Mod(value, 2) - 1) }

var withCategories = []scenario{
	{
		name: "three categories", n: 600, parents: codes(4), push: byLevel(0.6),
		words: map[string]int{"z0": 4, "x": 5, "y": 5},
		child: func(s source, z []float64, push float64) float64 {
			return s.choice(5, func(value float64) float64 { return s.effect(z[0], value) + pushed(value, push) })
		},
	}, {
		name: "categories with two numbers as parents", n: 600, parents: normals(2), push: byLevel(0.8),
		words: map[string]int{"x": 4, "y": 4},
		child: func(s source, z []float64, push float64) float64 {
			return s.choice(4, func(value float64) float64 {
				return s.effect(value, 0)*z[0] + s.effect(value, 1)*z[1] + pushed(value, push)
			})
		},
	}, {
		name: "categories with rare words", n: 1000, parents: normals(1), push: byLevel(0.8),
		words: map[string]int{"x": 12, "y": 12},
		child: func(s source, z []float64, push float64) float64 {
			return s.choice(12, func(value float64) float64 {
				return -value/2 + s.effect(value)*z[0] + pushed(value, push)
			})
		},
	}, {
		name: "numbers with three 20-word parents", n: 800, parents: codes(20, 20, 20), push: linear(0.25),
		words: map[string]int{"z0": 20, "z1": 20, "z2": 20},
		child: func(s source, z []float64, push float64) float64 {
			return s.effect(z[0], 0) + s.effect(z[1], 1) + s.effect(z[2], 2) + s.normal() + push
		},
	}, {
		name: "a category that sets the slope of a number", n: 600, push: byLevel(0.4),
		words:   map[string]int{"z0": 6, "x": 6},
		parents: func(s source) []float64 { return []float64{s.code(6), s.normal()} },
		first: func(s source, z []float64) float64 {
			return s.choice(6, func(value float64) float64 { return s.effect(z[0], value, 1) * z[1] })
		},
		child: func(s source, z []float64, push float64) float64 { return s.effect(z[0])*z[1] + s.normal() + push },
	},
}

// reordered returns the set with the words of each category in another order.
func reordered(set labelSet) labelSet {
	set.rows = slices.Clone(set.rows)
	for v, name := range set.Info().Names() {
		order := seed.Rand(1, name).Perm(set.words[name])
		for i, row := range set.rows {
			if len(order) > 0 {
				set.rows[i] = slices.Clone(row)
				set.rows[i][v] = float64(order[int(row[v])])
			}
		}
	}
	return set
}

func TestNothingDependsOnTheOrderOfWords(t *testing.T) {
	graph := named("z0 -> x -> y").Graph
	for _, c := range slices.Concat(withCategories, withSubjects) {
		if c.words == nil || c.parents == nil {
			continue
		}
		set := c.draw(0, true)
		other := reordered(set)
		if reflect.DeepEqual(set.rows, other.rows) {
			t.Fatalf("%s: the order has not changed", c.name)
		}
		if a, b := testXY(t, set), testXY(t, other); !reflect.DeepEqual(a, b) {
			t.Errorf("%s: the tests differ:\n%#v\n%#v", c.name, a, b)
		}
		a := testkit.Must(hypothesis.Fit(set, graph))
		if b := testkit.Must(hypothesis.Fit(other, graph)); !a.Equal(b) {
			t.Errorf("%s: the weights differ:\n%v\n%v", c.name, a, b)
		}
	}
}

func TestTheWeightOfACategory(t *testing.T) {
	weight := func(words map[string]int, rows ...[]float64) float64 {
		set := labelSet{words: words, rows: slices.Repeat(rows, 5)}
		return testkit.Must(hypothesis.Fit(set, named("x -> y").Graph)).Edges()[0].Weight
	}
	// The three values differ in their effect by 1, 2 and 3, and lie 2 apart.
	got := weight(map[string]int{"x": 3}, []float64{0, 1}, []float64{1, 0}, []float64{2, 3})
	testkit.Near(t, "from a category", got, math.Sqrt((1+4+9)/3.0)/2, 1e-12)
	got = weight(map[string]int{"x": 3, "y": 3}, []float64{0, 2}, []float64{1, 0}, []float64{2, 1}, []float64{2, 1})
	testkit.Near(t, "a copy of a category", got, 1, 1e-12)

	// With only two of its words in use, a category weighs what a binary variable does, less the sign.
	asBinary := [][]float64{{-1, 1}, {-1, 1}, {-1, -1}, {1, -1}, {1, -1}}
	asWords := [][]float64{{0, 2}, {0, 2}, {0, 0}, {2, 0}, {2, 0}}
	testkit.Near(t, "binary", weight(nil, asBinary...), -2.0/3, 1e-12)
	for _, words := range []map[string]int{{"x": 3}, {"y": 3}, {"x": 3, "y": 3}} {
		testkit.Near(t, "two words", weight(words, asWords...), 2.0/3, 1e-12)
	}
}

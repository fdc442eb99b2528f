package hypothesis_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
)

// trait is a normal number that is the same in all rows of a subject. x and y each have their own.
func (s source) trait(number float64) float64 { return s.effect(s.subject, number, 10+s.variable) }

func positive(x float64) float64 { return (1 + math.Copysign(1, x)) / 2 }

func each(photos int) func(source) int { return func(source) int { return photos } }

// uneven gives from 1 to 55 photographs, and most often few.
func uneven(s source) int { return int(math.Exp(4 * s.Float64())) }

// varying is a number that follows the first parent, the subject and the photograph.
func varying(s source, z []float64, push float64) float64 {
	value := s.trait(0) + s.normal() + push
	if len(z) > 0 {
		value += z[0]
	}
	return value
}

var withSubjects = []scenario{
	{
		name: "two numbers, each fixed for a person", n: 40, photos: each(30), push: linear(1),
		child: func(s source, _ []float64, push float64) float64 { return s.trait(0) + push },
	}, {
		name: "two yes-or-no labels, each fixed for a person", n: 60, photos: each(20), push: linear(2.5),
		child: func(s source, _ []float64, push float64) float64 { return positive(s.trait(0) - 0.5 + push) },
	}, {
		name: "fixed numbers with a fixed parent", n: 80, photos: each(10), push: linear(0.8),
		parents: func(s source) []float64 { return []float64{s.trait(1)} },
		child:   func(s source, z []float64, push float64) float64 { return z[0] + s.trait(0) + push },
	}, {
		name: "two numbers that vary", n: 20, photos: each(30), push: linear(0.25), child: varying,
	}, {
		name: "the same with a parent that varies", n: 20, photos: each(30), push: linear(0.3), child: varying,
		parents: normals(1),
	}, {
		name: "the same with five people", n: 5, photos: each(100), push: linear(0.25), child: varying,
		parents: normals(1),
	}, {
		name: "pairs of photographs", n: 300, photos: each(2), push: linear(0.25), child: varying,
		parents: func(s source) []float64 { return []float64{s.normal(), s.trait(1)} },
	}, {
		name: "a fixed cause of a yes-or-no label that varies", n: 40, photos: each(30), push: linear(1.2),
		first: func(s source, _ []float64) float64 { return positive(s.trait(0)) },
		child: func(s source, _ []float64, push float64) float64 { return s.yes(logistic(s.trait(0)/2 + push)) },
	}, {
		name: "a fixed cause, and a parent that varies", n: 60, photos: each(15), push: linear(2.2), child: varying,
		first:   func(s source, _ []float64) float64 { return positive(s.trait(0)) },
		parents: normals(1),
	}, {
		name: "a parent that hardly varies in a person", n: 30, photos: each(20), push: linear(0.3), child: varying,
		parents: func(s source) []float64 { return []float64{s.trait(1) + s.normal()/50} },
	}, {
		name: "1 to 55 photographs of a person", n: 60, photos: uneven, push: linear(0.25),
		child: func(s source, _ []float64, push float64) float64 { return s.trait(0)/4 + s.normal() + push },
	}, {
		name: "a fixed label of those with few photographs", n: 80, push: linear(1.6),
		photos: func(s source) int { return 20 - 19*int(positive(s.trait(0)-0.6)) },
		first:  func(s source, _ []float64) float64 { return positive(s.trait(0) - 0.6) },
		child:  func(s source, _ []float64, push float64) float64 { return s.trait(0)/4 + s.normal() + push },
	}, {
		name: "a slope for each person", n: 30, photos: each(20), parents: normals(1), push: linear(0.3),
		child: func(s source, z []float64, push float64) float64 { return s.trait(0)*z[0] + s.normal() + push },
	}, {
		name: "runs of ten like frames", n: 30, photos: each(40), push: linear(0.5),
		child: func(s source, _ []float64, push float64) float64 {
			return s.trait(math.Floor(s.photo/10)) + s.normal()/2 + push
		},
	}, {
		name: "categories that each person favours", n: 30, photos: each(30), parents: codes(3), push: byLevel(1.2),
		words: map[string]int{"z0": 3, "x": 4, "y": 4},
		child: func(s source, z []float64, push float64) float64 {
			return s.choice(4, func(value float64) float64 {
				return s.trait(value) + s.effect(z[0], value)/2 + pushed(value, push)
			})
		},
	},
}

// rejectedWithoutSubjects counts the true graphs that fail when the rows are taken to be independent.
func (c scenario) rejectedWithoutSubjects(t *testing.T, trials int) (rejected int) {
	for trial := range trials {
		set := c.draw(trial, false)
		set.subjects = nil
		if testXY(t, set).Rejected {
			rejected++
		}
	}
	return rejected
}

// The build tag training measures each rate on more sets.
func TestLevelAndPowerOnAFewSetsWithCategoriesAndSubjects(t *testing.T) {
	const sets = 3
	all := slices.Concat(withCategories, withSubjects)
	var wrong, found, wrongWithoutSubjects int
	for _, c := range all {
		rejected, _ := c.measure(t, sets, false)
		wrong += rejected
		rejected, _ = c.measure(t, sets, true)
		found += rejected
		wrongWithoutSubjects += c.rejectedWithoutSubjects(t, 1)
	}
	if wrong > mostRejections(sets*len(all)) || found < sets*len(all)*8/10 {
		t.Errorf("of %d sets, %d true graphs were rejected and %d missing edges found", sets*len(all), wrong, found)
	}
	if wrongWithoutSubjects <= mostRejections(len(all)) {
		t.Errorf("without the subjects, only %d true graphs were rejected", wrongWithoutSubjects)
	}
}

func TestFewSubjectsCannotShowWhatIsFixedForEach(t *testing.T) {
	c := withSubjects[0]
	c.n = 8
	testkit.Holds(t, testXY(t, c.draw(0, true)).Untestable, "too few subjects")
}

// oddLabels draws a small table whose columns may be constant, copies of each other, or nearly the subject itself.
func oddLabels(s source) labelSet {
	const rows = 130
	subjects := []int{1, 2, 11, 40, 125}[s.IntN(5)]
	set := labelSet{words: map[string]int{}, rows: make([][]float64, rows)}
	for _, name := range []string{"z0", "z1", "x", "y"} {
		kind := s.IntN(7)
		if kind < 4 {
			set.words[name] = 64
		}
		for i := range rows {
			subject := float64(i % subjects)
			kinds := []float64{
				0, s.code(64), float64(i % 3), math.Mod(subject, 64), s.effect(subject), s.yes(0.1), s.normal(),
			}
			set.rows[i] = append(set.rows[i], kinds[kind])
		}
	}
	for i := range rows {
		set.subjects = append(set.subjects, fmt.Sprint(i%subjects))
	}
	return set
}

func TestOddLabelsGiveAVerdict(t *testing.T) {
	for trial := range *trials {
		s := source{Rand: seed.Rand(int64(trial), "odd"), effects: map[[3]float64]float64{}}
		set := oddLabels(s)
		for _, test := range mended(t, set, named("z0, z1 -> y\nz0 -> x").Graph).Tests {
			if valid := test.P >= 0 && test.P <= 1 && test.Strength >= 0 && test.Strength < 1.001; !valid {
				t.Errorf("trial %d: %#v", trial, test)
			}
		}
	}
}

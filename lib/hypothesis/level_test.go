package hypothesis_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/dataset"
	"cfrlab/lib/hypothesis"
)

var trials = flag.Int("trials", 24, "the number of data sets that are drawn for each kind of label")

// labelSet is a data set with any labels. Its last two variables are x and y, and the rest are z0, z1 and so on.
type labelSet struct {
	toy.Set
	rows [][]float64
	// words has the number of words of each variable that is a category.
	words map[string]int
	// subjects is nil, or has the subject of each row.
	subjects []string
}

func (s labelSet) Info() dataset.Info {
	info := dataset.Info{Name: "labels"}
	for k := range len(s.rows[0]) - 2 {
		info.Variables = append(info.Variables, dataset.Variable{Name: fmt.Sprint("z", k), Scale: 1})
	}
	for _, name := range []string{"x", "y"} {
		info.Variables = append(info.Variables, dataset.Variable{Name: name, Scale: 1})
	}
	for v, variable := range info.Variables {
		for k := range s.words[variable.Name] {
			info.Variables[v].Words = append(info.Variables[v].Words, fmt.Sprint("word", k))
		}
	}
	info.Validates = true // and no row is marked, so all are for training
	return info
}

func (s labelSet) Len() int { return len(s.rows) }

func (s labelSet) Item(i int) dataset.Item {
	item := dataset.Item{Name: fmt.Sprint(i), Labels: s.rows[i]}
	if s.subjects != nil {
		item.Subject = s.subjects[i]
	}
	return item
}

// testXY tests the graph that has every edge but the one between x and y.
func testXY(t testing.TB, set labelSet) hypothesis.Independence {
	names := set.Info().Names()
	lines := []string{"x, y"}
	for k, parent := range names[:len(names)-2] {
		lines = append(lines, parent+" -> "+strings.Join(names[k+1:], ", "))
	}
	return verdict(t, set, named(strings.Join(lines, "\n")).Graph).Tests[0]
}

// source draws the labels of one data set.
type source struct {
	*rand.Rand
	effects map[[3]float64]float64
	// subject and photo number the row that is drawn, and variable is 0 for x and 1 for y.
	subject, photo, variable float64
}

func (s source) normal() float64 { return s.NormFloat64() }

func (s source) cauchy() float64 { return s.NormFloat64() / s.NormFloat64() }

func (s source) code(levels int) float64 { return float64(s.IntN(levels)) }

func (s source) count(mean float64) float64 { return distuv.Poisson{Lambda: mean, Src: s.Rand}.Rand() }

func (s source) yes(chance float64) float64 {
	if s.Float64() < chance {
		return 1
	}
	return 0
}

// effect is a random normal number that is the same whenever the one to three keys are.
func (s source) effect(keys ...float64) float64 {
	var key [3]float64
	copy(key[:], keys)
	if _, known := s.effects[key]; !known {
		s.effects[key] = s.normal()
	}
	return s.effects[key]
}

// shuffledCode cuts a number into 38 bins, and numbers them in no useful order.
func shuffledCode(value float64) float64 {
	bin := int(38 * distuv.UnitNormal.CDF(value))
	return float64(bin * 17 % 38)
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// scenario is one kind of label.
type scenario struct {
	name string
	n    int
	// parents draws the common causes. It may be nil.
	parents func(s source) []float64
	// child draws x, with a push of 0, and then y, with a push that is 0 only if there is no edge from x.
	child func(s source, z []float64, push float64) float64
	// push is the effect of x on y if there is an edge.
	push func(s source, x float64) float64

	// first draws x, if child does not.
	first func(s source, z []float64) float64
	// words has the number of words of each variable that is a category.
	words map[string]int
	// photos draws the number of rows of a subject. If it is set, n counts subjects and not rows.
	photos func(s source) int
}

func (c scenario) draw(trial int, edge bool) labelSet {
	s := source{Rand: seed.Rand(int64(trial), c.name), effects: map[[3]float64]float64{}}
	set := labelSet{words: c.words}
	for subject := range c.n {
		if c.photos == nil {
			set.rows = append(set.rows, c.row(s, edge))
			continue
		}
		s.subject = float64(subject)
		for photo := range c.photos(s) {
			s.photo = float64(photo)
			set.rows = append(set.rows, c.row(s, edge))
			set.subjects = append(set.subjects, fmt.Sprint(subject))
		}
	}
	return set
}

func (c scenario) row(s source, edge bool) []float64 {
	var z []float64
	if c.parents != nil {
		z = c.parents(s)
	}
	var x float64
	if c.first != nil {
		x = c.first(s, z)
	} else {
		x = c.child(s, z, 0)
	}
	push := 0.0
	if edge {
		push = c.push(s, x)
	}
	s.variable = 1
	return append(z, x, c.child(s, z, push))
}

// measure counts the trials that reject, and those that are untestable.
func (c scenario) measure(t *testing.T, trials int, edge bool) (rejected, untestable int) {
	for trial := range trials {
		test := testXY(t, c.draw(trial, edge))
		if test.Rejected {
			rejected++
		}
		if test.Untestable != "" {
			untestable++
		}
	}
	return rejected, untestable
}

func linear(slope float64) func(source, float64) float64 {
	return func(_ source, x float64) float64 { return slope * x }
}

func bounded(size float64) func(source, float64) float64 {
	return func(_ source, x float64) float64 { return size * math.Tanh(x) }
}

func byLevel(size float64) func(source, float64) float64 {
	return func(s source, x float64) float64 { return size * s.effect(x, -1, -1) }
}

func normals(count int) func(source) []float64 {
	return func(s source) []float64 {
		z := make([]float64, count)
		for k := range z {
			z[k] = s.normal()
		}
		return z
	}
}

func codes(levels ...int) func(source) []float64 {
	return func(s source) []float64 {
		var z []float64
		for _, count := range levels {
			z = append(z, s.code(count))
		}
		return z
	}
}

var scenarios = []scenario{
	{
		name: "two labels, each yes in 2%", n: 1500, push: linear(0.3),
		child: func(s source, _ []float64, push float64) float64 { return s.yes(0.02 + push) },
	}, {
		name: "the same with a binary parent", n: 1500, parents: codes(2), push: linear(0.3),
		child: func(s source, z []float64, push float64) float64 { return s.yes(0.005 + 0.03*z[0] + push) },
	}, {
		name: "the same with a continuous parent", n: 1500, parents: normals(1), push: linear(3.5),
		child: func(s source, z []float64, push float64) float64 { return s.yes(logistic(z[0] - 4.3 + push)) },
	}, {
		name: "a 38-level code as parent", n: 1500, parents: codes(38), push: linear(0.15),
		child: func(s source, z []float64, push float64) float64 { return 2*s.effect(z[0]) + s.normal() + push },
	}, {
		name: "38-level codes as children", n: 1500, parents: normals(1), push: byLevel(0.5),
		child: func(s source, z []float64, push float64) float64 { return shuffledCode(z[0] + 0.2*s.normal() + push) },
	}, {
		name: "a code that sets the slope of a number", n: 1500, push: linear(0.2),
		parents: func(s source) []float64 { return []float64{s.code(38), s.normal()} },
		child: func(s source, z []float64, push float64) float64 {
			return s.effect(z[0]) + s.effect(z[0], 1)*z[1] + s.normal() + push
		},
	}, {
		name: "two codes that interact", n: 1500, parents: codes(38, 38), push: linear(0.25),
		child: func(s source, z []float64, push float64) float64 { return s.effect(z...) + s.normal() + push },
	}, {
		name: "three codes", n: 1000, parents: codes(38, 38, 38), push: linear(0.25),
		child: func(s source, z []float64, push float64) float64 {
			return s.effect(z[0], 0) + s.effect(z[1], 1) + s.effect(z[2], 2) + s.normal() + push
		},
	}, {
		name: "counts", n: 600, parents: normals(1), push: bounded(0.8),
		child: func(s source, z []float64, push float64) float64 { return s.count(math.Exp(z[0] + push)) },
	}, {
		name: "Cauchy tails", n: 600, push: bounded(1.5),
		parents: func(s source) []float64 { return []float64{s.cauchy()} },
		child:   func(s source, z []float64, push float64) float64 { return z[0] + s.cauchy() + push },
	}, {
		name: "noise that grows with two parents", n: 600, parents: normals(2), push: bounded(1),
		child: func(s source, z []float64, push float64) float64 {
			return math.Sin(2*z[0]) + z[0]*z[1]*s.normal() + push
		},
	}, {
		name: "a kink", n: 600, parents: normals(1), push: linear(0.3),
		child: func(s source, z []float64, push float64) float64 { return math.Abs(z[0]) + s.normal()/3 + push },
	}, {
		name: "three nonlinear parents", n: 600, parents: normals(3), push: linear(0.3),
		child: func(s source, z []float64, push float64) float64 {
			return z[0]*z[1] + math.Tanh(2*z[2]) + s.normal() + push
		},
	}, {
		name: "a threshold on five parents", n: 1000, parents: normals(5), push: linear(1.5),
		child: func(s source, z []float64, push float64) float64 {
			return s.yes(logistic(2*(z[0]+z[1]-z[2]+z[3]+z[4]) + push))
		},
	}, {
		name: "a step and a wave in two parents", n: 2000, parents: normals(2), push: linear(0.15),
		child: func(s source, z []float64, push float64) float64 {
			return math.Copysign(1, z[0]-0.3) + math.Cos(3*z[1]) + 0.7*s.normal() + push
		},
	}, {
		name: "120 rows", n: 120, parents: normals(2), push: linear(0.7),
		child: func(s source, z []float64, push float64) float64 { return z[0] - z[1] + s.normal() + push },
	},
}

// mostRejections is the count that a test at the promised level exceeds in under 1 run of 1,000.
func mostRejections(trials int) int {
	binomial := distuv.Binomial{N: float64(trials), P: hypothesis.Level}
	most := 0
	for binomial.CDF(float64(most)) < 0.999 {
		most++
	}
	return most
}

func checkLevelAndPower(t *testing.T, scenarios []scenario) {
	total := 0
	for _, c := range scenarios {
		wrong, untestable := c.measure(t, *trials, false)
		powerTrials := *trials / 4
		found, _ := c.measure(t, powerTrials, true)
		t.Logf("%s, N = %d: of %d true graphs, %d rejected and %d untestable; %d of %d missing edges found",
			c.name, c.n, *trials, wrong, untestable, found, powerTrials)
		if wrong > mostRejections(*trials) || untestable > *trials/10 {
			t.Errorf("%s: true graphs fail or go untested too often", c.name)
		}
		if found < powerTrials*7/10 {
			t.Errorf("%s: the missing edge is found too seldom", c.name)
		}
		total += wrong
	}
	if total > mostRejections(*trials*len(scenarios)) {
		t.Errorf("%d true graphs were rejected in all", total)
	}
}

func TestLevelAndPowerOnEveryKindOfLabel(t *testing.T) { checkLevelAndPower(t, scenarios) }

// The regression cannot fit these mechanisms well, and x and y share them. No test can hold its level on every
// such mechanism, but most of these true graphs must be called untestable, and not rejected.
func TestAPoorFitSeldomRejectsATrueGraph(t *testing.T) {
	for name, mechanism := range map[string]func(a, b float64) float64{
		"quadrants": func(a, b float64) float64 { return math.Copysign(1, a*b) },
		"a disc":    func(a, b float64) float64 { return math.Copysign(1, math.Hypot(a, b)-1) },
		"ripples":   func(a, b float64) float64 { return math.Sin(3 * a * b) },
	} {
		for _, noise := range []float64{0.7, 1.5} {
			c := scenario{name: name, n: 800, parents: normals(2)}
			c.child = func(s source, z []float64, _ float64) float64 { return mechanism(z[0], z[1]) + noise*s.normal() }
			rejected, untestable := c.measure(t, *trials, false)
			t.Logf("%s, noise %v: of %d, %d rejected and %d untestable", name, noise, *trials, rejected, untestable)
			if rejected > *trials/8 {
				t.Errorf("%s, noise %v: true graphs fail too often", name, noise)
			}
		}
	}
}

func TestWhatTheLabelsCannotShowIsUntestable(t *testing.T) {
	for reason, c := range map[string]scenario{
		"hardly ever varies": {
			n:     300,
			child: func(s source, _ []float64, _ float64) float64 { return s.yes(0.002) },
		},
		"no noise is left": {
			n: 300, parents: codes(38),
			child: func(s source, z []float64, _ float64) float64 { return s.effect(z[0]) },
		},
		"could not be fitted": {
			n: 1500, parents: normals(2),
			child: func(s source, z []float64, _ float64) float64 { return math.Sin(4*z[0]*z[1]) + s.normal()/5 },
		},
	} {
		for trial := range 5 {
			test := testXY(t, c.draw(trial, false))
			testkit.Holds(t, test.Untestable, reason)
			if test.Rejected {
				t.Errorf("%s: a true graph was rejected", reason)
			}
		}
	}
}

package hypothesis_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"cfrlab/datasets/flow"
	"cfrlab/datasets/pendulum"
	"cfrlab/datasets/scene"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/hypothesis"
)

func named(text string) hypothesis.Hypothesis { return testkit.Must(hypothesis.Parse(text, text)) }

func verdict(t testing.TB, set dataset.Set, g *dag.Graph) hypothesis.Verdict {
	return testkit.Must(hypothesis.WithoutSuggestions(t.Context(), set, hypothesis.Hypothesis{Graph: g})).Verdicts[0]
}

func TestPendulum(t *testing.T) {
	for _, noise := range []float64{0, 0.1, 0.3, 1, 3} {
		set := testkit.Must(pendulum.New(noise))
		g := set.Info().Graph
		if v := verdict(t, set, g); !v.Passed || len(v.Tests) != 2 {
			t.Errorf("noise %v: the true graph: %+v", noise, v)
		}
		if noise == 0 {
			testkit.Holds(t, fmt.Sprintf("%#v", verdict(t, set, g)), "no noise is left")
		}
		// The length's two edges have almost no linear trace.
		for k, e := range g.Edges() {
			without := testkit.Must(dag.New(nil, slices.Delete(g.Edges(), k, k+1)))
			if verdict(t, set, without).Passed {
				t.Errorf("noise %v: it passes without %v", noise, e)
			}
		}
	}
}

func TestFlowAndTheScene(t *testing.T) {
	for _, set := range []dataset.Set{
		testkit.Must(flow.New(0)), testkit.Must(flow.New(1)), testkit.Must(scene.New(nil, 1)),
	} {
		g := set.Info().Graph
		if v := verdict(t, set, g); !v.Passed {
			t.Errorf("%s: the true graph: %+v", set.Info().Key, v)
		}
		for k, e := range g.Edges() {
			without := testkit.Must(dag.New(g.Names(), slices.Delete(g.Edges(), k, k+1)))
			if verdict(t, set, without).Passed {
				t.Errorf("%s: it passes without %v", set.Info().Key, e)
			}
		}
	}
}

func TestAnEquivalentGraphPasses(t *testing.T) {
	chain := testkit.Must(scene.New(named("a -> b -> c : 0.8").Graph, 1))
	for text, set := range map[string]dataset.Set{
		"c -> b -> a":            chain,
		"b -> a -> c\nb, c -> d": testkit.Must(scene.New(nil, 1)),
	} {
		if v := verdict(t, set, named(text).Graph); !v.Passed {
			t.Errorf("%s: %+v", text, v)
		}
	}
}

func randomGraph(rng *rand.Rand, prefix string, n int) *dag.Graph {
	var names []string
	var edges []dag.Edge
	order := rng.Perm(n)
	for v := range n {
		names = append(names, fmt.Sprint(prefix, v))
		for u := range v {
			if rng.IntN(5) < 2 {
				weight := (0.4 + rng.Float64()) * float64(1-2*rng.IntN(2))
				from, to := fmt.Sprint(prefix, order[u]), fmt.Sprint(prefix, order[v])
				edges = append(edges, dag.Edge{From: from, To: to, Weight: weight})
			}
		}
	}
	return testkit.Must(dag.New(names, edges))
}

func TestRandomScenes(t *testing.T) {
	const graphs = 30
	rng := rand.New(rand.NewPCG(1, 2))
	var rejected, missed int
	for trial := range graphs {
		g := randomGraph(rng, fmt.Sprint(trial, "v"), 3+trial%6) // new names draw new noise
		set := testkit.Must(scene.New(g, 1))
		if !verdict(t, set, g).Passed {
			rejected++
		}
		if edges := g.Edges(); len(edges) > 0 {
			k := rng.IntN(len(edges))
			if verdict(t, set, testkit.Must(dag.New(g.Names(), slices.Delete(edges, k, k+1)))).Passed {
				missed++
			}
		}
	}
	t.Logf("of %d graphs, %d true ones failed, and %d passed with an edge missing", graphs, rejected, missed)
	if rejected > mostRejections(graphs) || missed > 0 {
		t.Fail()
	}
}

// table is a set with any labels.
type table struct {
	toy.Set
	rows [][]float64
}

func (s table) Len() int { return len(s.rows) }

func (s table) Item(i int) dataset.Item { return dataset.Item{Name: fmt.Sprint(i), Labels: s.rows[i]} }

func sample(rng *rand.Rand, n int, row func(x, y, z float64) []float64) (s table) {
	for range n {
		s.rows = append(s.rows, row(rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()))
	}
	return s
}

func TestTheLevelHoldsOnNonlinearAndBinaryLabels(t *testing.T) {
	step := func(x float64) float64 { return math.Copysign(1, x) }
	fork := named("a -> b, c").Graph
	rng := rand.New(rand.NewPCG(3, 4))
	for name, row := range map[string]func(x, y, z float64) []float64{
		"kinked": func(x, y, z float64) []float64 {
			return []float64{x, math.Abs(x) + y/3, max(x*x, 1) + z/3}
		},
		"heteroscedastic": func(x, y, z float64) []float64 { return []float64{x, math.Sin(2*x) + x*y, x * z} },
		"binary": func(x, y, z float64) []float64 {
			return []float64{step(x), step(step(x) + y), step(step(x) - z)}
		},
	} {
		below := map[float64]int{0.01: 0, 0.2: 0}
		for trial := range 300 {
			p := verdict(t, sample(rng, 200+3*trial, row), fork).Tests[0].P
			for level := range below {
				if p < level {
					below[level]++
				}
			}
		}
		t.Logf("%s: p-values below a level, of 300: %v", name, below)
		if below[0.01] > 9 || below[0.2] > 85 || below[0.2] < 15 {
			t.Errorf("%s: the p-values are too small or too large", name)
		}
	}
	// Here b acts on c with the sign of a, so that no correlation shows it.
	interacting := sample(rng, 1000, func(x, y, z float64) []float64 { return []float64{x, y, x*y + z} })
	if verdict(t, interacting, fork).Passed {
		t.Error("an interaction was missed")
	}
}

// independences lists all that holds in a linear SCM on g, from its partial correlations.
func independences(g *dag.Graph, rng *rand.Rand) (found []bool) {
	n := g.Len()
	root := mat.NewDense(n, n, nil) // I − Aᵀ
	for v := range n {
		root.Set(v, v, 1)
		for _, link := range g.Parents(v) {
			root.Set(v, link.Parent, -0.5-rng.Float64())
		}
	}
	var covariance mat.Dense
	covariance.Mul(root.T(), root)
	testkit.Must(0, covariance.Inverse(&covariance))
	for subset := range 1 << n {
		var precision mat.Dense
		precision.Apply(func(i, j int, v float64) float64 {
			if i != j && subset>>i&(subset>>j)&1 == 0 {
				return 0
			}
			return v
		}, &covariance)
		testkit.Must(0, precision.Inverse(&precision))
		for _, entry := range precision.RawMatrix().Data {
			found = append(found, math.Abs(entry) < 1e-9)
		}
	}
	return found
}

func TestEquivalenceAgainstPartialCorrelations(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	alike := 0
	for range 400 {
		a := randomGraph(rng, "v", 5)
		edges := a.Edges()
		for k, e := range edges {
			if rng.IntN(3) == 0 {
				edges[k].From, edges[k].To = e.To, e.From
			}
		}
		b, err := dag.New(a.Names(), edges[min(len(edges), rng.IntN(10)/9):])
		if err != nil {
			continue
		}
		want := slices.Equal(independences(a, rng), independences(b, rng))
		pairs := hypothesis.Equivalences([]hypothesis.Hypothesis{{Graph: a}, {Graph: b}})
		if got := len(pairs) == 1; got != want {
			t.Fatalf("equivalent should be %v:\n%v\n%v", want, a, b)
		}
		if want && !a.Equal(b) {
			alike++
		}
	}
	if alike < 20 {
		t.Errorf("only %d pairs were equivalent", alike)
	}
}

func TestFitFindsTheTrueWeights(t *testing.T) {
	set := testkit.Must(scene.New(nil, 1))
	want := testkit.Must(dag.Parse(scene.DefaultGraph)).Edges()
	for k, e := range testkit.Must(hypothesis.Fit(set, named("A -> b, c\nb, c -> d").Graph)).Edges() {
		testkit.Near(t, e.From+" → "+e.To, e.Weight, want[k].Weight, 0.05)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	collinear := sample(rng, 50, func(x, y, _ float64) []float64 { return []float64{x, 2 * x, y} })
	_, err := hypothesis.Fit(collinear, named("a, b -> c").Graph)
	testkit.Fails(t, err, "cannot be told apart")
	_, err = hypothesis.Test(t.Context(), collinear, named("a -> b"))
	testkit.Fails(t, err, "at least 112")
}

func TestCompare(t *testing.T) {
	chain := named("a -> b -> c\nd -> c")
	fork := named("B -> a\nB -> c\nd -> c : 0.1")
	c := testkit.Must(hypothesis.Compare(t.Context(), chain, fork))
	want := [][]string{{"a → b", "1", "absent"}, {"d → c", "1", "0.1"}, {"b → a", "absent", "1"}}
	if got := c.EdgeTable().Rows; !slices.EqualFunc(got, want, slices.Equal) || len(c.Equivalent) != 1 {
		t.Errorf("%v", c.EdgeTable())
	}
	testkit.Holds(t, c.RankTable().String(), "down 1", "up 1")
	_, err := hypothesis.Compare(t.Context(), named("a -> b"), named("a -> b"))
	testkit.Fails(t, err, "a name of its own")
	testkit.Holds(t, testkit.Must(hypothesis.Compare(t.Context(), chain)).EdgeTable().String(), "only one hypothesis")
}

func BenchmarkTest(b *testing.B) {
	large := randomGraph(rand.New(rand.NewPCG(1, 1)), "v", 8)
	for name, set := range map[string]dataset.Set{
		"pendulum":      testkit.Must(pendulum.New(pendulum.DefaultNoise)),
		"default scene": testkit.Must(scene.New(nil, 1)),
		"8 variables":   testkit.Must(scene.New(large, 1)),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				verdict(b, set, set.Info().Graph)
			}
		})
	}
}

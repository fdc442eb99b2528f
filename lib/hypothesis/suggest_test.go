package hypothesis_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/hypothesis"
)

// simulated is a table of labels that were drawn from a graph.
type simulated struct {
	table
	info dataset.Info
}

func (s simulated) Info() dataset.Info { return s.info }

// simulate draws n rows. Each variable is a number unless mixed is set: then a third are binary and a third categories.
func simulate(rng *rand.Rand, g *dag.Graph, n int, mixed bool) simulated {
	set := simulated{info: dataset.Info{Name: "simulated", Validates: true}}
	for v, name := range g.Names() {
		variable := dataset.Variable{Name: name, Scale: 1, Binary: mixed && v%3 == 1}
		if mixed && v%3 == 2 {
			variable = dataset.Category(name, "middle", "high", "low")
		}
		set.info.Variables = append(set.info.Variables, variable)
	}
	for range n {
		values := make([]float64, g.Len())
		labels := make([]float64, g.Len())
		for _, v := range g.Order() {
			value := rng.NormFloat64()
			for _, link := range g.Parents(v) {
				value += link.Weight * math.Tanh(values[link.Parent])
			}
			labels[v] = value
			if set.info.Variables[v].Binary {
				value = math.Copysign(1, value)
				labels[v] = value
			} else if set.info.Variables[v].IsCategory() {
				value = min(1, max(-1, math.Round(value)))
				labels[v] = math.Mod(value+3, 3)
			}
			values[v] = value
		}
		set.rows = append(set.rows, labels)
	}
	return set
}

func mended(t testing.TB, set dataset.Set, g *dag.Graph) hypothesis.Verdict {
	return testkit.Must(hypothesis.Test(t.Context(), set, hypothesis.Hypothesis{Graph: g})).Verdicts[0]
}

func TestTheBestSuggestionsForKnownMistakes(t *testing.T) {
	for _, c := range []struct {
		truth, typed string
		best         []string
	}{
		{truth: "a -> b -> c", typed: "a -> b -> c"},
		{truth: "a -> b\nc", typed: "a, b, c", best: []string{"add a → b", "add b → a"}},
		{truth: "a, b -> c", typed: "a -> c\nb", best: []string{"add b → c"}},
		{truth: "a, b -> c", typed: "a -> c -> b", best: []string{"reverse c → b"}},
		{truth: "a -> b -> c", typed: "a, c -> b", best: []string{"reverse a → b", "reverse c → b"}},
		{truth: "a -> b -> c", typed: "a -> b, c", best: []string{"add b → c and remove a → c"}},
		{truth: "a, b, c -> d", typed: "a -> d\nb, c", best: []string{"add b → d and add c → d"}},
	} {
		set := simulate(seed.Rand(1, c.truth), named(c.truth).Graph, 800, false)
		var best []string
		for _, s := range mended(t, set, named(c.typed).Graph).Suggestions {
			if s.Rank == 1 {
				best = append(best, s.String())
			}
			if again := verdict(t, set, named(s.Graph).Graph); !again.Passed || again.Outcome() != s.Outcome {
				t.Errorf("after %v, %q %s, but the suggestion says that it %s", s, c.typed, again.Outcome(), s.Outcome)
			}
		}
		slices.Sort(best)
		if !slices.Equal(best, c.best) {
			t.Errorf("for %q when %q is true, the best suggestions are %q", c.typed, c.truth, best)
		}
	}
}

func TestSuggestionsAreShown(t *testing.T) {
	set := simulate(seed.Rand(1, "shown"), named("a -> b").Graph, 300, false)
	tests := testkit.Must(hypothesis.Test(t.Context(), set, named("a, b")))
	testkit.Holds(t, tests.Table().String(),
		`To mend "a, b": add a → b.`, "Equally good, and Markov equivalent: add b → a.")
	testkit.Holds(t, string(testkit.Must(json.Marshal(tests))),
		`"suggestions":[{"rank":1,"edits":[{"action":"add","from":"a","to":"b"}]`)
}

func BenchmarkSuggest(b *testing.B) {
	for _, c := range []struct{ variables, missing int }{
		{variables: 4, missing: 1}, {variables: 8, missing: 2},
		{variables: 64, missing: 2}, {variables: 64, missing: 60},
	} {
		rng := seed.Rand(1, "benchmark")
		var edges []dag.Edge
		for v := 1; v < c.variables; v++ {
			for _, parent := range rng.Perm(v)[:min(v, 2)] {
				edges = append(edges, dag.Edge{From: fmt.Sprint("v", parent), To: fmt.Sprint("v", v), Weight: 1})
			}
		}
		truth := testkit.Must(dag.New(nil, edges))
		set := simulate(rng, truth, 5000, false)
		rng.Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
		typed := testkit.Must(dag.New(truth.Names(), edges[c.missing:]))
		b.Run(fmt.Sprintf("%d variables, %d missing", c.variables, c.missing), func(b *testing.B) {
			for b.Loop() {
				mended(b, set, typed)
			}
		})
	}
}

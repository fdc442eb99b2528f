//go:build training

package hypothesis_test

import (
	"fmt"
	"slices"
	"testing"

	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/hypothesis"
)

func TestLevelAndPowerOnTrainingLabelsWithCategories(t *testing.T) {
	checkLevelAndPower(t, withCategories)
}

func TestLevelAndPowerOnTrainingLabelsWithSubjects(t *testing.T) { checkLevelAndPower(t, withSubjects) }

// Without their subjects the same rows must fail far too often, or the scenarios would test nothing.
func TestTrainingLabelsFailWithoutTheirSubjects(t *testing.T) {
	sets := *trials / 4
	total := 0
	for _, c := range withSubjects {
		wrong := c.rejectedWithoutSubjects(t, sets)
		t.Logf("%s: %d of %d true graphs rejected", c.name, wrong, sets)
		total += wrong
	}
	if total <= mostRejections(sets*len(withSubjects)) {
		t.Errorf("only %d true graphs were rejected", total)
	}
}

// recovery counts how the suggestions fare on graphs that lack some of their edges.
type recovery struct {
	failed int
	// pairsFirst counts first suggestions that add an edge for each missing pair and no other, in either direction.
	pairsFirst int
	// trueBest and trueListed count the true graph among the suggestions of rank 1, and among all.
	trueBest, trueListed int
}

func measureRecovery(t *testing.T, graphs, missing int, mixed bool) (r recovery) {
	rng := seed.Rand(int64(missing), "recovery", fmt.Sprint(mixed))
	for trial := range graphs {
		truth := randomGraph(rng, "v", 4+trial%5)
		for len(truth.Edges()) < missing {
			truth = randomGraph(rng, "v", truth.Len())
		}
		edges := truth.Edges()
		rng.Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
		v := mended(t, simulate(rng, truth, 1000, mixed), testkit.Must(dag.New(truth.Names(), edges[missing:])))
		if v.Passed {
			continue
		}
		r.failed++
		for k, s := range v.Suggestions {
			if k == 0 && joinsOnly(s, edges[:missing]) {
				r.pairsFirst++
			}
			if named(s.Graph).Graph.SameStructure(truth) {
				r.trueListed++
				if s.Rank == 1 {
					r.trueBest++
				}
			}
		}
	}
	return r
}

// joinsOnly reports whether the edges that a suggestion adds are the given ones, in either direction.
func joinsOnly(s hypothesis.Suggestion, edges []dag.Edge) bool {
	addsNothing := func(e hypothesis.Edit) bool { return e.Action != hypothesis.Add }
	added := slices.DeleteFunc(slices.Clone(s.Edits), addsNothing)
	for _, edge := range edges {
		joins := func(e hypothesis.Edit) bool {
			return e.From == edge.From && e.To == edge.To || e.From == edge.To && e.To == edge.From
		}
		if !slices.ContainsFunc(added, joins) {
			return false
		}
	}
	return len(added) == len(edges)
}

func TestTrainingLabelsLeadToTheMissingEdges(t *testing.T) {
	for _, mixed := range []bool{false, true} {
		for _, missing := range []int{1, 2} {
			r := measureRecovery(t, *trials, missing, mixed)
			t.Logf("mixed kinds %v, %d missing, of %d graphs: %+v", mixed, missing, *trials, r)
			if r.trueListed < r.failed*2/3 || r.failed < *trials*2/3 {
				t.Errorf("mixed kinds %v, %d missing: the true edges are suggested too seldom", mixed, missing)
			}
		}
	}
}

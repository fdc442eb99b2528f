package hypothesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"cfrlab/lib/dag"
)

// This file searches for the edits that make a failed graph pass. It is a beam search: each round makes one more
// edit near the strongest dependences that are left, and keeps the graphs that leave the least.

const (
	// searchBudget bounds the work for one hypothesis, counted in tests. A count gives the same result on any machine.
	searchBudget = 3000
	// maxRounds is the most edges that are added or reversed.
	maxRounds = 12
	// The first round keeps beamWidth graphs, and each later round keeps one fewer, down to one.
	beamWidth = 3
	// An edge is tried for each of the strongest addedPairs rejections, in both directions.
	addedPairs = 4
	// maxReversals is the number of edges that are tried in reverse, of those that touch these rejections.
	maxReversals = 8
	// needlessP is the p-value above which the labels show no need for an edge.
	needlessP = 0.05
	// maxSuggestions is the most that are reported.
	maxSuggestions = 8
)

var errBudgetSpent = errors.New("the search has done all the work that it may")

// trial is an edited graph with its verdict.
type trial struct {
	graph   *dag.Graph
	edits   []Edit
	verdict Verdict
}

// rejections lists the rejected tests, the strongest dependence first.
func (t trial) rejections() []Independence {
	rejected := slices.DeleteFunc(slices.Clone(t.verdict.Tests), func(i Independence) bool { return !i.Rejected })
	slices.SortStableFunc(rejected, func(a, b Independence) int { return cmp.Compare(b.Strength, a.Strength) })
	return rejected
}

// misfit is how much dependence the graph leaves unexplained. It is 0 for one that passes.
func (t trial) misfit() (sum float64) {
	for _, test := range t.verdict.Tests {
		if test.Rejected {
			sum += test.Strength * test.Strength
		}
	}
	return sum
}

func byMisfit(a, b trial) int { return cmp.Compare(a.misfit(), b.misfit()) }

// bySimplicity prefers the graph with more independences that the labels bear out, and then the one with fewer edits.
func bySimplicity(a, b trial) int {
	return cmp.Or(b.verdict.tested()-a.verdict.tested(), len(a.edits)-len(b.edits))
}

// search is the state of the search for one hypothesis.
type search struct {
	checker  *checker
	original *dag.Graph
	budget   int
	// tried has the edits of each graph that a round has made.
	tried map[string]bool
	// passing has the graphs that pass. Until there is one, closest is the graph with the least misfit.
	passing []trial
	closest trial
}

// suggest returns ways to mend a graph that has been tested and has failed.
func suggest(ctx context.Context, c *checker, g *dag.Graph) ([]Suggestion, error) {
	s := &search{checker: c, original: g, budget: searchBudget, tried: map[string]bool{}}
	s.closest = s.judge(g)
	s.isNew(s.closest)
	if err := s.run(ctx); err != nil && !errors.Is(err, errBudgetSpent) {
		return nil, err
	}
	if len(s.passing) == 0 && len(s.closest.edits) > 0 {
		return ranked([]trial{s.closest}), nil
	}
	return ranked(s.passing), nil
}

func (s *search) run(ctx context.Context) error {
	beam := []trial{s.closest}
	for round := 0; round < maxRounds && len(beam) > 0 && len(s.passing) == 0; round++ {
		candidates, err := s.screen(ctx, beam)
		if err != nil {
			return err
		}
		beam, err = s.best(ctx, candidates, max(1, beamWidth-round))
		if err != nil {
			return err
		}
	}
	for k := range len(s.passing) {
		if err := s.prune(ctx, k); err != nil {
			return err
		}
	}
	return s.addOtherDirections(ctx)
}

// test finds the outcomes of claims, if the budget allows.
func (s *search) test(ctx context.Context, claims []claim) error {
	s.budget -= s.checker.cost(claims)
	if s.budget < 0 {
		return errBudgetSpent
	}
	return s.checker.test(ctx, claims)
}

// judge gives a graph the verdict of the outcomes that are known so far.
func (s *search) judge(g *dag.Graph) trial {
	return trial{graph: g, edits: editsBetween(s.original, g), verdict: s.checker.verdict(g)}
}

// testFully gives a graph the verdict of all its tests.
func (s *search) testFully(ctx context.Context, g *dag.Graph) (trial, error) {
	if err := s.test(ctx, claimsOf(g)); err != nil {
		return trial{}, err
	}
	return s.judge(g), nil
}

// isNew reports whether this is the first call for a graph.
func (s *search) isNew(t trial) bool {
	key := fmt.Sprintf("%q", t.edits)
	seen := s.tried[key]
	s.tried[key] = true
	return !seen
}

// screen returns the graphs that are one edit from the beam, with the least misfit first. It tests only the pairs
// that were rejected before the edit, so a full test can only raise a misfit.
func (s *search) screen(ctx context.Context, beam []trial) ([]trial, error) {
	var candidates []trial
	var claims []claim
	for _, from := range beam {
		for _, edit := range from.promisingEdits() {
			g, err := edit.apply(from.graph)
			if err != nil {
				continue // it would make a cycle
			}
			if candidate := (trial{graph: g, edits: editsBetween(s.original, g)}); s.isNew(candidate) {
				candidates = append(candidates, candidate)
				claims = append(claims, claimsAbout(g, from.rejections())...)
			}
		}
	}
	if err := s.test(ctx, claims); err != nil {
		return nil, err
	}
	for k, candidate := range candidates {
		candidates[k] = s.judge(candidate.graph)
	}
	slices.SortStableFunc(candidates, byMisfit)
	return candidates, nil
}

// promisingEdits lists the edits near the strongest rejections. It has no removals: a graph with an edge less
// implies all that it did before, so a removal alone mends nothing.
func (t trial) promisingEdits() []Edit {
	var additions, reversals []Edit
	rejections := t.rejections()
	for _, test := range rejections[:min(len(rejections), addedPairs)] {
		additions = append(additions, Edit{Action: Add, From: test.A, To: test.B})
		additions = append(additions, Edit{Action: Add, From: test.B, To: test.A})
		for _, end := range []string{test.B, test.A} {
			for _, edge := range t.graph.Edges() {
				reversal := Edit{Action: Reverse, From: edge.From, To: edge.To}
				if (edge.From == end || edge.To == end) && !slices.Contains(reversals, reversal) {
					reversals = append(reversals, reversal)
				}
			}
		}
	}
	return append(additions, reversals[:min(len(reversals), maxReversals)]...)
}

// claimsAbout returns what a graph claims of the pairs of variables in some tests.
func claimsAbout(g *dag.Graph, tests []Independence) []claim {
	pairs := map[edgeEnds]bool{}
	for _, test := range tests {
		pairs[edgeEnds{from: test.A, to: test.B}] = true
		pairs[edgeEnds{from: test.B, to: test.A}] = true
	}
	names := g.Names()
	return slices.DeleteFunc(claimsOf(g), func(c claim) bool {
		return !pairs[edgeEnds{from: names[c.other], to: names[c.child]}]
	})
}

// best tests screened candidates in full, until it has all that pass or else the width best.
func (s *search) best(ctx context.Context, candidates []trial, width int) ([]trial, error) {
	var beam []trial
	for _, candidate := range candidates {
		cannotEnter := len(beam) == width && candidate.misfit() >= beam[width-1].misfit()
		if !candidate.verdict.Passed && (cannotEnter || len(s.passing) > 0) {
			break
		}
		tested, err := s.testFully(ctx, candidate.graph)
		if err != nil {
			return nil, err
		}
		if tested.verdict.Passed {
			s.passing = append(s.passing, tested)
			continue
		}
		beam = append(beam, tested)
		slices.SortStableFunc(beam, byMisfit)
		beam = beam[:min(len(beam), width)]
		if tested.misfit() < s.closest.misfit() {
			s.closest = tested
		}
	}
	return beam, nil
}

// prune removes from the k-th passing graph the edges that its edits have made needless.
// If the user's own edges go, the graph that keeps them stays as a suggestion too.
func (s *search) prune(ctx context.Context, k int) error {
	pruned := s.passing[k]
	names := s.original.Names()
	for child := range names {
		parents := parentsOf(pruned.graph, child)
		if slices.Equal(parents, parentsOf(s.original, child)) {
			continue
		}
		for _, parent := range parents {
			needless, err := s.madeNeedless(ctx, pruned.graph, parent, child)
			if err != nil {
				return err
			}
			if !needless {
				continue
			}
			smaller, err := Edit{Action: Remove, From: names[parent], To: names[child]}.apply(pruned.graph)
			if err != nil {
				return err
			}
			tested, err := s.testFully(ctx, smaller)
			if err != nil {
				return err
			}
			if tested.verdict.Passed {
				pruned = tested
			}
		}
	}
	if len(pruned.edits) < len(s.passing[k].edits) {
		s.passing[k] = pruned
	} else {
		s.passing = append(s.passing, pruned)
	}
	return nil
}

// madeNeedless reports whether the labels show no need for an edge of g. An edge that the original graph has
// must also have been needed there: one that is merely weak is the user's to keep.
func (s *search) madeNeedless(ctx context.Context, g *dag.Graph, parent, child int) (bool, error) {
	withoutEdge := func(g *dag.Graph) (outcome, error) {
		others := slices.DeleteFunc(parentsOf(g, child), func(v int) bool { return v == parent })
		independent := claim{other: parent, child: child, parents: others}
		err := s.test(ctx, []claim{independent})
		return s.checker.outcomes[independent.key()], err
	}
	now, err := withoutEdge(g)
	if err != nil || now.untestable != "" || now.p <= needlessP {
		return false, err
	}
	if !hasEdge(s.original, parent, child) {
		return true, nil
	}
	before, err := withoutEdge(s.original)
	return before.p < Level, err
}

// addOtherDirections tries each added edge the other way round, where that implies the same independences.
func (s *search) addOtherDirections(ctx context.Context) error {
	slices.SortStableFunc(s.passing, bySimplicity)
	for k := 0; k < min(len(s.passing), maxSuggestions); k++ {
		found := s.passing[k]
		for _, edit := range found.edits {
			if edit.Action != Add {
				continue
			}
			turned, err := Edit{Action: Reverse, From: edit.From, To: edit.To}.apply(found.graph)
			if err != nil || !equivalent(found.graph, turned) || hasGraph(s.passing, turned) {
				continue
			}
			tested, err := s.testFully(ctx, turned)
			if err != nil {
				return err
			}
			if tested.verdict.Passed {
				s.passing = append(s.passing, tested)
			}
		}
	}
	return nil
}

func hasGraph(trials []trial, g *dag.Graph) bool {
	return slices.ContainsFunc(trials, func(t trial) bool { return t.graph.SameStructure(g) })
}

// ranked turns trials into suggestions, the simplest first and each only once.
func ranked(trials []trial) (suggestions []Suggestion) {
	slices.SortStableFunc(trials, bySimplicity)
	var listed []trial
	for _, t := range trials {
		if hasGraph(listed, t.graph) || len(listed) == maxSuggestions {
			continue
		}
		listed = append(listed, t)
		firstAsGood := slices.IndexFunc(listed, func(other trial) bool { return bySimplicity(other, t) == 0 })
		firstEquivalent := slices.IndexFunc(listed, func(other trial) bool { return equivalent(other.graph, t.graph) })
		suggestions = append(suggestions, Suggestion{
			Rank: firstAsGood + 1, Class: firstEquivalent + 1, Edits: t.edits, Graph: t.graph.String(),
			Passed: t.verdict.Passed, Outcome: t.verdict.Outcome(),
		})
	}
	return suggestions
}

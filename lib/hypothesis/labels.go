package hypothesis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cfrlab/internal/parallel"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/table"
)

// Level bounds the chance that a true graph fails, over all of its tests together.
const Level = 0.01

// Independence is a claim of a graph: A is independent of B, given the parents of B.
type Independence struct {
	A     string   `json:"a"`
	B     string   `json:"b"`
	Given []string `json:"given"`

	// Determined says that the given variables leave nothing of A or B to test.
	Determined bool `json:"determined"`
	// Strength is the largest correlation that was found between them, from 0 to 1.
	Strength float64 `json:"strength"`
	// P is adjusted by Holm's method for the graph's other tests.
	P        float64 `json:"p"`
	Rejected bool    `json:"rejected"`
}

func (i Independence) String() string {
	if len(i.Given) == 0 {
		return i.A + " ⊥ " + i.B
	}
	return i.A + " ⊥ " + i.B + " | " + strings.Join(i.Given, ", ")
}

// Verdict is one hypothesis against the labels.
type Verdict struct {
	Name   string         `json:"name"`
	Passed bool           `json:"passed"`
	Tests  []Independence `json:"tests"`
}

// LabelTests is the result of [Test].
type LabelTests struct {
	Dataset    string    `json:"dataset"`
	N          int       `json:"n"`
	Level      float64   `json:"level"`
	Verdicts   []Verdict `json:"hypotheses"`
	Equivalent Pairs     `json:"equivalent"`
}

// Test holds each hypothesis to the independences that it implies, one for each
// pair of variables with no edge, on the set's training labels. The tests assume
// no linear mechanism. Passing does not prove a graph: one with needless edges passes too.
func Test(ctx context.Context, set dataset.Set, hypotheses ...Hypothesis) (*LabelTests, error) {
	info := set.Info()
	aligned, err := Align(info.Names(), hypotheses)
	if err != nil {
		return nil, err
	}
	labels, err := columns(set, 100+4*len(info.Variables))
	if err != nil {
		return nil, err
	}
	result := &LabelTests{Dataset: info.Name, N: len(labels[0]), Level: Level, Equivalent: Equivalences(aligned)}
	for _, h := range aligned {
		tests, err := testGraph(ctx, h.Graph, labels)
		if err != nil {
			return nil, err
		}
		holm(tests)
		result.Verdicts = append(result.Verdicts, Verdict{h.Name, !slices.ContainsFunc(tests, func(i Independence) bool { return i.Rejected }), tests})
	}
	return result, nil
}

// testGraph tests each variable against the unlinked ones before it. Given its
// parents only its own noise is left of it, and that must be independent of them all.
func testGraph(ctx context.Context, g *dag.Graph, labels [][]float64) ([]Independence, error) {
	depths, names := g.Depths(), g.Names()
	order := slices.SortedFunc(slices.Values(g.Order()), func(a, b int) int { return cmp.Or(depths[a]-depths[b], a-b) })
	tests, err := parallel.Map(ctx, len(order), func(k int) (tests []Independence, err error) {
		v := order[k]
		others := slices.DeleteFunc(slices.Clone(order[:k]), func(u int) bool { return hasEdge(g, u, v) })
		if len(others) == 0 {
			return nil, nil
		}
		givenNames, given := []string{}, [][]float64{}
		for _, link := range g.Parents(v) {
			givenNames, given = append(givenNames, names[link.Parent]), append(given, labels[link.Parent])
		}
		s := newSmoother(given, len(labels[v]))
		ys := s.shapes(labels[v])
		for _, u := range others {
			test, xs := Independence{A: names[u], B: names[v], Given: givenNames, P: 1}, s.shapes(labels[u])
			if test.Determined = xs == nil || ys == nil; !test.Determined {
				test.P, test.Strength = s.test(xs, ys)
			}
			tests = append(tests, test)
		}
		return tests, nil
	})
	return append([]Independence{}, slices.Concat(tests...)...), err
}

// holm sorts the tests by p, and adjusts that.
func holm(tests []Independence) {
	slices.SortStableFunc(tests, func(a, b Independence) int { return cmp.Compare(a.P, b.P) })
	adjusted := 0.0
	for k := range tests {
		adjusted = min(1, max(adjusted, float64(len(tests)-k)*tests[k].P))
		tests[k].P, tests[k].Rejected = adjusted, adjusted < Level
	}
}

// Outcome says in a few words how the hypothesis fared.
func (v Verdict) Outcome() string {
	rejected, tested := 0, 0
	for _, test := range v.Tests {
		if !test.Determined {
			tested++
		}
		if test.Rejected {
			rejected++
		}
	}
	switch {
	case rejected > 0:
		return fmt.Sprintf("fails %d of %d tests", rejected, tested)
	case tested == 0:
		return "implies nothing that the labels can test"
	}
	return fmt.Sprintf("passes %d of %d tests", tested, tested)
}

// Table lists every test, and each hypothesis's outcome.
func (l *LabelTests) Table() table.Table {
	t := table.Table{
		Title:  fmt.Sprintf("Implied independences against %d labels of %s", l.N, l.Dataset),
		Header: []string{"hypothesis", "implies", "dependence", "p", "result"},
	}
	for _, v := range l.Verdicts {
		for _, test := range v.Tests {
			strength, p, result := fmt.Sprintf("%.3f", test.Strength), strconv.FormatFloat(test.P, 'g', 2, 64), "consistent"
			switch {
			case test.Determined:
				strength, p, result = "", "", "untestable: no noise is left"
			case test.P < 1e-12:
				p, result = "< 1e-12", "REJECTED"
			case test.Rejected:
				result = "REJECTED"
			}
			t.Rows = append(t.Rows, []string{v.Name, test.String(), strength, p, result})
		}
		t.Notes = append(t.Notes, fmt.Sprintf("%q %s.", v.Name, v.Outcome()))
	}
	t.Notes = append(append(t.Notes, l.Equivalent.Notes()...),
		fmt.Sprintf("A test rejects at p < %v, after Holm's adjustment. A rejection points to a missing or misdirected edge; a needless edge is never caught.", l.Level))
	return t
}

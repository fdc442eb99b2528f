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

const (
	// [Test] needs minTestRows training labels, and rowsPerVariable more for each variable.
	minTestRows     = 100
	rowsPerVariable = 4
	// smallestShownP is the p-value below which a table shows no digits.
	smallestShownP = 1e-12
)

// Independence is a claim of a graph: A is independent of B, given the parents of B.
type Independence struct {
	A     string   `json:"a"`
	B     string   `json:"b"`
	Given []string `json:"given"`

	// Untestable says why the labels cannot test the claim. It is empty if they can.
	Untestable string `json:"untestable,omitempty"`
	// Determined marks one such reason: the given variables leave no noise in A or in B.
	Determined bool `json:"determined"`
	// Strength is the largest correlation that was found between A and B, from 0 to 1.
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

// whyUntestable is empty for a claim that was tested. Older files have only Determined.
func (i Independence) whyUntestable() string {
	if i.Determined {
		return noNoise
	}
	return i.Untestable
}

// Verdict is the result of testing one hypothesis against the labels.
type Verdict struct {
	Name string `json:"name"`
	// Passed says that no test was rejected.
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

// Test checks the independences that each hypothesis implies against the set's training labels.
// There is one test for each pair of variables with no edge. Labels may be of any kind, and mechanisms
// need not be linear. Passing does not prove a graph: one with needless edges passes too.
func Test(ctx context.Context, set dataset.Set, hypotheses ...Hypothesis) (*LabelTests, error) {
	info := set.Info()
	aligned, err := Align(info.Names(), hypotheses)
	if err != nil {
		return nil, err
	}
	labels, err := trainingLabels(set, minTestRows+rowsPerVariable*len(info.Variables))
	if err != nil {
		return nil, err
	}
	columns := make([]column, len(labels))
	for v := range labels {
		columns[v] = newColumn(labels[v])
	}
	result := &LabelTests{Dataset: info.Name, N: len(labels[0]), Level: Level, Equivalent: Equivalences(aligned)}
	for _, h := range aligned {
		tests, err := testGraph(ctx, h.Graph, columns)
		if err != nil {
			return nil, err
		}
		adjustByHolm(tests)
		failed := slices.ContainsFunc(tests, func(test Independence) bool { return test.Rejected })
		result.Verdicts = append(result.Verdicts, Verdict{Name: h.Name, Passed: !failed, Tests: tests})
	}
	return result, nil
}

// testGraph puts the variables in causal order, and tests each against the earlier ones.
func testGraph(ctx context.Context, g *dag.Graph, columns []column) ([]Independence, error) {
	depths := g.Depths()
	order := slices.Clone(g.Order())
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(depths[a]-depths[b], a-b) })
	byVariable, err := parallel.Map(ctx, len(order), func(k int) ([]Independence, error) {
		return testVariable(ctx, g, columns, order[k], order[:k])
	})
	return append([]Independence{}, slices.Concat(byVariable...)...), err
}

// testVariable tests that v is independent of each earlier variable that is not its parent, given its parents.
func testVariable(ctx context.Context, g *dag.Graph, columns []column, v int, earlier []int) ([]Independence, error) {
	others := slices.DeleteFunc(slices.Clone(earlier), func(u int) bool { return hasEdge(g, u, v) })
	if len(others) == 0 {
		return nil, nil
	}
	names := g.Names()
	given := []string{}
	var parents []column
	for _, link := range g.Parents(v) {
		given = append(given, names[link.Parent])
		parents = append(parents, columns[link.Parent])
	}
	tester := newTester(columns[v], parents)
	var tests []Independence
	for _, u := range others {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		result := tester.test(columns[u])
		tests = append(tests, Independence{
			A: names[u], B: names[v], Given: given,
			Untestable: result.untestable, Determined: result.untestable == noNoise,
			Strength: result.strength, P: result.p,
		})
	}
	return tests, nil
}

// adjustByHolm sorts the tests by p-value, adjusts the p-values for their number, and marks the rejected ones.
func adjustByHolm(tests []Independence) {
	slices.SortStableFunc(tests, func(a, b Independence) int { return cmp.Compare(a.P, b.P) })
	adjusted := 0.0
	for k := range tests {
		remaining := float64(len(tests) - k)
		adjusted = min(1, max(adjusted, remaining*tests[k].P))
		tests[k].P = adjusted
		tests[k].Rejected = adjusted < Level
	}
}

// Outcome says in a few words how the hypothesis fared.
func (v Verdict) Outcome() string {
	var rejected, tested int
	for _, test := range v.Tests {
		if test.whyUntestable() == "" {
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
	case tested < len(v.Tests):
		return fmt.Sprintf("passes %d of %d tests, with %d more untestable", tested, tested, len(v.Tests)-tested)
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
			t.Rows = append(t.Rows, test.row(v.Name))
		}
		t.Notes = append(t.Notes, fmt.Sprintf("%q %s.", v.Name, v.Outcome()))
	}
	t.Notes = append(t.Notes, l.Equivalent.Notes()...)
	t.Notes = append(t.Notes, fmt.Sprintf("A test rejects at p < %v, after Holm's adjustment. "+
		"A rejection points to a missing or misdirected edge; a needless edge is never caught.", l.Level))
	return t
}

func (i Independence) row(hypothesis string) []string {
	if reason := i.whyUntestable(); reason != "" {
		return []string{hypothesis, i.String(), "", "", "untestable: " + reason}
	}
	p := strconv.FormatFloat(i.P, 'g', 2, 64)
	if i.P < smallestShownP {
		p = fmt.Sprint("< ", smallestShownP)
	}
	result := "consistent"
	if i.Rejected {
		result = "REJECTED"
	}
	return []string{hypothesis, i.String(), fmt.Sprintf("%.3f", i.Strength), p, result}
}

package hypothesis

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"cfrlab/internal/names"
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
	// Suggestions are ways to mend a graph that failed, the best first.
	Suggestions []Suggestion `json:"suggestions,omitempty"`
	// Unobserved lists the graph's variables that have no labels. Only [TestObserved] allows any.
	Unobserved []string `json:"unobserved,omitempty"`
}

// LabelTests is the result of [Test].
type LabelTests struct {
	Dataset    string    `json:"dataset"`
	N          int       `json:"n"`
	Level      float64   `json:"level"`
	Verdicts   []Verdict `json:"hypotheses"`
	Equivalent Pairs     `json:"equivalent"`
	// Subjects is the number of subjects among the N rows, or 0 if no rows share one.
	Subjects int `json:"subjects,omitempty"`
}

// Test checks the independences that each hypothesis implies against the set's training labels.
// There is one test for each pair of variables with no edge. Labels may be of any kind, rows may share a subject,
// and mechanisms need not be linear. Passing does not prove a graph: one with needless edges passes too.
// For a hypothesis that fails, Test searches for the edits that would mend it: see [Suggestion].
func Test(ctx context.Context, set dataset.Set, hypotheses ...Hypothesis) (*LabelTests, error) {
	return testAll(ctx, set, hypotheses, suggest)
}

// suggester finds ways to mend a graph that has failed.
type suggester func(context.Context, *checker, *dag.Graph) ([]Suggestion, error)

func testAll(ctx context.Context, set dataset.Set, hypotheses []Hypothesis, mend suggester) (*LabelTests, error) {
	aligned, err := Align(set.Info().Names(), hypotheses)
	if err != nil {
		return nil, err
	}
	result, given, err := prepareTests(set)
	if err != nil {
		return nil, err
	}
	result.Equivalent = Equivalences(aligned)
	for _, h := range aligned {
		verdict, err := judge(ctx, given, h, mend)
		if err != nil {
			return nil, err
		}
		result.Verdicts = append(result.Verdicts, verdict)
	}
	return result, nil
}

// prepareTests returns a result that has no verdicts yet, and the test of the set's labels.
func prepareTests(set dataset.Set) (*LabelTests, conditionalTest, error) {
	info := set.Info()
	s, err := newSample(set, minTestRows+rowsPerVariable*len(info.Variables))
	if err != nil {
		return nil, nil, err
	}
	result := &LabelTests{Dataset: info.Name, N: s.rows(), Level: Level}
	if s.hasSubjects() {
		result.Subjects = len(s.subjects)
	}
	return result, testsOf(s), nil
}

// judge tests an aligned hypothesis. If it fails and mend is not nil, the verdict has suggestions.
func judge(ctx context.Context, given conditionalTest, h Hypothesis, mend suggester) (Verdict, error) {
	c := newChecker(given) // its own, so that its suggestions do not depend on the other hypotheses
	err := c.test(ctx, claimsOf(h.Graph))
	if err != nil {
		return Verdict{}, err
	}
	verdict := c.verdict(h.Graph)
	verdict.Name = h.Name
	if !verdict.Passed && mend != nil {
		verdict.Suggestions, err = mend(ctx, c, h.Graph)
	}
	return verdict, err
}

// tested counts the claims that the labels could test.
func (v Verdict) tested() (count int) {
	for _, test := range v.Tests {
		if test.whyUntestable() == "" {
			count++
		}
	}
	return count
}

// Outcome says in a few words how the hypothesis fared.
func (v Verdict) Outcome() string {
	tested := v.tested()
	rejected := 0
	for _, test := range v.Tests {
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

// Table lists every test, each hypothesis's outcome, and the edits that would mend it.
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
		if len(v.Unobserved) > 0 {
			t.Notes = append(t.Notes, fmt.Sprintf("%s has no labels for %s, so no edits are suggested for %q.",
				l.Dataset, names.List(v.Unobserved), v.Name))
		} else {
			t.Notes = append(t.Notes, v.suggestionNotes()...)
		}
	}
	if l.Subjects > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf(
			"The labels are of %d subjects, so each independence is tested within subjects and between them.",
			l.Subjects))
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

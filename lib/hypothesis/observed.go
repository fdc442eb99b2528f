package hypothesis

import (
	"context"
	"fmt"
	"slices"

	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
	"cfrlab/lib/progress"
)

// TestObserved is [Test] for hypotheses that may have variables which the set lacks.
// An independence that names such a variable is untestable. The others are tested as usual, since the graph implies
// them whether or not its other variables are observed. Such a hypothesis gets no suggestions.
func TestObserved(ctx context.Context, set dataset.Set, hypotheses ...Hypothesis) (*LabelTests, error) {
	all, err := Align(nil, hypotheses)
	if err != nil {
		return nil, err
	}
	observed := set.Info().Names()
	result, given, err := prepareTests(set)
	if err != nil {
		return nil, err
	}
	for _, h := range hypotheses {
		missing := unobserved(observed, h)
		variables := slices.Concat(observed, missing)
		h.Graph, err = h.Graph.Over(variables)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", h.Name, err)
		}
		mend := suggest
		if len(missing) > 0 {
			mend = nil // an edge from a missing variable would hide any rejection
		}
		verdict, err := judge(ctx, withUnobserved(given, len(observed), variables), h, mend)
		if err != nil {
			return nil, err
		}
		verdict.Unobserved = missing
		result.Verdicts = append(result.Verdicts, verdict)
	}
	result.Equivalent = Equivalences(all)
	return result, nil
}

// Observed returns the hypotheses whose variables the set all has, as a fit or a model needs.
// For each of the others, it gives a notice that says why it is left out.
func Observed(ctx context.Context, set dataset.Set, hypotheses ...Hypothesis) []Hypothesis {
	info := set.Info()
	var kept []Hypothesis
	for _, h := range hypotheses {
		if missing := unobserved(info.Names(), h); len(missing) > 0 {
			progress.Notice(ctx, "%q is left out here, because %s has no labels for %s. Its variables are %s.",
				h.Name, info.Name, names.List(missing), names.List(info.Names()))
			continue
		}
		kept = append(kept, h)
	}
	return kept
}

// unobserved lists the variables of a hypothesis that are not among the observed ones.
func unobserved(observed []string, h Hypothesis) []string {
	var missing []string
	for _, name := range h.Graph.Names() {
		if _, err := names.Find("variable", name, observed); err != nil {
			missing = append(missing, name)
		}
	}
	return missing
}

// withUnobserved extends a test to more variables. Only the first of them, as many as observed, have labels.
func withUnobserved(given conditionalTest, observed int, variables []string) conditionalTest {
	untestable := func(v int) outcome { return outcome{p: 1, untestable: "no labels for " + variables[v]} }
	return func(child int, parents []int) func(int) outcome {
		for _, v := range append([]int{child}, parents...) {
			if v >= observed {
				return func(int) outcome { return untestable(v) }
			}
		}
		against := given(child, parents)
		return func(other int) outcome {
			if other >= observed {
				return untestable(other)
			}
			return against(other)
		}
	}
}

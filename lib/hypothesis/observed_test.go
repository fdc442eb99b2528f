package hypothesis_test

import (
	"slices"
	"testing"

	"cfrlab/datasets/scene"
	"cfrlab/internal/testkit"
	"cfrlab/lib/hypothesis"
	"cfrlab/lib/progress"
)

// The labels come from a -> b -> c. In each hypothesis, u has no labels.
func TestAVariableWithNoLabelsLeavesTheOtherTests(t *testing.T) {
	chain := named("a -> b -> c : 0.7")
	set := testkit.Must(scene.New(chain.Graph, 1))
	hypotheses := []hypothesis.Hypothesis{
		chain, named("a -> b -> c -> u"), named("a -> b -> u\nc"), named("u -> a, b, c"),
	}
	tests := testkit.Must(hypothesis.TestObserved(t.Context(), set, hypotheses...))
	for k, want := range []string{
		"passes 1 of 1 tests",
		"passes 1 of 1 tests, with 2 more untestable", // a ⊥ c | b is left
		"fails 2 of 2 tests",                          // c depends on both a and b
		"implies nothing that the labels can test",    // every claim is given u
	} {
		if got := tests.Verdicts[k]; got.Outcome() != want || got.Suggestions != nil {
			t.Errorf("%s %s, with the suggestions %v; want: %s", got.Name, got.Outcome(), got.Suggestions, want)
		}
	}
	testkit.Holds(t, tests.Table().String(), "untestable: no labels for u", "scene has no labels for")

	var notices string
	ctx := progress.With(t.Context(), func(e progress.Event) { notices += e.Text })
	if kept := hypothesis.Observed(ctx, set, hypotheses...); !slices.Equal(kept, hypotheses[:1]) {
		t.Errorf("it keeps %v", kept)
	}
	testkit.Holds(t, notices, `"u -> a, b, c" is left out`)
}

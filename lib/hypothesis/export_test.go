package hypothesis

import (
	"context"

	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// WithoutSuggestions is [Test] less its search, for the tests that only count rejections.
var WithoutSuggestions = func(ctx context.Context, set dataset.Set, h Hypothesis) (*LabelTests, error) {
	none := func(context.Context, *checker, *dag.Graph) ([]Suggestion, error) { return nil, nil }
	return testAll(ctx, set, []Hypothesis{h}, none)
}

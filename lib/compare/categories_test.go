package compare_test

import (
	"os"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/compare"
	"cfrlab/lib/results"
)

// The distances of "sound" are 4 for smile, 6 for light, and 1, 2 and 12 for the three poses.
// Those of "deaf" are half of them, but 0.25 for smile, which it did not learn.
func TestCategoriesSubjectsAndMarks(t *testing.T) {
	open := func() *results.Study {
		return testkit.Must(results.Read(t.Context(), os.DirFS("../results/testdata/format2")))
	}
	s := open()
	c := testkit.Must(compare.Models(s))
	testkit.Near(t, "the distance", c.Models[0].Counterfactuals.Value, (4+6+5)/3.0, 1e-12)
	testkit.Near(t, "the ratio", c.Pairs[0].Counterfactuals.Overall.Value.Value, 15/(0.25+3+2.5), 1e-12)
	testkit.Holds(t, c.Conclusion, "neither can be called", "deaf (smile: not learned)")
	testkit.Holds(t, c.String(), "do(pose = left)", "N = 6 of 3 subjects", "cover 3 test subjects", results.PoolingNote)

	// One subject's images move only one of the models, so resampling them together must show more doubt.
	width := func(s *results.Study) float64 {
		for k := range s.Rows {
			if s.Rows[k].Model == "deaf" {
				clear(s.Rows[k].Influence)
			}
		}
		ends := testkit.Must(compare.Models(s)).Pairs[0].Reconstructions.Overall.Interval
		return ends[1] - ends[0]
	}
	ungrouped := open()
	ungrouped.Subjects = nil
	if width(s) < 2*width(ungrouped) {
		t.Errorf("the interval is %v wide over subjects, and %v over images", width(s), width(ungrouped))
	}
	_, err := compare.Studies(s, ungrouped)
	testkit.Fails(t, err, "test subjects")
}

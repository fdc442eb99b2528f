package compare_test

import (
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/chart"
	"cfrlab/lib/compare"
	"cfrlab/lib/results"
)

// hardenedStudy has a distance of 1 under fog, which its model trained on, and of 4 under snow.
func hardenedStudy() *results.Study {
	s := planted{name: "hard", level: 1, seeds: []int64{0}}.study(0)
	s.TrainedOn = map[string][]string{"hard": {"fog"}}
	for i, r := range s.Rows {
		s.Rows[i].Distance = map[string]float64{"fog": 1, "snow": 4}[r.Corruption]
	}
	return s
}

func TestCellsThatWereTrainedOnAreMarkedAndKeptApart(t *testing.T) {
	plain := planted{name: "plain", level: 1, seeds: []int64{0}}.study(0)
	for i := range plain.Rows {
		plain.Rows[i].Distance = 16
	}
	c := testkit.Must(compare.Studies(hardenedStudy(), plain))
	ratios := c.Pairs[0].Counterfactuals
	testkit.Near(t, "overall", ratios.Overall.Value.Value, 2.5/16, 1e-9)
	testkit.Near(t, "unseen", ratios.Unseen.Value.Value, 4.0/16, 1e-9)
	if fog, snow := ratios.ByCorruption[0], ratios.ByCorruption[1]; !fog.TrainedOn || snow.TrainedOn {
		t.Errorf("fog is %+v and snow is %+v", fog, snow)
	}
	testkit.Holds(t, c.Conclusion, "hard trained on fog", "On the other corruptions, the ratio is 0.25")
	testkit.Holds(t, c.CorruptionTable().String(), "(trained on)", "geometric mean of hard / plain is 0.125")
	testkit.Holds(t, c.CorruptionChart().HTML(), "fog †")
}

func TestAStudyMarksWhatWasTrainedOnWhereverItShowsCells(t *testing.T) {
	s := hardenedStudy()
	testkit.Near(t, "unseen", s.Summary().Robustness[0].Unseen.Distance, 4, 1e-9)
	testkit.Holds(t, string(s.CSV()), ",trained_on")
	testkit.Holds(t, s.UncertaintyTable().String(), "hard trained on fog")
	testkit.Holds(t, chart.Grid(s, "hard").HTML(), "fog †")
	testkit.Holds(t, chart.ByCorruption(s, "hard").HTML(), "fog †")
	testkit.Holds(t, chart.Robustness(s).HTML(), "† trained on fog")
}

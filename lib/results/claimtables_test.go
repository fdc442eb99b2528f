package results_test

import (
	"math"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/results"
	"cfrlab/lib/verdict"
)

// comparison has two seeds, and images that add nothing to its 95% interval, which reaches so many times to each side.
func comparison(first string, ratio, reach float64) results.Comparison {
	const student = 12.7062 // for one degree of freedom
	spread := math.Pow(reach, 1/student)
	contrast := &verdict.Contrast{
		Ratio: ratio, BySeed: []float64{ratio / spread, ratio * spread},
		Images: [2]float64{ratio, ratio}, Interval: &[2]float64{ratio / reach, ratio * reach},
	}
	return results.Comparison{First: first, Second: "x", Raw: contrast, Scaled: contrast}
}

func claim(id string, v verdict.Verdict, comparisons ...results.Comparison) results.Claim {
	judgement := results.Judgement{Verdict: v, Raw: v, Scaled: v}
	part := results.Part{Name: "m", Judgement: judgement, Comparisons: comparisons}
	return results.Claim{ID: id, Judgement: judgement, Parts: []results.Part{part}}
}

func TestOnlyTestedClaimsAreShownWithTheIntervalThatDecidedThem(t *testing.T) {
	// In each claim, the ratio that is farthest from 1 is not the one whose interval decides.
	s := handMade(t, "fog")
	s.Record([]results.Claim{
		claim("C1", verdict.Supported, comparison("vague", 9, 20), comparison("clear", 0.5, 1.25)),
		claim("C2", verdict.Contradicted, comparison("vague", 9, 20), comparison("clear", 2, 1.25)),
		claim("C3", verdict.NotTested),
		claim("C5", verdict.Inconclusive, comparison("vague", 0.2, 20), comparison("clear", 0.5, 1.25)),
	}, nil)
	var rows []string
	for _, row := range s.PartTable().Rows {
		rows = append(rows, strings.Join(row, "|"))
	}
	// Among two ratios Student's t is 25.4517, which makes a reach of 1.25 one of 1.5636.
	testkit.Holds(t, strings.Join(rows, "\n"),
		"C1|m|counterfactuals|raw|supported|clear / x|0.5 (0.4 to 0.625)|0.32 to 0.782, among 2",
		"C2|m|counterfactuals|raw|contradicted|clear / x|2 (1.6 to 2.5)|1.28 to 3.13, among 2",
		"C5|m|reconstructions|raw|inconclusive|vague / x|0.2 (0.01 to 4)|")

	claims := s.ClaimTable().String()
	testkit.Holds(t, claims, "C1: it is supported if, on each model", "C2, C5: it is supported if the 95% interval")
	if strings.Contains(claims, "C3") {
		t.Error(claims)
	}
	testkit.Holds(t, s.TwinTable().String(), "ratio on reconstructions", "as there is one seed")
}

package results

import (
	"cmp"
	"fmt"
	"slices"

	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// ClaimTable gives the verdict on each of the papers' claims.
func (s *Study) ClaimTable() table.Table {
	t := table.Table{
		Title: "The papers' claims", Header: []string{"", "claim", "verdict", "raw", "scaled"},
		Notes: []string{"Setting: " + s.Conditions() + ". A verdict holds there only."},
	}
	if s.Profile == "quick" {
		t.Notes[0] += " A quick run neither replicates the papers nor refutes them."
	}
	var reasons []string
	about := map[string]string{}
	for _, c := range s.Summary().Claims {
		t.Rows = append(t.Rows, []string{c.ID, c.Statement, string(c.Verdict), string(c.Raw), string(c.Scaled)})
		if c.Reason != "" && about[c.Reason] == "" {
			reasons, about[c.Reason] = append(reasons, c.Reason), c.ID
		} else {
			about[c.Reason] += ", " + c.ID
		}
	}
	for _, reason := range reasons {
		t.Notes = append(t.Notes, about[reason]+": "+reason+".")
	}
	return t
}

// PartTable gives the verdict on each part of the claims that were tested, with the ratio that tells the most.
func (s *Study) PartTable() table.Table {
	t := table.Table{
		Title: "The claims, part by part", Header: []string{"", "part", "raw", "scaled", "comparison", "raw ratio (95%)"},
		Notes: []string{"Of a part's comparisons, the one with the highest ratio is shown, which is the worst for the claim; for C1, the one farthest from 1."},
	}
	for _, c := range s.Summary().Claims {
		for _, p := range c.Parts {
			if len(p.Comparisons) == 0 {
				continue
			}
			height := func(x Comparison) float64 {
				switch {
				case x.Raw == nil:
					return 0
				case c.ID == "C1":
					return max(x.Raw.Ratio, 1/x.Raw.Ratio)
				}
				return x.Raw.Ratio
			}
			x := slices.MaxFunc(p.Comparisons, func(a, b Comparison) int { return cmp.Compare(height(a), height(b)) })
			t.Rows = append(t.Rows, []string{c.ID, p.Name, string(p.Raw), string(p.Scaled), x.First + " / " + x.Second, Ratio(x.Raw)})
		}
	}
	return t
}

// TwinTable sets each causal model's reconstructions against its twins'.
func (s *Study) TwinTable() table.Table {
	t := table.Table{
		Title:  "Causal models against their twins (" + s.Describe() + ")",
		Header: []string{"model", "twin", "ratio of distances (95%)", "more robust under"},
		Notes:  []string{"Below 1, the causal model's reconstructions are the more robust. The interval covers test images and seeds."},
	}
	for _, r := range s.Summary().AgainstTwins {
		t.Rows = append(t.Rows, []string{s.Label(r.Model), s.Label(r.Twin), Ratio(r.Contrast), fmt.Sprintf("%d of %d corruptions", r.Wins, len(s.Corruptions))})
	}
	return t
}

// Ratio writes a contrast with its interval.
func Ratio(c *verdict.Contrast) string {
	switch {
	case c == nil:
		return "a distance is not above 0"
	case c.Interval == nil:
		return fmt.Sprintf("%s (%s, over images only)", table.Number(c.Ratio), Range(c.Images))
	}
	return fmt.Sprintf("%s (%s)", table.Number(c.Ratio), Range(*c.Interval))
}

package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// papersProfile is the profile that has the papers' own networks. Only it can replicate them.
const papersProfile = "paper"

// ClaimTable gives the verdict on each of the papers' claims.
func (s *Study) ClaimTable() table.Table {
	setting := "Setting: " + s.Conditions() + ". A verdict holds there only."
	if s.hasProfile() && s.Profile != papersProfile {
		setting += " A " + s.Profile + " run neither replicates the papers nor refutes them."
	}
	t := table.Table{
		Title:  "The papers' claims",
		Header: []string{"", "claim", "verdict", "raw", "scaled"},
		Notes:  []string{setting},
	}
	var reasons []string
	idsByReason := map[string][]string{}
	for _, c := range s.Summary().Claims {
		t.Rows = append(t.Rows, []string{c.ID, c.Statement, string(c.Verdict), string(c.Raw), string(c.Scaled)})
		if c.Reason != "" {
			reasons = appendNew(reasons, c.Reason)
			idsByReason[c.Reason] = append(idsByReason[c.Reason], c.ID)
		}
	}
	for _, reason := range reasons {
		t.Notes = append(t.Notes, strings.Join(idsByReason[reason], ", ")+": "+reason+".")
	}
	return t
}

// PartTable gives the verdict on each part of the claims that were tested, with the ratio that tells the most.
func (s *Study) PartTable() table.Table {
	t := table.Table{
		Title:  "The claims, part by part",
		Header: []string{"", "part", "raw", "scaled", "comparison", "raw ratio (95%)"},
		Notes: []string{"Of a part's comparisons, the one with the highest ratio is shown, " +
			"which is the worst for the claim; for " + DifferenceClaim + ", the one farthest from 1."},
	}
	for _, c := range s.Summary().Claims {
		for _, p := range c.Parts {
			if len(p.Comparisons) == 0 {
				continue
			}
			shown := slices.MaxFunc(unmarkedIfAny(p.Comparisons), func(a, b Comparison) int {
				return cmp.Compare(c.extremity(a), c.extremity(b))
			})
			compared := table.Marked(shown.First+" / "+shown.Second, shown.Marks...)
			t.Rows = append(t.Rows, []string{c.ID, p.Name, string(p.Raw), string(p.Scaled), compared, Ratio(shown.Raw)})
		}
	}
	t.Notes = append(t.Notes, s.distanceNotes()...)
	return t
}

// unmarkedIfAny returns the comparisons that have no mark, or all of them if each has one.
func unmarkedIfAny(all []Comparison) []Comparison {
	unmarked := slices.DeleteFunc(slices.Clone(all), func(c Comparison) bool { return len(c.Marks) > 0 })
	if len(unmarked) == 0 {
		return all
	}
	return unmarked
}

// extremity is highest for the comparison that tells the most about the claim.
func (c Claim) extremity(comparison Comparison) float64 {
	switch {
	case comparison.Raw == nil:
		return 0
	case c.ID == DifferenceClaim:
		return max(comparison.Raw.Ratio, 1/comparison.Raw.Ratio)
	}
	return comparison.Raw.Ratio
}

// TwinTable sets each causal model's reconstructions against its twins'.
func (s *Study) TwinTable() table.Table {
	t := table.Table{
		Title:  "Causal models against their twins (" + s.Describe() + ")",
		Header: []string{"model", "twin", "ratio of distances (95%)", "more robust under"},
		Notes: []string{
			"Below 1, the causal model's reconstructions are the more robust. " +
				"The interval covers " + s.Resampled() + " and seeds.",
		},
	}
	for _, r := range s.Summary().AgainstTwins {
		wins := fmt.Sprintf("%d of %d corruptions", r.Wins, len(s.Corruptions))
		if len(s.Marks(r.Model, None)) > 0 {
			wins = "none, as it is marked"
		}
		t.Rows = append(t.Rows, []string{s.Label(r.Model), s.Label(r.Twin), Ratio(r.Contrast), wins})
	}
	t.Notes = append(t.Notes, s.TrainedOnNotes(s.Models...)...)
	return t
}

// Ratio writes a contrast with its interval.
func Ratio(c *verdict.Contrast) string {
	switch {
	case c == nil:
		return "a distance is not above 0"
	case c.Interval == nil && c.Subjects > 0:
		return fmt.Sprintf("%s (%s, over %d subjects only)", table.Number(c.Ratio), Range(c.Images), c.Subjects)
	case c.Interval == nil:
		return fmt.Sprintf("%s (%s, over images only)", table.Number(c.Ratio), Range(c.Images))
	}
	return fmt.Sprintf("%s (%s)", table.Number(c.Ratio), Range(*c.Interval))
}

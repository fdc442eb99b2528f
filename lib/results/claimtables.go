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

// The rules of package verdict, in words.
const (
	differenceRule = "it is supported if, on each model, the interval of some ratio leaves out 1, " +
		"and contradicted if all of a model's intervals lie within a factor of 1.1"
	lowerRule = "it is supported if the 95% interval of every ratio lies below 1, and contradicted if one lies above 1"
	ruleNote  = "Where one ratio among many is enough to decide, its interval is first widened for their number. " +
		"The raw and the scaled distances must give the same verdict."
)

// reconstructionClaims are paper 2's. The other claims are judged on counterfactuals.
var reconstructionClaims = []string{"C5", "C6"}

// judgedOn says what a claim's ratios are taken on.
func (c Claim) judgedOn() string {
	if slices.Contains(reconstructionClaims, c.ID) {
		return "reconstructions"
	}
	return "counterfactuals"
}

func (c Claim) rule() string {
	if c.ID == DifferenceClaim {
		return differenceRule
	}
	return lowerRule
}

// testedClaims lists those that apply to the study. Its summary has the others too, each with its reason.
func (s *Study) testedClaims() []Claim {
	notTested := func(c Claim) bool { return c.Verdict == verdict.NotTested }
	return slices.DeleteFunc(slices.Clone(s.Summary().Claims), notTested)
}

// ClaimTable gives the verdict on each of the papers' claims that applies to the study, and the rule behind it.
func (s *Study) ClaimTable() table.Table {
	setting := "Setting: " + s.Conditions() + ". A verdict holds there only."
	if s.hasProfile() && s.Profile != papersProfile {
		setting += " A " + s.Profile + " run neither replicates the papers nor refutes them."
	}
	t := table.Table{
		Title:  "The papers' claims",
		Header: []string{"", "claim", "on", "verdict", "raw", "scaled"},
	}
	claims := s.testedClaims()
	for _, c := range claims {
		row := []string{c.ID, c.Statement, c.judgedOn(), string(c.Verdict), string(c.Raw), string(c.Scaled)}
		t.Rows = append(t.Rows, row)
	}
	reasons := notesOn(claims, func(c Claim) string { return c.Reason })
	t.Notes = slices.Concat(reasons, notesOn(claims, Claim.rule), []string{ruleNote, setting})
	return t
}

// notesOn has a note for each text that some claims share, such as "C1, C2: a verdict needs two seeds or more."
func notesOn(claims []Claim, textOf func(Claim) string) (notes []string) {
	var texts []string
	ids := map[string][]string{}
	for _, c := range claims {
		if text := textOf(c); text != "" {
			texts = appendNew(texts, text)
			ids[text] = append(ids[text], c.ID)
		}
	}
	for _, text := range texts {
		notes = append(notes, strings.Join(ids[text], ", ")+": "+text+".")
	}
	return notes
}

// PartTable gives the verdict on each part of the claims that were tested, with the interval that decided it.
func (s *Study) PartTable() table.Table {
	t := table.Table{
		Title:  "The claims, part by part",
		Header: []string{"", "part", "on", "distances", "verdict", "deciding comparison", "ratio (95%)", "widened"},
		Notes: []string{
			"The deciding comparison is the one whose interval tells most: the clearest where one is enough, " +
				"and the weakest where all must hold. The scaled distances have a row if their verdict differs.",
			"Where one ratio of many would decide, the rule takes its widened interval.",
		},
	}
	bootstrap := s.Bootstrap()
	for _, c := range s.Summary().Claims {
		for _, p := range c.Parts {
			if len(p.Comparisons) == 0 {
				continue
			}
			t.Rows = append(t.Rows, c.partRow(bootstrap, p, "raw", p.Raw, Comparison.raw))
			if p.Scaled != p.Raw {
				t.Rows = append(t.Rows, c.partRow(bootstrap, p, "scaled", p.Scaled, Comparison.scaled))
			}
		}
	}
	t.Notes = append(t.Notes, s.distanceNotes()...)
	return t
}

func (c Comparison) raw() *verdict.Contrast    { return c.Raw }
func (c Comparison) scaled() *verdict.Contrast { return c.Scaled }

// partRow gives the verdict v that a part has on the raw or on the scaled distances.
func (c Claim) partRow(
	b *verdict.Bootstrap, p Part, distances string, v verdict.Verdict, of func(Comparison) *verdict.Contrast,
) []string {
	among := c.family(p)
	decisiveness := func(comparison Comparison) float64 {
		ratio := of(comparison)
		switch {
		case ratio == nil:
			return 0
		case ratio.Interval == nil:
			return c.decisiveness(v, ratio.Images, ratio.Images)
		}
		return c.decisiveness(v, *ratio.Interval, b.Widened(ratio, among))
	}
	shown := slices.MaxFunc(unmarkedIfAny(p.Comparisons), func(first, second Comparison) int {
		return cmp.Compare(decisiveness(first), decisiveness(second))
	})
	compared := table.Marked(table.Isolate(shown.First)+" / "+table.Isolate(shown.Second), shown.Marks...)
	ratio := of(shown)
	widened := ""
	if ratio != nil && ratio.Interval != nil && among > 1 {
		widened = fmt.Sprintf("%s, among %d", Range(b.Widened(ratio, among)), among)
	}
	return []string{c.ID, p.Name, c.judgedOn(), distances, string(v), compared, Ratio(ratio), widened}
}

// family is the number of ratios that the rule corrects a part's intervals for.
func (c Claim) family(p Part) (count int) {
	if c.ID == DifferenceClaim {
		return len(p.Comparisons)
	}
	for _, part := range c.Parts {
		count += len(part.Comparisons)
	}
	return count
}

// unmarkedIfAny returns the comparisons that have no mark, or all of them if each has one.
func unmarkedIfAny(all []Comparison) []Comparison {
	unmarked := slices.DeleteFunc(slices.Clone(all), func(c Comparison) bool { return len(c.Marks) > 0 })
	if len(unmarked) == 0 {
		return all
	}
	return unmarked
}

// decisiveness is highest for the ratio that does most to give the verdict v, given its 95% and its widened interval.
func (c Claim) decisiveness(v verdict.Verdict, plain, widened [2]float64) float64 {
	const low, high = 0, 1
	switch {
	case c.ID == DifferenceClaim && v == verdict.Contradicted:
		return max(plain[high], 1/plain[low]) // even the one that reaches farthest is negligible
	case c.ID == DifferenceClaim:
		return max(widened[low], 1/widened[high]) // the one that leaves out 1 by the most
	case v == verdict.Contradicted:
		return widened[low]
	}
	return plain[high] // support needs every interval below 1
}

// TwinTable sets each causal model's reconstructions against its twins'.
func (s *Study) TwinTable() table.Table {
	covered := s.Resampled() + " and seeds"
	if len(s.Seeds) < 2 {
		covered = s.Resampled() + " only, as there is one seed"
	}
	t := table.Table{
		Title:  "Causal models against their twins, on reconstructions (" + s.Describe() + ")",
		Header: []string{"model", "twin", "ratio on reconstructions (95%)", "more robust under"},
		Notes: []string{
			"Below 1, the causal model's reconstructions are the more robust. " +
				"That says nothing of counterfactuals. The interval covers " + covered + ".",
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

package claims

import (
	"errors"
	"slices"
	"strings"

	"cfrlab/lib/margin"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

const (
	tooFewSeeds  = "a verdict needs two seeds or more"
	zeroDistance = "a distance is not above 0"
	sameImages   = "the images are all the same"
	// minImageVariation is the mean image's error, in levels of 255, below which all images count as the same.
	minImageVariation = 0.01
)

// Judge judges claims C1 to C6, compares the causal models with their twins, and records both in the study.
// The study's Summary and tables then show them. Change no row afterwards.
//
// It fails if a row lacks its Influence, without which the intervals would be too narrow.
// A folder of the first release has none, and keeps the verdicts that it was saved with.
func Judge(s *results.Study) error {
	if !s.HasInfluence() {
		return errors.New("the study cannot be judged: its rows lack each image's influence, which is kept in " +
			results.InfluenceFile)
	}
	j := &judge{study: s, bootstrap: s.Bootstrap()}
	var judged []results.Claim
	for _, c := range studyClaims {
		judged = append(judged, j.decide(c))
	}
	s.Record(judged, j.againstTwins())
	return nil
}

// judge makes the comparisons of one study. They all share one bootstrap, so they are paired.
type judge struct {
	study     *results.Study
	bootstrap *verdict.Bootstrap
}

func (j *judge) decide(c claim) results.Claim {
	parts, reason := c.parts(j)
	family := 0
	for _, p := range parts {
		family += len(p.Comparisons)
	}
	judged := results.Claim{ID: c.id, Statement: c.statement, Setting: j.study.Conditions(), Parts: []results.Part{}}
	reasons := []string{reason}
	var raw, scaled []verdict.Verdict
	for _, p := range parts {
		j.decidePart(&p, c.rule, family)
		reasons = append(reasons, p.Reason)
		raw = append(raw, p.Raw)
		scaled = append(scaled, p.Scaled)
		p.Judgement = combine(p.Raw, p.Scaled, p.Reason)
		judged.Parts = append(judged.Parts, p.Part)
	}
	judged.Judgement = combine(verdict.All(raw...), verdict.All(scaled...), reasons...)
	return judged
}

// decidePart sets a part's raw and scaled verdicts, and its reason if something prevents a verdict.
// A marked comparison counts as one whose ratio is unknown, so only the others can decide the part.
func (j *judge) decidePart(p *part, rule rule, family int) {
	var raw, scaled []*verdict.Contrast
	var marks []string
	anyZero := false
	for _, comparison := range p.Comparisons {
		if len(comparison.Marks) > 0 {
			marks = append(marks, comparison.Marks...)
			comparison = results.Comparison{}
		} else if comparison.Raw == nil {
			anyZero = true
		}
		raw = append(raw, comparison.Raw)
		scaled = append(scaled, comparison.Scaled)
	}
	p.Raw = rule(family, raw...)
	p.Scaled = rule(family, scaled...)
	if p.Raw == verdict.NotTested {
		return
	}
	p.Reason = j.obstacle(p.models)
	if p.Reason == "" && anyZero {
		p.Reason = zeroDistance
	}
	if p.Reason != "" {
		p.Raw = verdict.Inconclusive
		p.Scaled = verdict.Inconclusive
	} else if marks != nil {
		p.Reason = table.Marked("marked ratios decide nothing", distinct(marks)...)
	}
}

// obstacle is the reason why no distances could decide a comparison of these models, or "" if there is none.
func (j *judge) obstacle(models []string) string {
	if j.study.StepLimit > 0 {
		return margin.CutShort(j.study.StepLimit)
	}
	sides := map[int]bool{}
	for _, card := range j.study.Cards {
		if !slices.Contains(models, card.Model) {
			continue
		}
		switch {
		case card.StepLimit > 0:
			return margin.CutShort(card.StepLimit)
		case len(j.study.TrainedOn[card.Model]) > 0:
			return card.Model + " " + results.TrainedOnText(j.study.TrainedOn[card.Model])
		case card.MeanImage < minImageVariation:
			return sameImages
		case len(card.Marks()) > 0:
			return card.Model + " " + table.JoinMarks(card.Marks())
		case card.Reconstruction >= card.MeanImage:
			return card.Model + " reconstructs no better than the mean image"
		}
		sides[card.Side] = true
	}
	switch {
	case len(sides) > 1:
		return "the models work at different sizes"
	case len(j.study.Subjects) == 1:
		return verdict.OneSubject
	case len(j.study.Seeds) < 2:
		return tooFewSeeds
	}
	return ""
}

// combine gives the verdict of the raw and the scaled distances together, with each reason once.
func combine(raw, scaled verdict.Verdict, reasons ...string) results.Judgement {
	reasons = distinct(reasons)
	if raw != scaled {
		reasons = append(reasons, "raw and scaled distances disagree")
	}
	return results.Judgement{
		Verdict: verdict.Agreed(raw, scaled),
		Raw:     raw,
		Scaled:  scaled,
		Reason:  strings.Join(reasons, "; "),
	}
}

// distinct returns each of the texts once, and leaves out an empty one.
func distinct(texts []string) (kept []string) {
	for _, text := range texts {
		if text != "" && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

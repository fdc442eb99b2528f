package claims

import (
	"errors"
	"fmt"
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
	for k := range parts {
		j.findObstacle(&parts[k])
	}
	raw, scaled := c.verdicts(parts, len(j.study.Seeds))
	judged := results.Claim{ID: c.id, Statement: c.statement, Setting: j.study.Conditions(), Parts: []results.Part{}}
	var missing, reasons []string
	for k, p := range parts {
		missing = append(missing, p.missing...)
		if len(p.missing) == 0 {
			reasons = append(reasons, p.Reason)
		}
		p.Judgement = combine(raw[k], scaled[k], p.Reason)
		judged.Parts = append(judged.Parts, p.Part)
	}
	reasons = append([]string{reason, lacking(missing)}, reasons...)
	judged.Judgement = combine(verdict.All(raw...), verdict.All(scaled...), reasons...)

	measurable := func(p part) bool { return len(p.Comparisons) > 0 && !p.obstructed }
	if judged.Verdict == verdict.Inconclusive && slices.ContainsFunc(parts, measurable) {
		j.adviseOnSeeds(&judged, c, parts)
	}
	return judged
}

// adviseOnSeeds adds to an inconclusive claim how many seeds would decide it.
func (j *judge) adviseOnSeeds(judged *results.Claim, c claim, parts []part) {
	judged.SeedsNeeded = verdict.SeedsNeeded(len(j.study.Seeds), func(seeds int) verdict.Verdict {
		raw, scaled := c.verdicts(parts, seeds)
		return verdict.Agreed(verdict.All(raw...), verdict.All(scaled...))
	})
	advice := fmt.Sprintf("%d seeds would decide it, if the ratios stay as they are", judged.SeedsNeeded)
	if judged.SeedsNeeded == 0 {
		advice = fmt.Sprintf("even %d seeds would not decide it", max(verdict.MaxSeeds, len(j.study.Seeds)))
	}
	judged.Reason = strings.Join(distinct([]string{judged.Reason, advice}), "; ")
}

// verdicts judges each part on the raw and on the scaled distances, as if they came from so many seeds.
func (c claim) verdicts(parts []part, seeds int) (raw, scaled []verdict.Verdict) {
	family := 0
	for _, p := range parts {
		family += len(p.Comparisons)
	}
	for _, p := range parts {
		rawRatios, scaledRatios := p.contrasts(seeds)
		raw = append(raw, c.rule(family, rawRatios...))
		scaled = append(scaled, c.rule(family, scaledRatios...))
	}
	return raw, scaled
}

// contrasts returns a part's ratios. That of a marked comparison is nil, for unknown, so only the others can decide
// the part. In an obstructed part they are all unknown.
func (p part) contrasts(seeds int) (raw, scaled []*verdict.Contrast) {
	for _, comparison := range p.Comparisons {
		if p.obstructed || len(comparison.Marks) > 0 {
			comparison = results.Comparison{}
		}
		raw = append(raw, comparison.Raw.WithSeeds(seeds))
		scaled = append(scaled, comparison.Scaled.WithSeeds(seeds))
	}
	return raw, scaled
}

// findObstacle gives a part its reason, if something prevents a verdict or some of its ratios are marked.
func (j *judge) findObstacle(p *part) {
	if len(p.Comparisons) == 0 {
		return
	}
	var marks []string
	anyZero := false
	for _, comparison := range p.Comparisons {
		marks = append(marks, comparison.Marks...)
		anyZero = anyZero || len(comparison.Marks) == 0 && comparison.Raw == nil
	}
	p.Reason = j.obstacle(p.models)
	if p.Reason == "" && anyZero {
		p.Reason = zeroDistance
	}
	p.obstructed = p.Reason != ""
	if !p.obstructed && marks != nil {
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

package results

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/corrupt"
	"cfrlab/lib/margin"
	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// Package claims replaces this whole file. Delete it once lib/study calls that package.

// Settle judges the study.
func (s *Study) Settle() {
	b := verdict.NewBootstrap(s.N)
	s.Record(s.judge(b), s.againstTwins(b))
}

// court weighs the rows of a study.
type court struct {
	*Study
	bootstrap *verdict.Bootstrap
}

// group is some rows, by the name that a comparison gives them.
type group struct {
	name    string
	filters []Filter
}

func (c court) compare(first, second group) Comparison {
	contrast := func(scaled bool) *verdict.Contrast {
		var samples [2]verdict.Sample
		for i, g := range []group{first, second} {
			filters := slices.Clone(g.filters)
			for k := range filters {
				filters[k].Scaled = scaled
			}
			samples[i] = c.Sample(filters...)
		}
		return c.bootstrap.Compare(samples[0], samples[1])
	}
	return Comparison{first.name, second.name, contrast(false), contrast(true)}
}

// counterfactuals is a model's rows under do on each single variable.
func (c court) counterfactuals(name, model string, corruptions ...string) group {
	g := group{name: name}
	for _, variable := range c.Scores.Graph().Names() {
		g.filters = append(g.filters, Filter{Model: model, Intervention: variable, Corruptions: corruptions})
	}
	return g
}

func reconstructions(model string) group {
	return group{model, []Filter{{Model: model, Intervention: None}}}
}

// eachCausal has a part for each causal model.
func (c court) eachCausal(comparisons func(model string) []Comparison) (parts []Part, reason string) {
	for _, model := range c.Models {
		if c.Causal(model) {
			parts = append(parts, Part{Name: model, Comparisons: comparisons(model)})
		}
	}
	if parts == nil {
		reason = "it needs a causal model"
	}
	return parts, reason
}

// beats has a part for each pair of models, of which the first should be the more robust.
func (c court) beats(rows func(model string) group, pairs ...[2]string) (parts []Part) {
	for _, pair := range pairs {
		p := Part{Name: pair[0] + " over " + pair[1], Comparisons: []Comparison{}}
		if slices.Contains(c.Models, pair[0]) && slices.Contains(c.Models, pair[1]) {
			p.Comparisons = append(p.Comparisons, c.compare(rows(pair[0]), rows(pair[1])))
		} else {
			p.Reason = "the study lacks " + strings.Join(slices.DeleteFunc(slices.Clone(pair[:]), func(m string) bool { return slices.Contains(c.Models, m) }), " and ")
		}
		parts = append(parts, p)
	}
	return parts
}

// variablePairs compares do on each variable with do on each that follows it in the ranking by ERS.
func (c court) variablePairs(model string, corruptions []string, tiesToo bool) []Comparison {
	rows := func(variable string) group {
		return group{Do(variable), []Filter{{Model: model, Intervention: variable, Corruptions: corruptions}}}
	}
	all := []Comparison{}
	for i, higher := range c.Scores.Variables {
		for _, lower := range c.Scores.Variables[i+1:] {
			if tiesToo || higher.Rank != lower.Rank {
				all = append(all, c.compare(rows(higher.Name), rows(lower.Name)))
			}
		}
	}
	return all
}

func (c court) differ() ([]Part, string) {
	if len(c.Scores.Variables) < 2 {
		return nil, "it needs two variables"
	}
	return c.eachCausal(func(model string) []Comparison { return c.variablePairs(model, nil, true) })
}

func (c court) followsERS() ([]Part, string) {
	switch {
	case len(c.Noises()) < 4:
		return nil, "it needs the four noise corruptions"
	case c.Scores.Variables[len(c.Scores.Variables)-1].Rank == 1:
		return nil, "all variables have the same ERS"
	}
	return c.eachCausal(func(model string) []Comparison { return c.variablePairs(model, c.Noises(), false) })
}

func (c court) extremes() ([]Part, string) {
	const least = "jpeg_compression"
	most, papers := map[string]string{"pendulum": "contrast", "celeba-smile": "frost"}[c.Benchmark], corrupt.Names(corrupt.Papers())
	switch {
	case most == "":
		return nil, "it is a claim about Pendulum and CelebA(SMILE), under their own graphs"
	case slices.ContainsFunc(papers, func(name string) bool { return !slices.Contains(c.Corruptions, name) }):
		return nil, "it needs the papers' 16 corruptions"
	}
	return c.eachCausal(func(model string) (all []Comparison) {
		under := func(name string) group { return c.counterfactuals(name, model, name) }
		for _, other := range papers {
			if other != least {
				all = append(all, c.compare(under(least), under(other)))
			}
			if other != least && other != most {
				all = append(all, c.compare(under(other), under(most)))
			}
		}
		return all
	})
}

func (c court) dearFirst() ([]Part, string) {
	return c.beats(func(model string) group { return c.counterfactuals(model, model) }, [2]string{"dear", "causalvae"}, [2]string{"dear", "scmvae"}), ""
}

func (c court) twinsOn(benchmark, title string, pairs ...[2]string) func() ([]Part, string) {
	return func() ([]Part, string) {
		if c.Benchmark != benchmark {
			return nil, "it is a claim about " + title + ", under its own graph"
		}
		return c.beats(reconstructions, pairs...), ""
	}
}

// judge applies the rule of docs/method.md to claims C1 to C6.
func (s *Study) judge(b *verdict.Bootstrap) (claims []Claim) {
	c := court{s, b}
	differ := func(_ int, contrasts ...*verdict.Contrast) verdict.Verdict { return verdict.Differ(contrasts...) }
	for i, stated := range []struct {
		statement string
		parts     func() ([]Part, string)
		rule      func(family int, contrasts ...*verdict.Contrast) verdict.Verdict
	}{
		{"Interventions on one model differ in robustness", c.differ, differ},
		{"Under noise, robustness follows cumulative ERS", c.followsERS, verdict.Lower},
		{"JPEG hurts least; contrast most on Pendulum, frost most on CelebA", c.extremes, verdict.Lower},
		{"DEAR's counterfactuals are more robust than CausalVAE's and SCM-VAE's", c.dearFirst, verdict.Lower},
		{"On Pendulum, VAE beats CausalVAE, BiGAN beats DEAR, and SCM-VAE beats VAE and CausalVAE", c.twinsOn("pendulum", "Pendulum",
			[2]string{"vae", "causalvae"}, [2]string{"bigan", "dear"}, [2]string{"scmvae", "vae"}, [2]string{"scmvae", "causalvae"}), verdict.Lower},
		{"On CelebA(BEARD) the causal models beat their twins", c.twinsOn("celeba-beard", "CelebA(BEARD)",
			[2]string{"causalvae", "vae"}, [2]string{"scmvae", "vae"}, [2]string{"dear", "bigan"}), verdict.Lower},
	} {
		claim := Claim{ID: fmt.Sprint("C", i+1), Statement: stated.statement, Setting: s.Conditions()}
		claim.Parts, claim.Reason = stated.parts()
		c.decide(&claim, stated.rule)
		claims = append(claims, claim)
	}
	return claims
}

func (c court) decide(claim *Claim, rule func(int, ...*verdict.Contrast) verdict.Verdict) {
	family := 0
	for _, p := range claim.Parts {
		family += len(p.Comparisons)
	}
	var raws, scaleds []verdict.Verdict
	reasons := []string{claim.Reason}
	for k := range claim.Parts {
		p := &claim.Parts[k]
		var raw, scaled []*verdict.Contrast
		for _, comparison := range p.Comparisons {
			raw, scaled = append(raw, comparison.Raw), append(scaled, comparison.Scaled)
		}
		p.Raw, p.Scaled = rule(family, raw...), rule(family, scaled...)
		if obstacle := c.obstacle(strings.Split(p.Name, " over ")); obstacle != "" && p.Raw != verdict.NotTested {
			p.Raw, p.Scaled, p.Reason = verdict.Inconclusive, verdict.Inconclusive, obstacle
		}
		if !slices.Contains(reasons, p.Reason) {
			reasons = append(reasons, p.Reason)
		}
		p.agree()
		raws, scaleds = append(raws, p.Raw), append(scaleds, p.Scaled)
	}
	claim.Raw, claim.Scaled = verdict.All(raws...), verdict.All(scaleds...)
	claim.Reason = strings.Join(slices.DeleteFunc(reasons, func(reason string) bool { return reason == "" }), "; ")
	claim.Parts = append([]Part{}, claim.Parts...)
	claim.agree()
}

func (j *Judgement) agree() {
	if j.Verdict = verdict.Agreed(j.Raw, j.Scaled); j.Raw != j.Scaled {
		j.Reason = strings.TrimPrefix(j.Reason+"; raw and scaled distances disagree", "; ")
	}
}

const tooFewSeeds = "a verdict needs two seeds or more"

// obstacle is why no distances could decide a comparison of these models, if there is a reason.
func (c court) obstacle(models []string) string {
	sides := map[int]bool{}
	for _, card := range c.Cards {
		if !slices.Contains(models, card.Model) {
			continue
		}
		if sides[card.Side] = true; card.Collapsed {
			return card.Model + " collapsed"
		}
	}
	switch {
	case len(sides) > 1:
		return "the models work at different sizes"
	case len(c.Seeds) < 2:
		return tooFewSeeds
	}
	return ""
}

func (s *Study) againstTwins(b *verdict.Bootstrap) []TwinResult {
	all := []TwinResult{}
	for _, family := range Families() {
		for _, model := range family.Causal {
			for _, twin := range family.Twins() {
				if !slices.Contains(s.Models, model) || !slices.Contains(s.Twins, twin) {
					continue
				}
				r := TwinResult{model, twin, court{s, b}.compare(reconstructions(model), reconstructions(twin)).Raw, 0}
				for _, name := range s.Corruptions {
					own, _ := s.Spread(Filter{Model: model, Intervention: None, Corruptions: []string{name}})
					if other, _ := s.Spread(Filter{Model: twin, Intervention: None, Corruptions: []string{name}}); own < other {
						r.Wins++
					}
				}
				all = append(all, r)
			}
		}
	}
	return all
}

// NewLambda1Sweep judges C7 on the measured margins alone, since it holds of certificates by construction.
func NewLambda1Sweep(reports [][]*margin.Report) *Lambda1Sweep {
	first := reports[0][0]
	claim := Claim{
		ID: "C7", Statement: "With equal Lipschitz constants, a lower λ₁ gives a larger margin",
		Setting: fmt.Sprintf("%s, held to %v; %d seeds", first.Describe(), first.Lipschitz, len(reports[0])),
	}
	b, part := verdict.NewBootstrap(first.N), Part{Name: "measured margins"}
	name := func(k int) string { return "λ₁ = " + table.Number(reports[k][0].Interventions[0].Gain.Upper) }
	var contrasts []*verdict.Contrast
	for k := 1; k < len(reports); k++ {
		contrasts = append(contrasts, b.Compare(geometricMeans(reports[k]), geometricMeans(reports[k-1])))
		part.Comparisons = append(part.Comparisons, Comparison{name(k), name(k - 1), contrasts[k-1], contrasts[k-1]})
	}
	v := verdict.Lower(len(contrasts), contrasts...)
	switch {
	case slices.ContainsFunc(slices.Concat(reports...), (*margin.Report).Collapsed):
		v, part.Reason = verdict.Inconclusive, "a model collapsed"
	case len(reports[0]) < 2:
		part.Reason = tooFewSeeds
	}
	part.Verdict, part.Raw, part.Scaled = v, v, v
	claim.Judgement, claim.Parts = part.Judgement, []Part{part}
	return &Lambda1Sweep{reports, claim}
}

func geometricMeans(reports []*margin.Report) (sample verdict.Sample) {
	for _, r := range reports {
		measured := r.Interventions[0].Measured
		mean := verdict.Mean{Value: stat.GeometricMean(measured, nil)}
		for _, value := range measured {
			mean.Influence = append(mean.Influence, float32(mean.Value*math.Log(value/mean.Value)))
		}
		sample = append(sample, mean)
	}
	return sample
}

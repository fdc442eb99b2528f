// Package claims judges the papers' claims on what a study measured.
//
// Each claim is a set of comparisons, and each comparison is a ratio of two mean distances:
//
//	ratio = the distance that should be lower / the distance that should be higher
//
// Package verdict turns the ratios and their intervals into a verdict, and package results stores it.
// Read claims.go first, which states claims C1 to C6, and then judge.go. C7 is in lambda.go.
package claims

import (
	"slices"
	"strings"

	"cfrlab/lib/corrupt"
	"cfrlab/lib/results"
	"cfrlab/lib/verdict"
)

// claim is one of the papers' claims, and how to test it.
type claim struct {
	id, statement string
	// parts returns the comparisons to make, or else the reason why the study cannot test the claim.
	parts func(*judge) (parts []part, reason string)
	rule  rule
}

// rule judges one part from its ratios. family is the number of ratios in the whole claim.
type rule func(family int, contrasts ...*verdict.Contrast) verdict.Verdict

// part is a claim on one model, or on one pair of them.
type part struct {
	results.Part
	models []string
	// missing are those of the models that the study lacks.
	missing []string
	// obstructed says that no distances could decide the part.
	obstructed bool
}

// pair is two built-in models, of which the first should be the more robust.
type pair struct{ better, worse string }

var studyClaims = []claim{
	{
		id:        results.DifferenceClaim,
		statement: "Interventions on one model differ in robustness",
		parts:     (*judge).interventionsDiffer,
		rule:      func(_ int, contrasts ...*verdict.Contrast) verdict.Verdict { return verdict.Differ(contrasts...) },
	},
	{
		id:        "C2",
		statement: "Under noise, robustness follows cumulative ERS",
		parts:     (*judge).robustnessFollowsERS,
		rule:      verdict.Lower,
	},
	{
		id:        "C3",
		statement: "JPEG hurts least; contrast most on Pendulum, frost most on CelebA",
		parts:     (*judge).mildestAndWorstCorruption,
		rule:      verdict.Lower,
	},
	{
		id:        "C4",
		statement: "DEAR's counterfactuals are more robust than CausalVAE's and SCM-VAE's",
		parts:     (*judge).dearIsMostRobust,
		rule:      verdict.Lower,
	},
	{
		id:        "C5",
		statement: "On Pendulum, VAE beats CausalVAE, BiGAN beats DEAR, and SCM-VAE beats VAE and CausalVAE",
		parts:     (*judge).twinsOnPendulum,
		rule:      verdict.Lower,
	},
	{
		id:        "C6",
		statement: "On CelebA(BEARD) the causal models beat their twins",
		parts:     (*judge).twinsOnBeards,
		rule:      verdict.Lower,
	},
}

func (j *judge) interventionsDiffer() ([]part, string) {
	if len(j.study.Scores.Variables) < 2 {
		return nil, "it needs two variables"
	}
	return j.eachCausalModel(func(model string) ([]results.Comparison, string) {
		variables := j.measuredVariables(model)
		var all []results.Comparison
		for i, first := range variables {
			for _, second := range variables[i+1:] {
				all = append(all, j.compare(underDo(model, first, nil), underDo(model, second, nil)))
			}
		}
		return all, "it needs two variables"
	})
}

func (j *judge) robustnessFollowsERS() ([]part, string) {
	if !j.study.HasAllNoises() {
		return nil, "it needs the four noise corruptions"
	}
	noises := j.study.Noises()
	return j.eachCausalModel(func(model string) ([]results.Comparison, string) {
		predictions := j.study.Predictions(model)
		if len(predictions) == 0 {
			return nil, "the graph that " + model + " discovered is unknown"
		}
		var all []results.Comparison
		for i, higher := range predictions {
			for _, lower := range predictions[i+1:] {
				if higher.Rank != lower.Rank {
					first := underDo(model, higher.Variable, noises)
					all = append(all, j.compare(first, underDo(model, lower.Variable, noises)))
				}
			}
		}
		return all, "all variables have the same ERS"
	})
}

// The corruptions that paper 1 found the mildest and, on each benchmark, the worst.
const mildestCorruption = "jpeg_compression"

var worstCorruption = map[string]string{"pendulum": "contrast", "celeba-smile": "frost"}

func (j *judge) mildestAndWorstCorruption() ([]part, string) {
	worst, stated := worstCorruption[j.study.Benchmark]
	if !stated {
		return nil, "it is a claim about Pendulum and CelebA(SMILE), under their own graphs"
	}
	corruptions := corrupt.Names(corrupt.Papers())
	for _, name := range corruptions {
		if !slices.Contains(j.study.Corruptions, name) {
			return nil, "it needs the papers' 16 corruptions"
		}
	}
	return j.eachCausalModel(func(model string) ([]results.Comparison, string) {
		under := func(corruption string) selection {
			return j.counterfactuals(corruption, model, []string{corruption})
		}
		var all []results.Comparison
		for _, other := range corruptions {
			if other == mildestCorruption {
				continue
			}
			all = append(all, j.compare(under(mildestCorruption), under(other)))
			if other != worst {
				all = append(all, j.compare(under(other), under(worst)))
			}
		}
		return all, ""
	})
}

func (j *judge) dearIsMostRobust() ([]part, string) {
	rows := func(model string) selection { return j.counterfactuals(model, model, nil) }
	return j.eachPair(rows, pair{better: "dear", worse: "causalvae"}, pair{better: "dear", worse: "scmvae"}), ""
}

func (j *judge) twinsOnPendulum() ([]part, string) {
	if j.study.Benchmark != "pendulum" {
		return nil, "it is a claim about Pendulum, under its own graph"
	}
	return j.eachPair(reconstructions,
		pair{better: "vae", worse: "causalvae"},
		pair{better: "bigan", worse: "dear"},
		pair{better: "scmvae", worse: "vae"},
		pair{better: "scmvae", worse: "causalvae"},
	), ""
}

func (j *judge) twinsOnBeards() ([]part, string) {
	if j.study.Benchmark != "celeba-beard" {
		return nil, "it is a claim about CelebA(BEARD), under its own graph"
	}
	return j.eachPair(reconstructions,
		pair{better: "causalvae", worse: "vae"},
		pair{better: "scmvae", worse: "vae"},
		pair{better: "dear", worse: "bigan"},
	), ""
}

// eachCausalModel makes a part for each causal model.
// comparisons returns a model's comparisons, and the reason to give if there are none.
func (j *judge) eachCausalModel(comparisons func(model string) ([]results.Comparison, string)) ([]part, string) {
	var parts []part
	for _, model := range j.study.Models {
		if !j.study.Causal(model) {
			continue
		}
		made, reasonIfNone := comparisons(model)
		p := newPart(model, model)
		p.Comparisons = append(p.Comparisons, made...)
		if len(made) == 0 {
			p.Reason = reasonIfNone
		}
		parts = append(parts, p)
	}
	if parts == nil {
		return nil, "it needs a causal model"
	}
	return parts, ""
}

// eachPair makes a part for each pair of models.
func (j *judge) eachPair(rows func(model string) selection, pairs ...pair) []part {
	var parts []part
	for _, models := range pairs {
		p := newPart(models.better+" over "+models.worse, models.better, models.worse)
		p.missing = slices.DeleteFunc(slices.Clone(p.models), j.study.BuiltIn)
		p.Reason = lacking(p.missing)
		if len(p.missing) == 0 {
			p.Comparisons = append(p.Comparisons, j.compare(rows(models.better), rows(models.worse)))
		}
		parts = append(parts, p)
	}
	return parts
}

// lacking is the reason why a claim about some models is not tested, or "" if none is missing.
func lacking(missing []string) string {
	if len(missing) == 0 {
		return ""
	}
	return "the study lacks " + strings.Join(distinct(missing), " and ")
}

func newPart(name string, models ...string) part {
	return part{Part: results.Part{Name: name, Comparisons: []results.Comparison{}}, models: models}
}

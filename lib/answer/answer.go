// Package answer says in a few sentences what a study found: the most and the least robust model and intervention,
// the worst corruptions, and whether the models are any good. The report, the terminal and a cell all show it.
//
// Two things are compared by
//
//	ratio = the first's mean distance / the second's
//
// with a 95% interval from package verdict. One is called the more robust only if that interval leaves out 1,
// and only if it has no mark.
//
// Read answer.go first, and then ranking.go, which has that rule. sentences.go and quality.go word the findings.
package answer

import (
	"html"
	"slices"
	"strings"

	"cfrlab/lib/results"
	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// Answer is what a study found. nb.Show displays it.
type Answer struct {
	// Findings has one for each of these topics that applies: Models, Interventions, Corruptions, Reconstructions,
	// Quality and Limits.
	Findings []Finding

	study     *results.Study
	bootstrap *verdict.Bootstrap
	// paired says that the study has each image's influence. bounded says that it has each row's interval.
	paired, bounded bool
	// corruptions are those that models and interventions are ranked on.
	corruptions []string
	// subject is the model that the findings on interventions and corruptions are about.
	subject string
}

// Finding is a sentence or two on one topic.
type Finding struct{ Topic, Text string }

// Of returns the answer of a study, which may have been run or read from files.
func Of(s *results.Study) *Answer {
	a := &Answer{
		study: s, bootstrap: s.Bootstrap(), paired: s.HasInfluence(), bounded: s.HasIntervals(),
		corruptions: rankedCorruptions(s),
	}
	a.subject = a.chooseSubject()
	a.add("Models", a.onModels()...)
	a.add("Interventions", a.onInterventions()...)
	a.add("Corruptions", a.onCorruptions()...)
	a.add("Reconstructions", a.onReconstructions()...)
	a.add("Quality", a.onQuality()...)
	a.add("Limits", a.onLimits()...)
	return a
}

func (a *Answer) add(topic string, sentences ...string) {
	if len(sentences) > 0 {
		a.Findings = append(a.Findings, Finding{Topic: topic, Text: strings.Join(sentences, " ")})
	}
}

// rankedCorruptions lists those that no model trained on, or all if that leaves none.
func rankedCorruptions(s *results.Study) []string {
	unseen := slices.DeleteFunc(slices.Clone(s.Corruptions), func(corruption string) bool {
		return slices.ContainsFunc(s.Models, func(model string) bool { return s.Trained(model, corruption) })
	})
	if len(unseen) == 0 {
		return s.Corruptions
	}
	return unseen
}

// chooseSubject takes the unmarked model with the lowest distance. Failing that, it takes the first model that
// has no flaw as a whole, or else the first.
func (a *Answer) chooseSubject() string {
	models := a.mainModels()
	if ranked := a.rankModels(models, a.mainKind()).ranked; len(ranked) > 0 {
		return ranked[0].key
	}
	hasNoFlaw := func(model string) bool { return len(results.Flaws(a.study.CardsOf(model)...)) == 0 }
	return models[max(0, slices.IndexFunc(models, hasNoFlaw))]
}

// String lays the answer out for a terminal.
func (a *Answer) String() string {
	var paragraphs []string
	for _, f := range a.Findings {
		paragraphs = append(paragraphs, f.Topic+". "+table.Printable(f.Text)+"\n")
	}
	return strings.Join(paragraphs, "\n")
}

// HTML lays the answer out for a notebook or a page. Its classes stop MathJax from reading names as formulas.
func (a *Answer) HTML() string {
	page := `<div class="cfr-answer tex2jax_ignore mathjax_ignore" style="max-width:60em">`
	for _, f := range a.Findings {
		page += "<p><b>" + f.Topic + ".</b> " + html.EscapeString(f.Text) + "</p>"
	}
	return page + "</div>"
}

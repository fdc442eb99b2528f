package claims

import (
	"slices"

	"cfrlab/lib/results"
	"cfrlab/lib/verdict"
)

// selection is one side of a comparison: some rows of the study, and the name that tables give them.
type selection struct {
	name    string
	filters []results.Filter
}

func reconstructions(model string) selection {
	return selection{name: model, filters: []results.Filter{{Model: model, Intervention: results.None}}}
}

// underDo selects a model's rows under do on one variable. Nil corruptions means all.
func underDo(model, variable string, corruptions []string) selection {
	filter := results.Filter{Model: model, Intervention: variable, Corruptions: corruptions}
	return selection{name: results.Do(variable), filters: []results.Filter{filter}}
}

// counterfactuals selects a model's rows under do on each single variable. Nil corruptions means all.
func (j *judge) counterfactuals(name, model string, corruptions []string) selection {
	all := selection{name: name}
	for _, variable := range j.study.Scores.Graph().Names() {
		all.filters = append(all.filters, underDo(model, variable, corruptions).filters...)
	}
	return all
}

// measuredVariables lists the variables that a model has rows for, by their rank in the given graph.
func (j *judge) measuredVariables(model string) []string {
	measured := j.study.Measured(model)
	var variables []string
	for _, v := range j.study.Scores.Variables {
		if slices.Contains(measured, v.Name) {
			variables = append(variables, v.Name)
		}
	}
	return variables
}

// scaled is the same rows, with each distance scaled by spatial importance.
func (s selection) scaled() selection {
	s.filters = slices.Clone(s.filters)
	for k := range s.filters {
		s.filters[k].Scaled = true
	}
	return s
}

func (j *judge) compare(first, second selection) results.Comparison {
	return results.Comparison{
		First:  first.name,
		Second: second.name,
		Raw:    j.contrast(first, second),
		Scaled: j.contrast(first.scaled(), second.scaled()),
		Marks:  j.marks(slices.Concat(first.filters, second.filters)),
	}
}

// marks names the marks on some rows, as in "dear loses identity" and "in scmvae, smile: not learned".
func (j *judge) marks(filters []results.Filter) []string {
	var marks []string
	for _, model := range j.study.Models {
		var variables []string
		chosen := false
		for _, f := range filters {
			if f.Model == model {
				chosen = true
				variables = append(variables, j.study.Variables(f.Intervention)...)
			}
		}
		if !chosen {
			continue
		}
		for _, mark := range j.study.Marks(model, results.None) {
			marks = append(marks, model+" "+string(mark))
		}
		for _, text := range results.VariableMarks(j.study.CardsOf(model), variables...) {
			marks = append(marks, "in "+model+", "+text)
		}
	}
	return marks
}

func (j *judge) contrast(first, second selection) *verdict.Contrast {
	return j.bootstrap.Compare(j.study.Sample(first.filters...), j.study.Sample(second.filters...))
}

// againstTwins compares the reconstructions of each built-in causal model with those of its twins.
func (j *judge) againstTwins() []results.TwinResult {
	all := []results.TwinResult{}
	for _, family := range results.Families() {
		for _, model := range family.Causal {
			for _, twin := range family.Twins() {
				if j.study.BuiltIn(model) && j.study.BuiltIn(twin) {
					all = append(all, j.againstTwin(model, twin))
				}
			}
		}
	}
	return all
}

func (j *judge) againstTwin(model, twin string) results.TwinResult {
	distance := func(model, corruption string) float64 {
		filter := results.Filter{Model: model, Intervention: results.None, Corruptions: []string{corruption}}
		mean, _ := j.study.Spread(filter)
		return mean
	}
	result := results.TwinResult{
		Model: model, Marks: j.study.Marks(model, results.None),
		Twin: twin, TwinMarks: j.study.Marks(twin, results.None),
	}
	result.Contrast = j.contrast(reconstructions(model), reconstructions(twin))
	for _, corruption := range j.study.Corruptions {
		if len(result.Marks) == 0 && distance(model, corruption) < distance(twin, corruption) {
			result.Wins++
		}
	}
	return result
}

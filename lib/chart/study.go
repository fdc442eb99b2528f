package chart

import (
	"fmt"
	"math"
	"slices"

	"cfrlab/internal/names"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// spreadCaption starts the caption of a chart of a study's mean distances.
func spreadCaption(s *results.Study) string {
	if len(s.Severities) < 2 {
		return "Lower is more robust. There is one severity, so there are no whiskers. "
	}
	return "Lower is more robust. Whiskers are ± one standard deviation over severities, cut off at 0. "
}

// ByCorruption draws paper 1's Figures 5 to 7: one model's distance under each corruption, for do on
// each variable. The paper's figures are [Chart.Scaled]. A category has the mean over its values.
func ByCorruption(s *results.Study, model string) *Chart {
	model, err := measuredModel(s, model)
	if err != nil {
		return failed("robustness by corruption", "%w", err)
	}
	interventions := s.Measured(model)
	if len(interventions) > 1 { // reconstruction is shown only for a model that has no do
		interventions = slices.DeleteFunc(interventions, func(name string) bool { return name == results.None })
	}
	return studyChart(s, func(v view) *Chart {
		var all []Series
		for _, intervention := range interventions {
			series := v.overCorruptions(results.Filter{Model: model, Intervention: intervention})
			series.Name = table.Marked(s.Pooled(intervention), s.Marks(model, intervention)...)
			series.Colour = interventionColour(s, intervention)
			all = append(all, series)
		}
		shows := ": each intervention"
		if !v.scaled {
			shows += ", raw"
		}
		shows += v.titleEnd()
		c := Bars(Axes{Title: s.Label(model) + shows, X: "corruption", Y: s.Measure()}, s.Corruptions, all...)
		c.figure.name = model + shows
		c.figure.subject = model
		c.Caption = spreadCaption(s) + v.setting(model)
		return c
	})
}

// Interventions is [ByCorruption], and [Chart.Scaled] if scaled is set.
func Interventions(s *results.Study, model string, scaled bool) *Chart {
	if scaled {
		return ByCorruption(s, model).Scaled()
	}
	return ByCorruption(s, model)
}

// measuredModel returns a model's name as the study spells it.
func measuredModel(s *results.Study, model string) (string, error) {
	i, err := names.Find("model", model, s.Models)
	if err != nil {
		return "", err
	}
	if len(s.Measured(s.Models[i])) == 0 {
		return "", fmt.Errorf("the study has no distances of %s", s.Models[i])
	}
	return s.Models[i], nil
}

// interventionColour is the colour of the variable that is set, and "" for a joint intervention or for none.
func interventionColour(s *results.Study, intervention string) string {
	if s.Scores == nil || intervention == results.None {
		return ""
	}
	if v := slices.Index(s.Scores.Graph().Names(), intervention); v >= 0 {
		return Colour(v)
	}
	return ""
}

// addMean adds the mean of count values, and their deviation unless there is only one.
func (s *Series) addMean(mean, deviation float64, count int) {
	if count < 2 {
		s.Add(mean)
		return
	}
	s.AddWithSpread(mean, deviation)
}

// addMean adds to a series the mean of the rows that f chooses, with its deviation over severities.
func (v view) addMean(series *Series, f results.Filter) {
	mean, deviation := v.spread(f)
	series.addMean(mean, deviation, len(v.study.Severities))
}

// overCorruptions has a value for each corruption, from the rows that f chooses.
func (v view) overCorruptions(f results.Filter) Series {
	var series Series
	for _, corruption := range v.study.Corruptions {
		f.Corruptions = []string{corruption}
		v.addMean(&series, f)
		var marks []string
		if v.study.Trained(f.Model, corruption) {
			marks = []string{results.TrainedOnMark}
		}
		series.Marks = append(series.Marks, marks)
	}
	return series
}

// overInterventions has a value for each case of each intervention, from the rows that f chooses.
func (v view) overInterventions(f results.Filter) Series {
	var series Series
	for _, one := range v.cases(v.study.Interventions) {
		f.Intervention = one.Intervention
		f.Value = one.Value
		v.addMean(&series, f)
		marks := allMarks(v.study.CardsOf(f.Model), v.study.Variables(one.Intervention)...)
		if trained := results.TrainedOnText(v.study.TrainedAmong(f.Model, f.Corruptions)); trained != "" {
			marks = append(marks, trained)
		}
		series.Marks = append(series.Marks, marks)
	}
	return series
}

// allMarks lists the marks of a model and of some of its variables. A chart of one series has no legend to show any.
func allMarks(cards []results.Card, variables ...string) []string {
	var texts []string
	for _, mark := range results.MarksOf(cards) {
		texts = append(texts, string(mark))
	}
	return append(texts, results.VariableMarks(cards, variables...)...)
}

// Robustness draws each intervention's mean distance over the given corruptions, or over all.
// A category has bars for each of its values. For a single model it draws the scaled distances beside the raw ones.
func Robustness(s *results.Study, corruptions ...string) *Chart {
	chosen, err := chooseCorruptions(s, corruptions)
	if err != nil {
		return failed("robustness", "%w", err)
	}
	title := "Robustness to " + describeCorruptions(s, chosen)
	return studyChart(s, func(v view) *Chart {
		var all []Series
		for _, model := range s.Models {
			series := v.overInterventions(results.Filter{Model: model, Corruptions: chosen})
			series.Name = s.Label(model)
			if !slices.Contains(s.Own, model) {
				series.Colour = ModelColour(model)
			}
			all = append(all, series)
		}
		if len(s.Models) == 1 && !v.scaled {
			all = rawAndScaled(v, all[0], chosen)
		}
		axes := Axes{Title: title + v.titleEnd(), X: "intervention", Y: s.Measure()}
		c := Bars(axes, Labels(v.cases(s.Interventions)...), all...)
		c.Caption = spreadCaption(s) + v.setting(s.Models...)
		return c
	})
}

// rawAndScaled sets the scaled distances of a study's only model beside its raw ones.
func rawAndScaled(v view, raw Series, corruptions []string) []Series {
	v.scaled = true
	scaled := v.overInterventions(results.Filter{Model: v.study.Models[0], Corruptions: corruptions})
	scaled.Name = raw.Name + ", scaled"
	if raw.Colour != grey {
		scaled.Colour = grey
	}
	raw.Name += ", raw"
	return []Series{raw, scaled}
}

// chooseCorruptions returns the wanted corruptions as the study spells them, or nil for all.
func chooseCorruptions(s *results.Study, wanted []string) ([]string, error) {
	if wanted != nil && len(wanted) == 0 {
		return nil, fmt.Errorf("the list of corruptions is empty: the study has %s", names.List(s.Corruptions))
	}
	var chosen []string
	for _, name := range wanted {
		i, err := names.Find("corruption", name, s.Corruptions)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, s.Corruptions[i])
	}
	return chosen, nil
}

// describeCorruptions names the chosen corruptions, which are all of the study's if chosen is nil.
func describeCorruptions(s *results.Study, chosen []string) string {
	switch {
	case chosen != nil:
		return results.Setting{Corruptions: chosen}.DescribeCorruptions()
	case len(s.Corruptions) > 2:
		return fmt.Sprintf("all %d corruptions", len(s.Corruptions))
	}
	return s.DescribeCorruptions()
}

// Twins draws paper 2's Figures 3 and 4: the reconstructions of causal models beside their twins'.
// There is a chart for each family of which the study has both.
func Twins(s *results.Study) Panels {
	v := view{study: s, c: s.C}
	p := Panels{Caption: spreadCaption(s) + v.setting(s.Models...)}
	for _, family := range results.Families() {
		causal := v.reconstructions(family.Causal)
		twins := v.reconstructions(family.Twins())
		if causal != nil && twins != nil {
			name := family.Name + " models: causal against plain"
			axes := Axes{Title: name + ", on reconstructions", X: "corruption", Y: s.Measure()}
			c := Bars(axes, s.Corruptions, slices.Concat(twins, causal)...)
			c.figure.name = name
			p.Charts = append(p.Charts, c)
		}
	}
	if p.Charts == nil {
		p.Charts = []*Chart{failed("twins", "the study needs a built-in causal model and its twin")}
	}
	return p
}

// reconstructions has a series for each of the built-in models that the study measured.
func (v view) reconstructions(models []string) []Series {
	var all []Series
	for _, model := range models {
		measured := slices.Contains(v.study.Measured(model), results.None)
		if !measured || slices.Contains(v.study.Own, model) {
			continue
		}
		series := v.overCorruptions(results.Filter{Model: model, Intervention: results.None})
		series.Name = v.study.Label(model)
		series.Colour = ModelColour(model)
		all = append(all, series)
	}
	return all
}

// Evidence draws each hypothesis's counterfactual error, where the truth is known, and its distance under corruption.
func Evidence(e *results.Evidence) Panels {
	if len(e.Hypotheses) == 0 {
		return Beside(failed("evidence", "there are no hypotheses"))
	}
	var interventions []string
	for _, v := range e.Hypotheses[0].Variables { // every hypothesis lists them in the same order
		interventions = append(interventions, e.Pooled(v.Name))
	}
	var allErrors, allDistances []Series
	for _, h := range e.Hypotheses {
		errors := Series{Name: h.Label()}
		distances := Series{Name: h.Label()}
		for _, v := range h.Variables {
			distances.addMean(v.Distance.Mean, v.Distance.SD, len(e.Seeds))
			distances.Marks = append(distances.Marks, allMarks(h.Quality, v.Name))
			if v.Error == nil {
				errors.addMean(math.NaN(), math.NaN(), len(e.Seeds))
			} else {
				errors.addMean(v.Error.Mean, v.Error.SD, len(e.Seeds))
			}
		}
		allErrors = append(allErrors, errors)
		allDistances = append(allDistances, distances)
	}

	whiskers := "Whiskers are ± one standard deviation over seeds. "
	if len(e.Seeds) < 2 {
		whiskers = "There is one seed, so there are no whiskers. "
	}
	caption := "Lower is better. " + whiskers +
		markCaption(e.HasMarks()) + trainedOnCaption(e.Setting, e.Models) + "Setting: " + e.Describe() + "."
	p := Panels{Caption: caption}
	if anyValue(allErrors, finite) {
		axes := Axes{Title: "How right the counterfactuals are", X: "intervention", Y: "counterfactual error"}
		p.Charts = append(p.Charts, Bars(axes, interventions, allErrors...))
	}
	title := "How far the counterfactuals move under " + e.DescribeCorruptions()
	axes := Axes{Title: title, X: "intervention", Y: e.Measure()}
	p.Charts = append(p.Charts, Bars(axes, interventions, allDistances...))
	return p
}

// Examples draws the images on a model's card.
func Examples(card results.Card) *Chart {
	const format = "Counterfactuals of %s, seed %d"
	title := fmt.Sprintf(format, card.Label(), card.Seed)
	if len(card.Examples) == 0 {
		return failed(title, "the card has no images, which a saved study does not keep")
	}
	labels := []string{"input", results.Do(results.None)}
	var variables []string
	for _, e := range card.Effects {
		label := e.Do()
		if results.VariableMarks([]results.Card{card}, e.Variable) != nil {
			label += " " + dagger
		}
		labels = append(labels, label)
		variables = append(variables, e.Variable)
	}
	rows := make([]Row, min(len(labels), len(card.Examples)))
	for r := range rows {
		rows[r] = Row{Label: labels[r], Images: card.Examples[r]}
	}
	c := Images(title, nil, rows...)
	c.figure.name = fmt.Sprintf(format, card.Model, card.Seed)
	c.figure.subject = card.Model
	c.figure.addFootnotes(results.VariableMarks([]results.Card{card}, variables...)...)
	return c
}

package chart

import (
	"fmt"
	"slices"
	"strings"

	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// view says which of a study's distances a chart shows.
type view struct {
	study  *results.Study
	c      float64
	scaled bool
}

// studyChart draws a study's raw distances at its first c, and lets the chart be drawn again in another view.
func studyChart(s *results.Study, draw func(view) *Chart) *Chart {
	first := &Chart{redraw: draw}
	return first.in(view{study: s, c: s.C})
}

func (c *Chart) in(v view) *Chart {
	next := c.redraw(v)
	next.view = v
	next.redraw = c.redraw
	return next
}

// Scaled returns the chart with each distance multiplied by its intervention's spatial importance, as in paper 1.
// It applies to [ByCorruption], [Robustness] and [Grid].
func (c *Chart) Scaled() *Chart {
	if refused := c.unlessOfStudy("Scaled"); refused != nil {
		return refused
	}
	v := c.view
	v.scaled = true
	return c.in(v)
}

// AtC returns the chart for the interventions that set a variable to value, which must be one of the study's
// values of c. Without it a chart shows the first. It applies to [ByCorruption], [Robustness] and [Grid].
func (c *Chart) AtC(value float64) *Chart {
	if refused := c.unlessOfStudy("AtC"); refused != nil {
		return refused
	}
	v := c.view
	if !slices.Contains(v.valuesOfC(), value) {
		measured := strings.Join(Labels(v.valuesOfC()...), ", ")
		return failed(c.figure.title, "the study has no c = %v: it measured c = %s", value, measured)
	}
	v.c = value
	return c.in(v)
}

// unlessOfStudy returns a failed chart, unless c is one of a study's distances.
func (c *Chart) unlessOfStudy(method string) *Chart {
	switch {
	case c.err != nil:
		return c
	case c.redraw == nil:
		return failed(c.figure.title, "%s applies only to ByCorruption, Robustness and Grid", method)
	}
	return nil
}

func (v view) valuesOfC() []float64 {
	if len(v.study.Values) == 0 {
		return []float64{v.study.C}
	}
	return v.study.Values
}

// spread is the mean of the view's rows that f chooses, and their standard deviation over severities.
func (v view) spread(f results.Filter) (mean, deviation float64) {
	f.C = &v.c
	f.Scaled = v.scaled
	return v.study.Spread(f)
}

// cases lists those of some interventions at the view's c.
func (v view) cases(interventions []string) (all []results.Case) {
	for _, intervention := range interventions {
		all = append(all, v.study.Cases(intervention, v.c)...)
	}
	return all
}

// variableMarks is those of a model under some interventions, such as "smile: not learned", or "" if it has none.
func (v view) variableMarks(model string, interventions ...string) string {
	var variables []string
	for _, intervention := range interventions {
		variables = append(variables, v.study.Variables(intervention)...)
	}
	return table.JoinMarks(results.VariableMarks(v.study.CardsOf(model), variables...))
}

// titleEnd names the view. It names c only if the study has several.
func (v view) titleEnd() string {
	text := ""
	if v.scaled {
		text += ", scaled by area"
	}
	if len(v.valuesOfC()) > 1 {
		text += fmt.Sprintf(", c = %v", v.c)
	}
	return text
}

// setting is the end of the caption of a chart of some models.
func (v view) setting(models ...string) string {
	setting := v.study.Setting
	setting.C = v.c
	notes := markCaption(slices.ContainsFunc(models, v.study.HasMarks)) + trainedOnCaption(setting, models)
	return notes + "Setting: " + setting.Describe() + "."
}

func trainedOnCaption(s results.Setting, models []string) (text string) {
	for _, note := range s.TrainedOnNotes(models...) {
		text += note + " "
	}
	return text
}

func markCaption(marked bool) string {
	if marked {
		return results.MarkNote + " "
	}
	return ""
}

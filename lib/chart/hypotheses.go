package chart

import (
	"math"
	"slices"
	"strings"

	"cfrlab/lib/hypothesis"
	"cfrlab/lib/results"
)

// Panels is several charts side by side.
type Panels struct {
	Charts  []*Chart
	Caption string
}

// Beside sets charts side by side.
func Beside(charts ...*Chart) Panels { return Panels{Charts: charts} }

// Err is the reason why a chart could not be drawn, if any.
func (p Panels) Err() error {
	for _, c := range p.Charts {
		if c.err != nil {
			return c.err
		}
	}
	return nil
}

// String names the charts.
func (p Panels) String() string {
	var names []string
	for _, c := range p.Charts {
		names = append(names, c.String())
	}
	return strings.Join(names, "\n")
}

// HTML is the figure for a notebook or a page.
func (p Panels) HTML() string {
	page := ""
	for _, c := range p.Charts {
		page += `<div style="display:inline-block;vertical-align:top;max-width:100%;margin-right:8px">` + c.HTML() + "</div>"
	}
	return "<div>" + page + captionHTML(p.Caption) + "</div>"
}

// Hypotheses draws each graph of a comparison, with the edges that not all have picked out.
func Hypotheses(c *hypothesis.Comparison) Panels {
	disputed := map[[2]string]bool{}
	for _, d := range c.Edges {
		disputed[[2]string{d.From, d.To}] = slices.Contains(d.Weights, nil)
	}
	p := Panels{Caption: "Orange edges are not in every hypothesis. Deeper blue is a higher ERS."}
	for k, scores := range c.Scores {
		nodes, edges := scoreMarks(scores)
		for i, e := range scores.Edges {
			if edges[i].colour, edges[i].width = grey, 1.5; disputed[[2]string{e.From, e.To}] {
				edges[i].colour, edges[i].width = Colour(5), 3
			}
		}
		p.Charts = append(p.Charts, drawGraph(c.Names[k], scores.Graph(), nodes, edges, fullWidth/2-10))
		p.Charts[k].spec.CSV = edgeCSV(scores)
	}
	return p
}

// Evidence draws each hypothesis's counterfactual error, where the truth is known, and its distance under noise.
func Evidence(e *results.Evidence) Panels {
	var errors, distances []Series
	var categories []string
	for _, h := range e.Hypotheses {
		wrong, moved := Series{Name: h.Label()}, Series{Name: h.Label()}
		categories = nil
		for _, v := range h.Variables {
			categories = append(categories, results.Do(v.Name))
			moved.Values, moved.Spreads = append(moved.Values, v.Distance.Mean), append(moved.Spreads, v.Distance.SD)
			if wrong.Values, wrong.Spreads = append(wrong.Values, math.NaN()), append(wrong.Spreads, 0); v.Error != nil {
				wrong.Values[len(categories)-1], wrong.Spreads[len(categories)-1] = v.Error.Mean, v.Error.SD
			}
		}
		errors, distances = append(errors, wrong), append(distances, moved)
	}
	p := Panels{Caption: "Lower is better. Whiskers are ± one standard deviation over seeds. Setting: " + e.Describe() + "."}
	if anyValue(errors, finite) {
		p.Charts = append(p.Charts, Bars(Axes{"How right the counterfactuals are", "intervention", "counterfactual error"}, categories, errors...))
	}
	p.Charts = append(p.Charts, Bars(Axes{"How far noise moves them", "intervention", e.Measure()}, categories, distances...))
	return p
}

package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"cfrlab/internal/names"
	"cfrlab/internal/sheet"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// Grid draws every cell of a study for one model, averaged over seeds. All
// models of a study share one colour scale.
func Grid(s *results.Study, model string) *Chart {
	i, err := names.Find("model", model, s.Models)
	if err != nil {
		return failed("the grid", "%w", err)
	}
	model = s.Models[i]
	high := 0.0
	for _, r := range s.Rows {
		high = max(high, r.Distance)
	}
	low := high
	for _, r := range s.Rows {
		if r.Distance > 0 {
			low = min(low, r.Distance)
		}
	}
	colours := logScale(max(low, high*1e-6, 1e-30), max(high, 1e-30))

	measured := s.Measured(model)
	var severities, interventions []string
	for _, intervention := range measured {
		interventions = append(interventions, results.Do(intervention))
		for _, severity := range s.Severities {
			severities = append(severities, strconv.Itoa(severity))
		}
	}
	labels, widest := shorten(s.Corruptions, 160)
	f := frame{left: widest + 10, top: titleHeight + 22, height: 22 * float64(len(labels))}
	_, heading := shorten(interventions, 140)
	f.width = max(fullWidth-f.left-2, float64(len(interventions))*(heading+6))
	c := newChart(s.Measure()+" in every cell: "+s.Label(model), f.right()+2, f.bottom()+84)
	c.Caption = "Darker is less robust; the colour scale is logarithmic. Setting: " + s.Describe() + "."

	heat := charts.NewHeatMap()
	below := c.categories(c.xName(f, "severity", 0), f, f.bottom()+14, severities)
	heat.SetGlobalOptions(f.grid(), charts.WithXAxisOpts(below), charts.WithYAxisOpts(c.rowLabels(f, labels)),
		charts.WithVisualMapOpts(c.colourBar(f, colours)))
	above := c.categories(opts.XAxis{Position: "top"}, f, f.top-12, interventions)
	above.SplitLine = &opts.SplitLine{Show: opts.Bool(true)}
	heat.ExtendXAxis(above)

	var data []opts.HeatMapData
	var tips []string
	cells := [][]string{{"intervention", "corruption", "severity", "distance"}}
	width := f.width / float64(len(severities))
	for y, corruption := range s.Corruptions {
		for x := range severities {
			intervention, severity := measured[x/len(s.Severities)], s.Severities[x%len(s.Severities)]
			distance, _ := s.Spread(results.Filter{Model: model, Intervention: intervention, Corruptions: []string{corruption}, Severity: severity})
			if !finite(distance) {
				continue
			}
			share := max(0, colours.share(max(distance, 1e-300)))
			c.picture.rect(f.left+float64(x)*width+0.5, f.top+float64(y)*22+0.5, width-1, 21, sequential.at(share))
			data = append(data, opts.HeatMapData{Value: []any{x, y, math.Round(1000*share) / 1000}})
			cells = append(cells, []string{sheet.Text(intervention), sheet.Text(corruption), severities[x], strconv.FormatFloat(distance, 'g', 7, 64)})
			tips = append(tips, fmt.Sprintf("%s\n%s, severity %d\ndistance %s", results.Do(intervention), corruption, severity, table.Number(distance)))
		}
	}
	for k := range interventions {
		x := f.left + f.width*float64(k+1)/float64(len(interventions))
		c.picture.line("#fff", 5, point{x, f.top}, point{x, f.bottom()})
	}
	c.spec.Tips, c.spec.CSV = [][]string{tips}, string(sheet.Encode(cells))
	heat.AddSeries("distance", data)
	return c.finish(heat, nil)
}

// colourBar draws the key to a scale in the picture, and returns it for ECharts.
func (c *Chart) colourBar(f frame, colours scale) opts.VisualMap {
	const length = 140
	ticks := colours.ticks()
	low, high := tickLabel(ticks[0]), tickLabel(ticks[len(ticks)-1])
	left, top := f.left+(f.width-length)/2, f.bottom()+54
	for k := range 28 {
		c.picture.rect(left+5*float64(k), top, 5.5, 18, sequential.at(float64(k)/27))
	}
	c.picture.text(left-8, top+9, "end", low)
	c.picture.text(left+length+8, top+9, "start", high)
	return opts.VisualMap{
		Type: "continuous", Calculable: opts.Bool(false), Max: 1, Text: []string{high, low}, Orient: "horizontal",
		Left: px(left - textWidth(low) - 14), Top: px(top - 6), InRange: &opts.VisualMapInRange{Color: sequential.stops()},
	}
}

// Robustness draws each intervention's mean distance over the given
// corruptions, or over all. For a single model it also draws that scaled by spatial importance.
func Robustness(s *results.Study, corruptions ...string) *Chart {
	over := fmt.Sprintf("all %d corruptions", len(s.Corruptions))
	if corruptions != nil {
		corruptions = slices.Clone(corruptions)
		for k, name := range corruptions {
			i, err := names.Find("corruption", name, s.Corruptions)
			if err != nil {
				return failed("robustness", "%w", err)
			}
			corruptions[k] = s.Corruptions[i]
		}
		if over = strings.Join(corruptions, ", "); len(corruptions) > 1 && slices.Equal(corruptions, s.Noises()) {
			over = "noise"
		} else if len(corruptions) > 3 {
			over = fmt.Sprintf("%d corruptions", len(corruptions))
		}
	}
	var categories []string
	for _, intervention := range s.Interventions {
		categories = append(categories, results.Do(intervention))
	}
	var series []Series
	for _, model := range s.Models {
		for k, name := range []string{"raw", "scaled"} {
			if len(s.Models) > 1 { // the tables have their scaled distances
				if name = s.Label(model); k == 1 {
					continue
				}
			} else {
				name = s.Label(model) + ", " + name
			}
			one := Series{Name: name, Colour: []string{ModelColour(model), grey}[k]}
			for _, intervention := range s.Interventions {
				mean, deviation := s.Spread(results.Filter{Model: model, Intervention: intervention, Corruptions: corruptions, Scaled: k == 1})
				one.Values, one.Spreads = append(one.Values, mean), append(one.Spreads, deviation)
			}
			series = append(series, one)
		}
	}
	c := Bars(Axes{"Robustness to " + over, "intervention", s.Measure()}, categories, series...)
	c.Caption = spreadCaption + s.Describe() + "."
	return c
}

// Examples draws the images on a model's card.
func Examples(card results.Card) *Chart {
	labels := []string{"input", results.Do(results.None)}
	for _, e := range card.Effects {
		labels = append(labels, fmt.Sprintf("do(%s = %v)", e.Variable, e.C))
	}
	rows := make([]Row, min(len(labels), len(card.Examples)))
	for r := range rows {
		rows[r] = Row{labels[r], card.Examples[r]}
	}
	return Images(fmt.Sprintf("Counterfactuals of %s, seed %d", card.Label(), card.Seed), nil, rows...)
}

package chart

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"cfrlab/internal/names"
	"cfrlab/lib/ers"
	"cfrlab/lib/results"
)

// byCorruption is the mean and the spread over severities of some rows, under each corruption.
func byCorruption(s *results.Study, name, colour string, f results.Filter) Series {
	series := Series{Name: name, Colour: colour}
	for _, corruption := range s.Corruptions {
		f.Corruptions = []string{corruption}
		mean, deviation := s.Spread(f)
		series.Values, series.Spreads = append(series.Values, mean), append(series.Spreads, deviation)
	}
	return series
}

const spreadCaption = "Lower is more robust. Whiskers are ± one standard deviation over severities, cut off at 0. Setting: "

// Interventions draws paper 1's Figures 5 to 7: one model's distance under each corruption, for do on
// each variable. The paper's are scaled by spatial importance.
func Interventions(s *results.Study, model string, scaled bool) *Chart {
	i, err := names.Find("model", model, s.Models)
	if err != nil {
		return failed("robustness by corruption", "%w", err)
	}
	var series []Series
	for v, intervention := range s.Measured(s.Models[i]) { // the variables come first
		if intervention != results.None || series == nil {
			series = append(series, byCorruption(s, results.Do(intervention), Colour(v), results.Filter{Model: s.Models[i], Intervention: intervention, Scaled: scaled}))
		}
	}
	kind := "raw"
	if scaled {
		kind = "scaled by area"
	}
	c := Bars(Axes{s.Label(s.Models[i]) + ": each intervention, " + kind, "corruption", s.Measure()}, s.Corruptions, series...)
	c.Caption = spreadCaption + s.Describe() + "."
	return c
}

// Twins draws paper 2's Figures 3 and 4: the reconstructions of causal models beside their twins', a chart for each family that has both.
func Twins(s *results.Study) Panels {
	p := Panels{Caption: spreadCaption + s.Describe() + "."}
	for _, family := range results.Families() {
		measured := func(models []string) (series []Series) {
			for _, model := range models {
				if slices.Contains(s.Models, model) {
					series = append(series, byCorruption(s, s.Label(model), ModelColour(model), results.Filter{Model: model, Intervention: results.None}))
				}
			}
			return series
		}
		if causal, twins := measured(family.Causal), measured(family.Twins()); causal != nil && twins != nil {
			axes := Axes{family.Name + " models: causal against plain", "corruption", s.Measure()}
			p.Charts = append(p.Charts, Bars(axes, s.Corruptions, append(twins, causal...)...))
		}
	}
	if p.Charts == nil {
		p.Charts = []*Chart{failed("twins", "the study needs a causal model and its twin")}
	}
	return p
}

// EdgeScores draws paper 1's Figures 8 and 9: the score of each edge, from the row's variable to the
// column's, and below them the sum of each column.
func EdgeScores(scores *ers.Scores) *Chart {
	const title, most, rowHeight = "Edge Robustness Scores", 24, 34
	variables := scores.Graph().Names()
	n := len(variables)
	if n > most {
		return failed(title, "%d variables are past the %d that a matrix can show; show its table instead", n, most)
	}
	values, largest := make([]float64, (n+1)*n), 1e-300
	for _, e := range scores.Edges {
		to := slices.Index(variables, e.To)
		values[slices.Index(variables, e.From)*n+to] = e.ERS
		values[n*n+to] += e.ERS
	}
	for _, value := range values {
		largest = max(largest, math.Abs(value))
	}
	rows := append(slices.Clone(variables), "cumulative")
	labels, widest := shorten(rows, 140)
	f := frame{left: widest + 14, top: titleHeight + 22, width: float64(n) * max(52, min(widest+10, 600/float64(n))), height: rowHeight * float64(n+1)}
	c := newChart(title, f.right()+2, f.bottom()+4)
	c.Caption = "An edge runs from the row to the column. do on a column's variable cuts its edges, whose sum is the last row. " + scores.Note
	heat := charts.NewHeatMap()
	heat.SetGlobalOptions(f.grid(), charts.WithXAxisOpts(c.categories(opts.XAxis{Position: "top"}, f, f.top-12, variables)), charts.WithYAxisOpts(c.rowLabels(f, labels)),
		charts.WithVisualMapOpts(opts.VisualMap{Show: opts.Bool(false), Max: 1, InRange: &opts.VisualMapInRange{Color: signed.stops()}}))
	var data []opts.HeatMapData
	c.spec.Tips = make([][]string, 1)
	for k, value := range values {
		x, y, width, share := k%n, k/n, f.width/float64(n), 0.5+value/largest/2
		left, top, label := f.left+float64(x)*width, f.top+float64(y)*rowHeight, fmt.Sprintf("%.2f", value)
		c.picture.rect(left+0.5, top+0.5, width-1, rowHeight-1, signed.at(share))
		c.picture.text(left+width/2, top+rowHeight/2, "middle", label)
		data, c.spec.Labels = append(data, opts.HeatMapData{Value: []any{x, y, share}}), append(c.spec.Labels, label)
		c.spec.Tips[0] = append(c.spec.Tips[0], fmt.Sprintf("%s → %s\nERS %s", rows[y], variables[x], ers.Number(value)))
	}
	c.spec.CSV = edgeCSV(scores)
	heat.AddSeries("ERS", data, charts.WithLabelOpts(opts.Label{Show: opts.Bool(true), Color: ink}))
	return c.finish(heat, nil)
}

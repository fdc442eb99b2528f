package chart

import (
	"slices"

	"cfrlab/internal/sheet"
	"cfrlab/lib/progress"
)

// Lines draws each series against x, with whiskers of ± the spread.
func Lines(axes Axes, x []float64, series ...Series) *Chart {
	return lineChart(plot{axes: axes, series: series}, x)
}

// LogLines is [Lines] on a logarithmic axis. A value that is not above 0 is left out.
func LogLines(axes Axes, x []float64, series ...Series) *Chart {
	return lineChart(plot{axes: axes, series: series, log: true}, x)
}

// Loss draws the terms of a training loss on a log scale. Values of 0 are left out.
func Loss(curve progress.Curve) *Chart {
	terms := make([]Series, len(curve.Terms))
	for k, name := range curve.Terms {
		terms[k].Name = name
		for _, losses := range curve.Losses {
			terms[k].Add(losses[k])
		}
	}
	var steps []float64
	for _, step := range curve.Steps {
		steps = append(steps, float64(step))
	}
	return LogLines(Axes{Title: "Training loss", X: "step", Y: "loss"}, steps, terms...)
}

// A line with fewer points than manyPoints shows each as a dot.
const (
	manyPoints = 20
	dotSize    = 8
)

func lineChart(p plot, xs []float64) *Chart {
	notFinite := func(x float64) bool { return !finite(x) }
	if !anyValue(p.series, p.shows) || slices.ContainsFunc(xs, notFinite) {
		if p.log {
			return failed(p.axes.Title, "it needs finite values above 0")
		}
		return failed(p.axes.Title, "it needs finite values")
	}
	for _, x := range xs {
		p.positions = append(p.positions, position{x: x, tip: p.axes.X + " " + tickLabel(x), cell: sheet.Number(x)})
	}
	if err := p.checkLengths("positions"); err != nil {
		return failed(p.axes.Title, "%w", err)
	}
	e := p.extent()
	x := linearScale(slices.Min(xs), slices.Max(xs))
	y := linearScale(e.lowestWhisker, e.highestWhisker)
	if p.log {
		y = logScale(e.least, e.highestWhisker)
	}
	if !x.drawable() || !y.drawable() {
		return failed(p.axes.Title, outOfRange)
	}
	f, lines := p.describe(fullWidth, y)
	for k := range lines {
		lines[k].dotSize = lineWidth
		if len(lines[k].values) < manyPoints {
			lines[k].dotSize = dotSize
		}
	}
	f.lines = lines
	f.bottom.scale = &x
	f.addFootnotes(p.footnotes()...)
	return &Chart{figure: f}
}

package chart

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"cfrlab/lib/progress"
	"cfrlab/lib/table"
)

// Lines draws each series against x.
func Lines(axes Axes, x []float64, series ...Series) *Chart { return lines(axes, x, series, false) }

// LogLines is [Lines] on a logarithmic axis. A value that is not above 0 is left out.
func LogLines(axes Axes, x []float64, series ...Series) *Chart {
	axes.Y += " (log scale)"
	return lines(axes, x, series, true)
}

// Loss draws the terms of a training loss on a log scale. Terms that are 0 are left out.
func Loss(curve progress.Curve) *Chart {
	var steps []float64
	series := make([]Series, len(curve.Terms))
	for i, step := range curve.Steps {
		steps = append(steps, float64(step))
		for k, name := range curve.Terms {
			series[k] = Series{Name: name, Values: append(series[k].Values, curve.Losses[i][k])}
		}
	}
	return LogLines(Axes{"Training loss", "step", "loss"}, steps, series...)
}

func lines(axes Axes, xs []float64, series []Series, log bool) *Chart {
	shown := func(v float64) bool { return finite(v) && (!log || v > 0) }
	if !anyValue(series, shown) || slices.ContainsFunc(xs, func(x float64) bool { return !finite(x) }) {
		return failed(axes.Title, "it needs finite values")
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, s := range series {
		if len(s.Values) != len(xs) {
			return failed(axes.Title, "%s has %d values for %d positions", s.Name, len(s.Values), len(xs))
		}
		for _, v := range s.Values {
			if shown(v) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	x, y := linearScale(slices.Min(xs), slices.Max(xs)), linearScale(low, high)
	if log {
		y = logScale(low, high)
	}
	c, f, legend := plot(axes.Title, fullWidth, 0, series)
	level, ticks := c.xName(f, axes.X, 0), x.ticks()
	level.Type, level.Min, level.Max, level.MinInterval, level.MaxInterval = "value", ticks[0], ticks[len(ticks)-1], x.step, x.step
	level.SplitLine, level.AxisLine = &opts.SplitLine{Show: opts.Bool(false)}, &opts.AxisLine{OnZero: opts.Bool(false)}
	for _, tick := range ticks {
		c.picture.text(f.left+x.share(tick)*f.width, f.bottom()+14, "middle", tickLabel(tick))
	}
	line, dot := charts.NewLine(), 3
	if len(xs) < 20 {
		dot = 8
	}
	line.SetGlobalOptions(f.grid(), charts.WithXAxisOpts(level), charts.WithYAxisOpts(c.yAxis(f, y, axes.Y)))
	for k, s := range series {
		var data []opts.LineData
		var points []point
		var tips []string
		for i, v := range s.Values {
			if shown(v) {
				data = append(data, opts.LineData{Value: []float32{float32(xs[i]), float32(v)}})
				points = append(points, point{f.left + x.share(xs[i])*f.width, f.bottom() - y.share(v)*f.height})
				tips = append(tips, fmt.Sprintf("%s %s\n%s: %s", axes.X, tickLabel(xs[i]), s.Name, table.Number(v)))
			}
		}
		c.picture.line(s.colour(k), 2, points...)
		for _, p := range points {
			if dot > 3 {
				c.picture.add(`<circle cx="%.1f" cy="%.1f" r="4" fill="%s"/>`, p.x, p.y, escape(s.colour(k)))
			}
		}
		c.spec.Tips = append(c.spec.Tips, tips)
		line.AddSeries(legend[k], data, charts.WithItemStyleOpts(opts.ItemStyle{Color: s.colour(k)}),
			charts.WithLineChartOpts(opts.LineChart{Symbol: "circle", SymbolSize: dot}))
	}
	positions := make([]string, len(xs))
	for i, x := range xs {
		positions[i] = tickLabel(x)
	}
	c.tabulate(axes.X, positions, series)
	return c.finish(line, legend)
}

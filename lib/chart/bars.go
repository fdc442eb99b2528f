package chart

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"cfrlab/internal/sheet"
	"cfrlab/lib/table"
)

// Series is a named list of values, each with a spread if Spreads is set.
// A value that is not finite is left out.
type Series struct {
	Name    string
	Values  []float64
	Spreads []float64
	// Colour is that of [Colour] or [ModelColour] if the series is a variable or a model.
	Colour string
}

func (s Series) colour(k int) string { return cmp.Or(s.Colour, seriesColour(k)) }

// tabulate gives the chart its data as CSV: a row for each position, and a column or two for each series.
func (c *Chart) tabulate(name string, positions []string, series []Series) {
	rows := [][]string{{sheet.Text(name)}}
	for _, position := range positions {
		rows = append(rows, []string{position})
	}
	column := func(name string, values []float64) {
		rows[0] = append(rows[0], sheet.Text(name))
		for i := range positions {
			if rows[1+i] = append(rows[1+i], ""); i < len(values) && finite(values[i]) {
				rows[1+i][len(rows[0])-1] = strconv.FormatFloat(values[i], 'g', 7, 64)
			}
		}
	}
	for _, s := range series {
		if column(s.Name, s.Values); s.Spreads != nil {
			column(s.Name+" ±", s.Spreads)
		}
	}
	c.spec.CSV = string(sheet.Encode(rows))
}

func texts(labels []string) (cells []string) {
	for _, label := range labels {
		cells = append(cells, sheet.Text(label))
	}
	return cells
}

func (s Series) spread(i int) float64 {
	if i < len(s.Spreads) && finite(s.Spreads[i]) {
		return s.Spreads[i]
	}
	return 0
}

// Axes names a chart and its axes.
type Axes struct{ Title, X, Y string }

// plot starts a chart with two axes, and the legend of its series. below is more room for labels.
func plot(title string, width, below float64, series []Series) (c *Chart, f frame, legend []string) {
	var colours []string
	for k, s := range series {
		legend, colours = append(legend, s.Name), append(colours, s.colour(k))
	}
	legend, _ = shorten(legend, 200)
	c = newChart(title, max(width, textWidth(strings.Join(legend, ""))+40*float64(len(legend))), 340+below)
	c.picture.legend(legend, colours)
	return c, frame{left: 76, top: 62, width: c.spec.Width - 100, height: 228}, legend
}

// Bars draws a group of bars for each category, with whiskers of ± the spread.
func Bars(axes Axes, categories []string, series ...Series) *Chart {
	return bars(axes, categories, series, false)
}

// LogBars is [Bars] on a logarithmic axis, unless a value is not above 0.
func LogBars(axes Axes, categories []string, series ...Series) *Chart {
	return bars(axes, categories, series, anyValue(series, finite) && !anyValue(series, func(v float64) bool { return v <= 0 }))
}

// barScale reaches the top of every whisker. Unless a value is negative, it cuts them off below.
func barScale(series []Series, log bool) scale {
	least, low, high := math.Inf(1), 0.0, 0.0
	for _, s := range series {
		for i, v := range s.Values {
			if finite(v) {
				least, low, high = min(least, v), min(low, v-s.spread(i)), max(high, v+s.spread(i))
			}
		}
	}
	switch {
	case log:
		return logScale(least/1.5, high)
	case least >= 0:
		low = 0
	}
	return linearScale(low, high)
}

func bars(axes Axes, categories []string, series []Series, log bool) *Chart {
	for _, s := range series {
		if len(s.Values) != len(categories) {
			return failed(axes.Title, "%s has %d values for %d categories", s.Name, len(s.Values), len(categories))
		}
	}
	if len(series) == 0 || len(categories) == 0 {
		return failed(axes.Title, "there are no values")
	}
	if log {
		axes.Y += " (log scale)"
	}
	labels, widest := shorten(categories, 160)
	slanted, below := 100+float64(len(categories))*(widest+6) > fullWidth, 0.0
	if slanted {
		below = widest * math.Sin(slant*math.Pi/180)
	}
	c, f, legend := plot(axes.Title, max(fullWidth, 100+24*float64(len(categories))), below, series)
	y, x := barScale(series, log), c.xName(f, axes.X, below)
	if slanted {
		x = c.slantedCategories(x, f, labels)
	} else {
		x = c.categories(x, f, f.bottom()+14, labels)
	}
	bar := charts.NewBar()
	bar.SetGlobalOptions(f.grid(), charts.WithYAxisOpts(c.yAxis(f, y, axes.Y)), charts.WithXAxisOpts(x))

	floor := y.ticks()[0]
	base := max(floor, 0)
	level := func(v float64) float64 { return f.bottom() - y.share(v)*f.height }
	band := f.width / float64(len(categories))
	width := band * 0.7 / float64(len(series))
	for k, s := range series {
		var data []opts.BarData
		var whiskers []opts.MarkLineNameCoordItem
		tips := make([]string, len(categories))
		for i, v := range s.Values {
			if !finite(v) {
				data = append(data, opts.BarData{Value: "-"})
				continue
			}
			data, tips[i] = append(data, opts.BarData{Value: v}), categories[i]+"\n"+s.Name+": "+table.Number(v)
			x := f.left + band*(float64(i)+0.15) + float64(k)*width
			c.picture.rect(x, level(max(v, base)), width, level(min(v, base))-level(max(v, base)), s.colour(k))
			if spread := s.spread(i); spread > 0 {
				tips[i] += " ± " + table.Number(spread)
				from, to, x := max(v-spread, floor), v+spread, x+width/2
				whiskers = append(whiskers, opts.MarkLineNameCoordItem{Coordinate0: []any{i, from}, Coordinate1: []any{i, to}})
				c.picture.line(ink, 1.5, point{x - 4, level(from)}, point{x + 4, level(from)}, point{x, level(from)},
					point{x, level(to)}, point{x - 4, level(to)}, point{x + 4, level(to)})
			}
		}
		c.spec.Tips = append(c.spec.Tips, tips)
		bar.AddSeries(legend[k], data,
			charts.WithBarChartOpts(opts.BarChart{BarGap: "0%", BarCategoryGap: "30%"}),
			charts.WithItemStyleOpts(opts.ItemStyle{Color: s.colour(k)}),
			charts.WithMarkLineNameCoordItemOpts(whiskers...),
			charts.WithMarkLineStyleOpts(opts.MarkLineStyle{
				Symbol: []string{"rect", "rect"}, Label: &opts.Label{Show: opts.Bool(false)}, LineStyle: &opts.LineStyle{Type: "solid", Width: 1.5},
			}))
	}
	c.tabulate(axes.X, texts(categories), series)
	return c.finish(bar, legend)
}

func anyValue(series []Series, is func(float64) bool) bool {
	return slices.ContainsFunc(series, func(s Series) bool { return slices.ContainsFunc(s.Values, is) })
}

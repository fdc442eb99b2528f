package chart

import (
	"math"
	"slices"

	"cfrlab/internal/sheet"
)

// Bars draws a group of bars for each category, with whiskers of ± the spread.
func Bars(axes Axes, categories []string, series ...Series) *Chart {
	return barChart(plot{axes: axes, series: series}, categories)
}

// LogBars is [Bars] on a logarithmic axis, unless a value is not above 0.
func LogBars(axes Axes, categories []string, series ...Series) *Chart {
	notPositive := func(y float64) bool { return y <= 0 }
	log := anyValue(series, finite) && !anyValue(series, notPositive)
	return barChart(plot{axes: axes, series: series, log: log}, categories)
}

const (
	maxCategoryLabel = 160
	minCategoryWidth = 24
	labelSpacing     = 6 // at least, between neighbouring labels
)

func barChart(p plot, categories []string) *Chart {
	for i, category := range categories {
		p.positions = append(p.positions, position{x: float64(i), tip: category, cell: sheet.Text(category)})
	}
	if err := p.checkLengths("categories"); err != nil {
		return failed(p.axes.Title, "%w", err)
	}
	if len(p.series) == 0 || len(categories) == 0 {
		return failed(p.axes.Title, "there are no values")
	}
	y := barScale(p)
	if !y.drawable() {
		return failed(p.axes.Title, outOfRange)
	}
	const margins = leftNameGap + leftNameRoom + plotRightMargin
	width := max(fullWidth, margins+minCategoryWidth*float64(len(categories)))
	f, bars := p.describe(width, y)
	f.bars = bars
	f.bottom.categories = p.withDaggers(shorten(categories, maxCategoryLabel))
	slantIfCrowded(&f)
	f.addFootnotes(p.footnotes()...)
	return &Chart{figure: f}
}

// barScale includes 0 and the top of every whisker. It goes below 0 only if a value or an interval does.
func barScale(p plot) scale {
	e := p.extent()
	if p.log {
		const headroom = 1.5 // so that the least bar has a height
		return logScale(e.least/headroom, e.highestWhisker)
	}
	low := 0.0
	if e.least < 0 || slices.ContainsFunc(p.series, Series.hasIntervals) {
		low = min(0, e.lowestWhisker)
	}
	return linearScale(low, max(0, e.highestWhisker))
}

// slantIfCrowded turns the bottom labels if they do not fit level, and makes room for them below and on the left.
func slantIfCrowded(f *figure) {
	labels := f.bottom.categories
	if float64(len(labels))*(widest(labels)+labelSpacing) <= f.area.width {
		return
	}
	f.bottom.slanted = true
	sin, cos := math.Sincos(slantDegrees * math.Pi / 180)
	drop := math.Ceil(widest(labels) * sin)
	f.bottom.nameGap += drop
	f.height += drop

	overhang := 0.0
	for i, label := range labels {
		anchor := f.area.left + f.bottom.share(float64(i))*f.area.width
		overhang = max(overhang, math.Ceil(textWidth(label)*cos+edgePadding-anchor))
	}
	f.area.left += overhang
	f.area.width -= overhang
}

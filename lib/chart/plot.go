package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"cfrlab/internal/sheet"
	"cfrlab/lib/table"
)

// Axes names a chart and its axes.
type Axes struct{ Title, X, Y string }

// Series is a named list of values, each with a spread if Spreads is set.
// A value that is not finite is left out.
type Series struct {
	Name    string
	Values  []float64
	Spreads []float64
	// Intervals, if set, has the two ends of each value's whiskers, and replaces Spreads.
	// Such a series is named in a legend even if it is the only one.
	Intervals [][2]float64
	// Marks, if set, lists for each value the reasons not to trust it, such as "smile: not learned".
	// A bar with a mark is pale, and has a footnote.
	Marks [][]string
	// Colour is that of [VariableColour] or [ModelColour] if the series is a variable or a model.
	// Without one, the series gets a colour that no other in its chart has.
	Colour string
}

// Add appends a value.
func (s *Series) Add(value float64) { s.Values = append(s.Values, value) }

// AddWithSpread appends a value whose whiskers reach spread above and below it.
func (s *Series) AddWithSpread(value, spread float64) {
	for len(s.Spreads) < len(s.Values) {
		s.Spreads = append(s.Spreads, 0)
	}
	s.Values = append(s.Values, value)
	s.Spreads = append(s.Spreads, spread)
}

// spread is that of the i-th value, or 0 if it has none.
func (s Series) spread(i int) float64 {
	if i < len(s.Spreads) && finite(s.Spreads[i]) {
		return max(0, s.Spreads[i])
	}
	return 0
}

func (s Series) hasIntervals() bool { return s.Intervals != nil }

// interval is the two ends of the i-th value's whiskers. Both are the value itself if it has none.
func (s Series) interval(i int) (low, high float64) {
	if i < len(s.Intervals) && finite(s.Intervals[i][1]-s.Intervals[i][0]) {
		return s.Intervals[i][0], s.Intervals[i][1]
	}
	return s.Values[i] - s.spread(i), s.Values[i] + s.spread(i)
}

func anyValue(all []Series, is func(float64) bool) bool {
	return slices.ContainsFunc(all, func(s Series) bool { return slices.ContainsFunc(s.Values, is) })
}

// plot is what bar charts and line charts share: series of values against a numeric left axis.
type plot struct {
	axes      Axes
	series    []Series
	positions []position
	log       bool
}

// position is a category, or a place on a numeric bottom axis.
type position struct {
	x    float64
	tip  string // how a value's tip names it
	cell string // how the CSV names it
}

const (
	plotTop         = legendTop + swatchHeight + 16
	plotHeight      = 228
	plotRightMargin = 24
	plotBelow       = 50 // room for level labels and the bottom axis's name
	bottomNameGap   = 28
	leftNameGap     = 54 // at least
	leftNameRoom    = 22
	maxLegendName   = 340
)

// shows reports whether a value has a place on the left axis.
func (p plot) shows(y float64) bool { return finite(y) && (!p.log || y > 0) }

// checkLengths returns an error unless each series has a value for each position.
func (p plot) checkLengths(positions string) error {
	for _, s := range p.series {
		if len(s.Values) != len(p.positions) {
			return fmt.Errorf("%s has %d values for %d %s", s.Name, len(s.Values), len(p.positions), positions)
		}
	}
	return nil
}

// extent is the range of a plot's values, and that of their whiskers.
type extent struct{ least, lowestWhisker, highestWhisker float64 }

// extent is all 0 if no value is shown.
func (p plot) extent() extent {
	var values, lows, highs []float64
	for _, s := range p.series {
		for i, y := range s.Values {
			if p.shows(y) {
				low, high := s.interval(i)
				values = append(values, y)
				lows = append(lows, low)
				highs = append(highs, high)
			}
		}
	}
	if values == nil {
		return extent{}
	}
	return extent{least: slices.Min(values), lowestWhisker: slices.Min(lows), highestWhisker: slices.Max(highs)}
}

// describe returns a figure with the plot's left axis, legend and data, and the series for it to draw.
func (p plot) describe(width float64, y scale) (figure, []series) {
	f := newFigure(p.axes.Title, width, 0)
	name := p.axes.Y
	if p.log {
		name += " (log scale)"
	}
	f.left = &axis{name: cut(name, plotHeight+2*plotBelow), nameGap: leftNameGap, scale: &y}
	for _, t := range y.ticks() {
		f.left.nameGap = max(f.left.nameGap, float64(int(textWidth(t.Label))+2*labelMargin))
	}
	f.bottom = &axis{name: cut(p.axes.X, halfWidth), nameGap: bottomNameGap, ruled: true}

	marks := p.marks(y)
	f.area = rectangle{left: f.left.nameGap + leftNameRoom, top: plotTop, height: plotHeight}
	f.area.width = f.width - f.area.left - plotRightMargin
	if len(marks) > 1 || slices.ContainsFunc(p.series, Series.hasIntervals) {
		f.legend = layOutLegend(marks, f.width)
		f.area.top += f.legend[len(f.legend)-1].at.y - legendTop
	}
	f.height = f.area.bottom() + plotBelow
	f.data = p.table()
	return f, marks
}

// marks cuts off at the bottom of the axis any whisker that would pass it.
func (p plot) marks(y scale) []series {
	names := make([]string, len(p.series))
	for k, s := range p.series {
		names[k] = cmp.Or(s.Name, fmt.Sprintf("series %d", k+1))
	}
	names = numberRepeats(names)
	short := shorten(names, maxLegendName)
	if slices.ContainsFunc(p.series, Series.hasIntervals) {
		short = shorten(names, 2*maxLegendName) // such a series compares two things, and names both
	}
	colours := seriesColours(p.series)

	marks := make([]series, len(p.series))
	for k, s := range p.series {
		marks[k] = series{name: short[k], colour: colours[k]}
		for i, at := range p.positions {
			if !p.shows(s.Values[i]) {
				continue
			}
			v := value{x: at.x, y: s.Values[i]}
			v.tip = fmt.Sprintf("%s\n%s: %s", at.tip, table.Isolate(names[k]), table.Number(v.y))
			if low, high := s.interval(i); low < high {
				v.whisker = &whisker{low: max(low, y.least()), high: high}
				v.tip += s.describeWhisker(i)
			}
			if mark := s.mark(i); mark != "" {
				v.pale = true
				v.tip += "\n" + dagger + " " + mark
			}
			marks[k].values = append(marks[k].values, v)
		}
	}
	return marks
}

func (s Series) describeWhisker(i int) string {
	if s.Intervals == nil {
		return " ± " + table.Number(s.spread(i))
	}
	low, high := s.interval(i)
	return fmt.Sprintf(" (%s to %s)", table.Number(low), table.Number(high))
}

// layOutLegend sets the entries in rows, as many to a row as fit the width.
func layOutLegend(marks []series, width float64) []legendEntry {
	var entries []legendEntry
	at := point{x: edgePadding, y: legendTop}
	for _, s := range marks {
		length := swatchWidth + swatchMargin + textWidth(s.name)
		if at.x+length > width-edgePadding {
			at = point{x: edgePadding, y: at.y + legendRowHeight}
		}
		entries = append(entries, legendEntry{name: s.name, colour: s.colour, at: at})
		at.x += length + legendGap
	}
	return entries
}

// table has a row for each position, and a column for each series and for its spreads and marks.
func (p plot) table() [][]string {
	header := []string{sheet.Text(p.axes.X)}
	var columns [][]float64
	for _, s := range p.series {
		header = append(header, sheet.Text(s.Name))
		columns = append(columns, s.Values)
		if s.Spreads != nil {
			header = append(header, sheet.Text(s.Name+" ±"))
			columns = append(columns, s.Spreads)
		}
		if s.Intervals != nil {
			var lows, highs []float64
			for _, ends := range s.Intervals {
				lows = append(lows, ends[0])
				highs = append(highs, ends[1])
			}
			header = append(header, sheet.Text(s.Name+" low"), sheet.Text(s.Name+" high"))
			columns = append(columns, lows, highs)
		}
	}
	rows := [][]string{header}
	for i, at := range p.positions {
		row := make([]string, len(header))
		row[0] = at.cell
		for k, column := range columns {
			if i < len(column) && finite(column[i]) {
				row[k+1] = numberCell(column[i])
			}
		}
		rows = append(rows, row)
	}
	for _, s := range p.series {
		var marks []string
		for i := range p.positions {
			marks = append(marks, sheet.Text(s.mark(i)))
		}
		sheet.AddColumn(rows, sheet.Text(s.Name+" marks"), marks)
	}
	return rows
}

// numberCell writes a measurement to seven digits, which is more than any of them means.
func numberCell(x float64) string { return strconv.FormatFloat(x, 'g', 7, 64) }

const outOfRange = "the values are too large or too small for an axis"

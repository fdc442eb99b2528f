package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"cfrlab/internal/sheet"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

const (
	gridRowHeight = 22
	gridBelow     = 80 // room for the bottom axis and the colour bar
	colourBarTop  = 54 // below the cells
	maxGridLabel  = 160
	maxBlockLabel = 200
)

// Grid draws every cell of a study for one model, averaged over seeds. All
// models of a study, and all its values of c, share one colour scale.
func Grid(s *results.Study, model string) *Chart {
	model, err := measuredModel(s, model)
	if err != nil {
		return failed("the grid", "%w", err)
	}
	return studyChart(s, func(v view) *Chart {
		f := gridAxes(v, model)
		fillGrid(&f, v, model)
		if marks := v.variableMarks(model, s.Measured(model)...); marks != "" {
			f.addFootnotes(marks)
		}
		if trained := results.TrainedOnText(s.TrainedAmong(model, nil)); trained != "" {
			f.addFootnotes(trained)
		}
		caption := "Darker is less robust; the colour scale is logarithmic. " + v.setting(model)
		return &Chart{figure: f, Caption: caption}
	})
}

// gridAxes has a row for each corruption, a block for each case of an intervention,
// and in that a column for each severity.
func gridAxes(v view, model string) figure {
	s := v.study
	rows := shorten(s.Corruptions, maxGridLabel)
	for k, corruption := range s.Corruptions {
		if s.Trained(model, corruption) {
			rows[k] += " " + dagger
		}
	}
	cases := v.cases(s.Measured(model))
	blocks := shorten(Labels(cases...), maxBlockLabel)
	for k, one := range cases {
		if v.variableMarks(model, one.Intervention) != "" {
			blocks[k] += " " + dagger
		}
	}
	severities := slices.Repeat(Labels(s.Severities...), len(blocks))
	width := max(fullWidth-rowLabelsWidth(rows)-matrixMargin, float64(len(blocks))*(widest(blocks)+labelSpacing))

	shows := s.Measure() + " in every cell: "
	f := matrixFigure(shows+s.Label(model)+v.titleEnd(), rows, width, gridRowHeight)
	f.name = shows + model + v.titleEnd()
	f.subject = model
	f.height += gridBelow
	f.top = &axis{categories: blocks, blocks: true}
	f.bottom = &axis{name: "severity", nameGap: bottomNameGap, categories: severities}
	return f
}

func fillGrid(f *figure, v view, model string) {
	s := v.study
	colours := gridScale(v)
	barCentre := min(f.area.centre().x, fullWidth-colourBarLength) // in view, even if the grid scrolls
	f.heatMap = &heatMap{colours: sequential, bar: &colourBar{
		at:   point{x: barCentre - colourBarLength/2, y: f.area.bottom() + colourBarTop},
		low:  tickLabel(colours.least()),
		high: tickLabel(colours.greatest()),
	}}
	f.data = [][]string{{"intervention", "corruption", "severity", "distance"}}
	cases := v.cases(s.Measured(model))
	var marksOfCases []string
	for _, one := range cases {
		marksOfCases = append(marksOfCases, table.JoinMarks(s.Marks(model, one.Intervention)))
	}
	var values, marks, trainedOn []string
	for row, corruption := range s.Corruptions {
		for column := range f.bottom.categories {
			one, mark := cases[column/len(s.Severities)], marksOfCases[column/len(s.Severities)]
			severity := s.Severities[column%len(s.Severities)]
			distance, _ := v.spread(results.Filter{
				Model: model, Intervention: one.Intervention, Value: one.Value,
				Corruptions: []string{corruption}, Severity: severity,
			})
			if !finite(distance) {
				continue
			}
			tip := fmt.Sprintf("%s\n%s, severity %d\ndistance %s", one, corruption, severity, table.Number(distance))
			if mark != "" {
				tip += "\n" + dagger + " " + mark
			}
			trained := ""
			if s.Trained(model, corruption) {
				trained = "true"
				tip += "\n" + dagger + " " + results.TrainedOnMark
			}
			f.heatMap.cells = append(f.heatMap.cells, cell{
				column: column, row: row, share: colours.share(max(distance, colours.least())), tip: tip,
			})
			f.data = append(f.data, []string{
				sheet.Text(one.Intervention), sheet.Text(corruption), strconv.Itoa(severity), numberCell(distance),
			})
			values = append(values, sheet.Text(one.Value))
			marks = append(marks, mark)
			trainedOn = append(trainedOn, trained)
		}
	}
	sheet.AddColumn(f.data, "value", values)
	sheet.AddColumn(f.data, "marks", marks)
	sheet.AddColumn(f.data, "trained_on", trainedOn)
}

// gridScale covers the study's positive distances, down to a millionth of the greatest.
func gridScale(v view) scale {
	const widestRatio = 1e6
	least := math.Inf(1)
	greatest := 0.0
	for _, r := range v.study.Rows {
		distance := r.Distance
		if v.scaled {
			distance *= v.study.Importance[r.Intervention]
		}
		if distance > 0 && finite(distance) {
			least = min(least, distance)
			greatest = max(greatest, distance)
		}
	}
	if greatest == 0 {
		return logScale(1, 1)
	}
	return logScale(max(least, greatest/widestRatio), greatest)
}

package chart

import (
	"fmt"
	"math"
	"slices"

	"cfrlab/internal/sheet"
	"cfrlab/lib/ers"
	"cfrlab/lib/table"
)

const (
	maxMatrixVariables = 24
	matrixRowHeight    = 34
	matrixWidth        = 600 // unless the columns would be narrower than minMatrixColumn
	minMatrixColumn    = 52
	maxMatrixLabel     = 140
)

// EdgeScores draws paper 1's Figures 8 and 9: the score of each edge, from the row's variable to the
// column's. The last row is the sum of each column, which is its variable's score.
func EdgeScores(scores *ers.Scores) *Chart {
	const title = "Edge Robustness Scores"
	variables := scores.Graph().Names()
	n := len(variables)
	if n > maxMatrixVariables {
		return failed(title, "%d variables are past the %d that a matrix can show; show its table instead",
			n, maxMatrixVariables)
	}
	rows := shorten(append(slices.Clone(variables), "cumulative"), maxMatrixLabel)
	columnWidth := math.Ceil(max(minMatrixColumn, min(widest(rows)+2*labelSpacing, matrixWidth/float64(n))))
	f := matrixFigure(title, rows, float64(n)*columnWidth, matrixRowHeight)
	f.top = &axis{categories: shorten(variables, columnWidth)}
	f.heatMap = &heatMap{colours: paleDiverging, cells: scoreCells(scores)}
	f.data = scoreTable(scores)
	caption := "An edge runs from the row to the column. " +
		"do on a column's variable cuts its edges, whose sum is the last row. " + scores.Note
	return &Chart{figure: f, Caption: caption}
}

// matrixFigure starts a figure with labelled rows, and room above them for a top axis.
func matrixFigure(title string, rows []string, width, rowHeight float64) figure {
	area := rectangle{
		left: rowLabelsWidth(rows), top: titleHeight + headingHeight,
		width: math.Ceil(width), height: rowHeight * float64(len(rows)),
	}
	f := newFigure(title, area.right()+matrixMargin, area.bottom()+matrixMargin)
	f.area = area
	f.left = &axis{categories: rows}
	return f
}

// matrixMargin is the room on the right of a matrix, and below it.
const matrixMargin = 3

func rowLabelsWidth(rows []string) float64 {
	return math.Ceil(widest(rows)) + labelMargin + edgePadding
}

func scoreCells(scores *ers.Scores) []cell {
	variables := scores.Graph().Names()
	sumRow := len(variables)
	matrix := make([][]float64, sumRow+1)
	for row := range matrix {
		matrix[row] = make([]float64, len(variables))
	}
	for _, e := range scores.Edges {
		column := slices.Index(variables, e.To)
		matrix[slices.Index(variables, e.From)][column] = e.ERS
		matrix[sumRow][column] += e.ERS
	}
	largest := 0.0
	for _, score := range slices.Concat(matrix...) {
		largest = max(largest, math.Abs(score))
	}
	format := "%.2f"
	if largest < 0.1 || largest >= 1000 { // two decimals would hide the scores, or not fit
		format = "%.2g"
	}

	var cells []cell
	for row, values := range matrix {
		for column, score := range values {
			what := "do(" + table.Isolate(variables[column]) + ")"
			if row != sumRow {
				what = table.Arrow(variables[row], variables[column])
			}
			cells = append(cells, cell{
				column: column, row: row, share: signedShare(score, largest),
				label: fmt.Sprintf(format, score), tip: what + "\nERS " + ers.Number(score),
			})
		}
	}
	return cells
}

// scoreTable has a row for each edge, and then one for each variable, whose score sums the edges into it.
func scoreTable(scores *ers.Scores) [][]string {
	rows := [][]string{{"from", "to", "weight", "ers", "kind"}}
	for _, e := range scores.Edges {
		from, to := sheet.Text(e.From), sheet.Text(e.To)
		rows = append(rows, []string{from, to, sheet.Number(e.Weight), sheet.Number(e.ERS), "edge"})
	}
	for _, v := range scores.Variables {
		rows = append(rows, []string{"", sheet.Text(v.Name), "", sheet.Number(v.ERS), "variable"})
	}
	return rows
}

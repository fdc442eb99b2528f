package sheet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Table is the cells of a CSV file, trimmed, and without the empty rows and
// margins, titles and comments around them.
type Table struct {
	Rows    []Row
	Width   int
	Comment []string // the cells of a # line just above the rows, where NumPy puts a header

	decimalComma bool
}

// Parse reads all of a text that [Decode] has returned. It differs from a [Scanner] in
// refusing a quote inside an unquoted cell, which in a graph's file is a sign of another format.
func Parse(text string, maxRows, maxColumns int) (*Table, error) {
	scanner, err := newScanner(newLines(strings.NewReader(text), math.MaxInt), maxRows, maxColumns)
	if err != nil {
		return nil, err
	}
	t := &Table{Comment: scanner.Comment}
	for {
		row, err := scanner.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		t.Rows = append(t.Rows, row)
	}
	t.dropTitles()
	t.dropMargins()
	t.findDecimalMark(scanner.Separator)
	return t, nil
}

// dropTitles drops the rows of one text cell that stand above the first wider row.
func (t *Table) dropTitles() {
	firstWide := slices.IndexFunc(t.Rows, func(r Row) bool { return r.Filled() > 1 })
	for range firstWide {
		title := t.Rows[0].Cells[0]
		if _, err := t.Number(title); err == nil || title == "" || len(t.Rows) <= 2 {
			return
		}
		t.Rows = t.Rows[1:]
		t.Comment = nil
	}
}

// dropMargins drops the columns at either side that are empty throughout.
func (t *Table) dropMargins() {
	left, right := math.MaxInt, 0
	for _, r := range t.Rows {
		for i, cell := range r.Cells {
			if cell != "" {
				left = min(left, i)
				right = max(right, i+1)
			}
		}
	}
	for i, r := range t.Rows {
		t.Rows[i].Cells = r.Cells[left:min(right, len(r.Cells))]
		t.Width = right - left
	}
}

var (
	commaNumber = regexp.MustCompile(`^[-+−]?\d*,\d+([eE][-+]?\d+)?$`)
	thousands   = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2},\d{3}$`)
)

// HasDecimalComma reports whether a cell can be read as a number whose decimal mark is a comma.
func HasDecimalComma(cell string) bool {
	return strings.Contains(cell, ",") && commaNumber.MatchString(cell)
}

// findDecimalMark accepts decimal commas where the table leaves no doubt.
func (t *Table) findDecimalMark(separator rune) {
	hasComma, hasPoint := false, false
	for _, r := range t.Rows {
		for _, cell := range r.Cells {
			if HasDecimalComma(cell) {
				hasComma = hasComma || separator == ';' || !thousands.MatchString(cell)
			} else if !hasPoint && strings.Contains(cell, ".") {
				_, err := strconv.ParseFloat(cell, 64)
				hasPoint = err == nil
			}
		}
	}
	t.decimalComma = hasComma && !hasPoint
}

// Number reads a cell. TRUE and FALSE are 1 and 0, and R's NA is NaN.
func (t *Table) Number(cell string) (float64, error) {
	if cell == "0" { // most of a matrix
		return 0, nil
	}
	text := strings.Replace(cell, "−", "-", 1)
	if t.decimalComma {
		text = strings.Replace(text, ",", ".", 1)
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number, nil
	}
	switch strings.ToUpper(cell) {
	case "TRUE":
		return 1, nil
	case "FALSE":
		return 0, nil
	case "NA", "#N/A":
		return math.NaN(), nil
	}
	if HasDecimalComma(cell) {
		return 0, fmt.Errorf("the comma in %.40s could mark decimals or thousands: "+
			"write numbers with a decimal point and nothing else", cell)
	}
	return 0, fmt.Errorf("%.40q is not a number", cell)
}

package sheet

import (
	"encoding/csv"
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

// Row is a record and its line in the file. It has at least one cell.
type Row struct {
	Line  int
	Cells []string
}

// Parse reads text whose cells are separated by commas, semicolons, tabs, bars or spaces.
func Parse(text string, maxRows, maxColumns int) (*Table, error) {
	// Comments above the table are cut before quotes are read, because they need not balance theirs.
	skipped, comment := 0, ""
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if trimmed != "" && trimmed[0] != '#' && !strings.HasPrefix(strings.ToLower(trimmed), "sep=") {
			break
		}
		if skipped, text = skipped+1, text[len(line):]; strings.HasPrefix(trimmed, "#") {
			comment = strings.TrimSpace(trimmed[1:])
		}
	}
	t, comma := new(Table), separator(text)
	var err error
	if t.Rows, err = records(text, comma, skipped, maxRows, maxColumns); err != nil {
		return nil, err
	}
	if above, err := records(comment, comma, 0, 1, maxColumns); err == nil && len(above) == 1 {
		t.Comment = above[0].Cells
	}
	t.crop()
	t.findDecimalMark(comma)
	return t, nil
}

var quotedText = regexp.MustCompile(`"[^"]*"`)

// separator returns the one on the most lines. A comma loses a tie, since it may be a decimal mark.
func separator(text string) rune {
	if strings.HasPrefix(text, ",") { // the empty corner of a matrix
		return ','
	}
	lines := strings.Split(quotedText.ReplaceAllString(text[:min(len(text), 1<<16)], "q"), "\n")
	best, most, filled := ' ', 0, 0
	for _, comma := range "\t;|," {
		count := 0
		filled = 0
		for _, line := range lines {
			if line = strings.Trim(line, " "); strings.TrimSpace(line) == "" {
				continue
			}
			// Tabs that only indent a pasted table separate nothing.
			if filled++; strings.ContainsRune(strings.TrimLeft(line, "\t"), comma) {
				count++
			}
		}
		if count > most {
			best, most = comma, count
		}
	}
	if 3*most < filled { // only a title has it
		return ' '
	}
	return best
}

func records(text string, comma rune, skipped, maxRows, maxColumns int) ([]Row, error) {
	var spaced strings.Builder
	for line := range strings.Lines(text) {
		if comma == ' ' {
			line = strings.Join(strings.Fields(line), " ") + "\n"
			spaced.WriteString(line)
		}
		if strings.Count(line, string(comma)) > 2*maxColumns {
			return nil, fmt.Errorf("a line has more cells than the limit of %d", maxColumns)
		}
	}
	if comma == ' ' {
		text = spaced.String()
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = comma, -1, comma != '\t' && comma != ' '
	var rows []Row
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w", skipped+parse.StartLine, parse.Err)
		}
		for i, cell := range cells {
			cells[i] = unmark(strings.TrimSpace(cell))
		}
		if line, _ := reader.FieldPos(0); filled(cells) > 0 {
			if rows = append(rows, Row{skipped + line, cells}); len(rows) > maxRows {
				return nil, fmt.Errorf("it has more rows than the limit of %d", maxRows)
			}
		}
	}
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// crop drops title lines, and the columns at either side that are empty throughout.
func (t *Table) crop() {
	for len(t.Rows) > 2 && filled(t.Rows[0].Cells) == 1 && t.Rows[0].Cells[0] != "" && slices.ContainsFunc(t.Rows[1:], func(r Row) bool { return filled(r.Cells) > 1 }) {
		if _, err := t.Number(t.Rows[0].Cells[0]); err == nil {
			break
		}
		t.Rows, t.Comment = t.Rows[1:], nil
	}
	left, right := math.MaxInt, 0
	for _, r := range t.Rows {
		for i, cell := range r.Cells {
			if cell != "" {
				left, right = min(left, i), max(right, i+1)
			}
		}
	}
	for i, r := range t.Rows {
		t.Rows[i].Cells, t.Width = r.Cells[left:min(right, len(r.Cells))], right-left
	}
}

var (
	commaNumber = regexp.MustCompile(`^[-+−]?\d*,\d+([eE][-+]?\d+)?$`)
	thousands   = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2},\d{3}$`)
)

// findDecimalMark accepts decimal commas where the table leaves no doubt.
func (t *Table) findDecimalMark(separator rune) {
	comma, point := false, false
	sure := separator == ';'
	for _, r := range t.Rows {
		for _, cell := range r.Cells {
			if strings.Contains(cell, ",") && commaNumber.MatchString(cell) {
				comma, sure = true, sure || !thousands.MatchString(cell)
			} else if !point && strings.Contains(cell, ".") {
				_, err := strconv.ParseFloat(cell, 64)
				point = err == nil
			}
		}
	}
	t.decimalComma = comma && sure && !point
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
	if strings.Contains(cell, ",") && commaNumber.MatchString(cell) {
		return 0, fmt.Errorf("the comma in %.40s could mark decimals or thousands: write numbers with a decimal point and nothing else", cell)
	}
	return 0, fmt.Errorf("%.40q is not a number", cell)
}

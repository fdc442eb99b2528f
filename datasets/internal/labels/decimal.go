package labels

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"cfrlab/internal/sheet"
)

// The decimal marks. Whichever is not a column's decimal mark may group its thousands.
const (
	point = "."
	comma = ","
)

func otherMark(mark string) string {
	if mark == point {
		return comma
	}
	return point
}

var (
	// eitherWay matches a number such as 1.225, whose one mark may be for decimals or for thousands.
	eitherWay = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}[.,]\d{3}$`)
	// grouped[mark] matches a number whose thousands are grouped, if mark is the decimal mark.
	grouped = map[string]*regexp.Regexp{
		point: regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`),
		comma: regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`),
	}
)

// parseNumber reads a cell whose decimal mark is known.
func parseNumber(cell, mark string) (number float64, ok bool) {
	if strings.Contains(cell, otherMark(mark)) {
		if !grouped[mark].MatchString(cell) {
			return 0, false
		}
		cell = strings.ReplaceAll(cell, otherMark(mark), "")
	}
	if mark == comma && sheet.HasDecimalComma(cell) {
		cell = strings.Replace(cell, comma, point, 1)
	}
	number, err := strconv.ParseFloat(strings.Replace(cell, "−", "-", 1), 64)
	return number, err == nil
}

// isNumber reports whether a cell is a number under either decimal mark.
func isNumber(cell string) bool {
	if _, ok := parseNumber(cell, point); ok {
		return true
	}
	_, ok := parseNumber(cell, comma)
	return ok
}

// markEvidence is what the numbers of one column show of its decimal mark. Each map is from a mark to a row.
type markEvidence struct {
	certain      map[string]int // a cell such as 0.5, which can be read only with that decimal mark
	doubtful     map[string]int // a cell such as 1.225, which has that mark and can be read either way
	groups       bool           // a cell such as 1.225,50 shows that thousands are grouped
	largestWhole float64        // of the cells with no mark
}

func (c *Column) markEvidence() markEvidence {
	e := markEvidence{certain: map[string]int{}, doubtful: map[string]int{}}
	if c.Declared.kind() == KindCategory && c.Declared.Words != nil { // its cells are matched as text
		return e
	}
	for row := len(c.Cells) - 1; row >= 0; row-- { // backwards, so that the first example is the one kept
		cell := c.Cells[row]
		at := strings.LastIndexAny(cell, point+comma)
		if at < 0 {
			whole, _ := parseNumber(strings.TrimLeft(cell, "-−"), point)
			if whole > e.largestWhole {
				e.largestWhole = whole
			}
			continue
		}
		// Where commas separate the cells, nobody groups thousands with points.
		written := cell[at : at+1]
		if (written == comma || c.Separator != ',') && eitherWay.MatchString(cell) {
			e.doubtful[written] = row
			continue
		}
		for _, mark := range []string{point, comma} {
			if _, ok := parseNumber(cell, mark); ok {
				e.certain[mark] = row
				e.groups = e.groups || strings.Contains(cell, otherMark(mark))
				break
			}
		}
	}
	return e
}

// decimalMark returns the decimal mark of a column, or an error if its numbers can be read in two ways.
// inTable holds the marks that are certain in any column of the table.
func (c *Column) decimalMark(e markEvidence, inTable map[string]bool) (string, error) {
	pointRow, hasPoint := e.certain[point]
	commaRow, hasComma := e.certain[comma]
	if hasPoint && hasComma {
		return "", c.errorAt(commaRow, "%.40s has a decimal comma, but %.40s has a decimal point: use one of them",
			c.Cells[commaRow], c.Cells[pointRow])
	}
	mark := point
	switch {
	case hasPoint:
	case hasComma:
		mark = comma
	case len(inTable) == 1 && inTable[comma], len(inTable) == 0 && c.Separator == ';':
		mark = comma
	}
	if row, found := e.doubtful[otherMark(mark)]; found && !e.groups {
		return "", c.ambiguous(row)
	}
	if row, found := e.doubtful[mark]; found && len(e.certain) == 0 {
		// Beside 550, 1.225 looks like a greater number of the same kind. Beside 5500, thousands are not grouped.
		besideHundreds := e.largestWhole >= 100 && e.largestWhole < 1000
		if besideHundreds || len(inTable) > 1 {
			return "", c.ambiguous(row)
		}
	}
	return mark, nil
}

func (c *Column) ambiguous(row int) error {
	return c.errorAt(row, "the mark in %s could be for decimals or thousands: say which is the decimal mark "+
		`in a dataset.json, with {"decimal": "."} or {"decimal": ","}`, c.Cells[row])
}

// decimalMarks returns the decimal mark of each column. declared is the one that dataset.json gives, or "".
func decimalMarks(columns []*Column, declared string) ([]string, error) {
	marks := make([]string, len(columns))
	if declared != "" {
		for k := range marks {
			marks[k] = declared
		}
		return marks, nil
	}
	evidence := make([]markEvidence, len(columns))
	inTable := map[string]bool{}
	for k, c := range columns {
		evidence[k] = c.markEvidence()
		for mark := range evidence[k].certain {
			inTable[mark] = true
		}
	}
	for k, c := range columns {
		mark, err := c.decimalMark(evidence[k], inTable)
		if err != nil {
			return nil, err
		}
		marks[k] = mark
	}
	return marks, nil
}

// CheckDecimal refuses a declared decimal mark that is neither a point nor a comma. "" is none.
func CheckDecimal(mark string) error {
	if mark != "" && mark != point && mark != comma {
		return fmt.Errorf("the decimal mark is %.40q, and must be %q or %q", mark, point, comma)
	}
	return nil
}

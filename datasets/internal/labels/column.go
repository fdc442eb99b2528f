package labels

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cfrlab/internal/names"
)

// maxMagnitude keeps the square of a label, and sums of such squares, finite.
const maxMagnitude = 1e100

// answers are read as 1 and 0, so one column may mix them with each other and with those numbers.
var answers = map[string]float64{"yes": 1, "y": 1, "true": 1, "t": 1, "no": 0, "n": 0, "false": 0, "f": 0}

// Column is the cells of one variable, a row each.
type Column struct {
	Name      string
	Cells     []string
	Separator rune                 // of the table
	Where     func(row int) string // the file and the line of a row, for messages
	Declared  Declaration
	// MayNumberClasses makes the column a category if it is 0, 1, 2 and so on, and is not declared a number.
	MayNumberClasses bool

	// Values is set by [Read]. A missing label is NaN, and a word is its position in words.
	Values []float64
	words  []string // nil for a column of numbers
	// namesTwoNumbers says that Values are the table's own numbers, and that words name the lower and the higher.
	namesTwoNumbers bool
}

func (c *Column) errorAt(row int, format string, args ...any) error {
	return fmt.Errorf("%s, column %s: %s", c.Where(row), c.Name, fmt.Sprintf(format, args...))
}

// text returns the cell of a row, or what it stands for if it is empty.
func (c *Column) text(row int) string {
	if c.Cells[row] == "" {
		return c.Declared.blank()
	}
	return c.Cells[row]
}

// Read sets the Values of the columns of a table. decimal is the declared decimal mark, or "".
func Read(columns []*Column, decimal string) error {
	marks, err := decimalMarks(columns, decimal)
	if err != nil {
		return err
	}
	for k, c := range columns {
		if err := c.read(marks[k]); err != nil {
			return err
		}
	}
	return nil
}

func (c *Column) read(mark string) error {
	c.Values = make([]float64, len(c.Cells))
	for _, word := range c.Declared.Words {
		c.words = append(c.words, Keep(names.SingleSpaced(word)))
	}
	if c.words != nil && c.readWords() < 0 {
		return nil
	}
	isCategory := c.Declared.kind() == KindCategory
	textRow := c.readNumbers(mark)
	switch {
	case textRow < 0 && (isCategory || c.Declared.Codes != nil || c.numbersClasses()):
		return c.nameCodes()
	case textRow < 0:
		c.namesTwoNumbers = c.words != nil
		return c.checkNumbers()
	case c.words != nil:
		return c.unknownWord(textRow)
	case isCategory:
		return c.readText(textRow)
	case isNumber(c.text(textRow)):
		return c.errorAt(textRow, "%.40q is not a number with the decimal mark %q", c.text(textRow), mark)
	case c.Declared.kind() == KindNumber:
		return c.errorAt(textRow, "%.40q is not a number", c.text(textRow))
	}
	return c.readText(textRow)
}

// unknownWord returns the error for a column that is neither all declared words nor all numbers, as textRow shows.
func (c *Column) unknownWord(textRow int) error {
	row := c.readWords()
	isDeclared := func(word string) bool { return names.FoldWord(word) == names.FoldWord(c.text(textRow)) }
	if !slices.ContainsFunc(c.words, isDeclared) {
		row = textRow
	}
	return c.errorAt(row, "%.40q is none of the words that dataset.json gives: %s", c.text(row), names.List(c.words))
}

// readNumbers reads the cells as numbers and answers. It returns the first row that is neither, or -1.
// In a declared category, Y, N, T and F are words of their own, and not answers.
func (c *Column) readNumbers(mark string) int {
	readsAnswers := c.Declared.kind() != KindCategory
	for row, cell := range c.Cells {
		text, itsMark := cell, mark
		if cell == "" {
			text, itsMark = c.Declared.blank(), point
		}
		value, ok := parseNumber(text, itsMark)
		if !ok && readsAnswers {
			value, ok = answers[strings.ToLower(text)]
		}
		if !ok && !IsMissing(text) {
			return row
		}
		if !ok {
			value = math.NaN()
		}
		c.Values[row] = value
	}
	return -1
}

// checkNumbers refuses numbers that are too large, and those that look like the codes of three categories.
// CheXpert and MIMIC-CXR write 1 for yes, 0 for no and -1 for uncertain, and leave most of the noes blank.
func (c *Column) checkNumbers() error {
	if row := slices.IndexFunc(c.Values, func(x float64) bool { return math.Abs(x) > maxMagnitude }); row >= 0 {
		return c.errorAt(row, "%.40s is infinite or huge", c.text(row))
	}
	distinct := distinctValues(c.Values)
	blankRow := slices.Index(c.Cells, "")
	switch {
	case c.Declared.kind() != "" || c.Declared.hasUnits():
	case slices.Equal(distinct, []float64{-1, 0, 1}):
		return c.errorAt(slices.Index(c.Values, -1), "its values -1, 0 and 1 look like three categories, "+
			`such as uncertain, no and yes. Say which it is in dataset.json: %s, or "kind": "number"`,
			categoryExample(c.Name))
	case slices.Equal(distinct, []float64{-1, 1}) && blankRow >= 0 && c.Declared.Blank == nil:
		return c.errorAt(blankRow, "its values -1, 1 and blank may be three categories, such as uncertain, yes "+
			`and no. Say what a blank means in dataset.json: %s if it is a label that is not known, or "blank": 0`,
			Example(c.Name, `"blank": "missing"`))
	}
	return nil
}

// distinctValues returns the values that are not missing, in order and each once.
func distinctValues(values []float64) []float64 {
	known := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	slices.Sort(known)
	return slices.Compact(known)
}

// Answer reads a cell that is yes or no, true or false, or 1 or 0.
func Answer(cell string) (yes, ok bool) {
	value, ok := answers[strings.ToLower(cell)]
	return value == 1 || cell == "1", ok || cell == "1" || cell == "0"
}

// MostlyNumbers reports whether more than half of the cells are numbers.
func (c *Column) MostlyNumbers() bool {
	numbers := 0
	for _, cell := range c.Cells {
		if isNumber(cell) {
			numbers++
		}
	}
	return 2*numbers > len(c.Cells)
}

// BlankExample returns a dataset.json that says what the column's empty cells mean, for a message.
func (c *Column) BlankExample() string {
	if c.words != nil {
		return Example(c.Name, `"blank": "other"`)
	}
	return Example(c.Name, `"blank": 0`)
}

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

var (
	// answers are read as 1 and 0, so one column may mix them with each other and with those numbers.
	answers = map[string]float64{"yes": 1, "y": 1, "true": 1, "t": 1, "no": 0, "n": 0, "false": 0, "f": 0}
	// missingWords stand for a label that is not known.
	missingWords = []string{"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
	// absenceWords are -1 beside any other word.
	absenceWords = []string{"none", "no", "false", "-"}
)

// Column is the cells of one variable, a row each.
type Column struct {
	Name      string
	Cells     []string
	Separator rune                 // of the table
	Where     func(row int) string // the file and the line of a row, for messages
	Declared  Declaration

	// Values is set by [Read]. A missing label is NaN. Two words are 0 and 1.
	Values []float64
	words  [2]string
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
	if c.Declared.Words != nil {
		c.words = [2]string{Keep(c.Declared.Words[0]), Keep(c.Declared.Words[1])}
		if c.readWords() < 0 {
			return nil
		}
	}
	textRow := c.readNumbers(mark)
	switch {
	case textRow < 0:
		return c.checkNumbers()
	case c.Declared.Words != nil:
		row := c.readWords()
		return c.errorAt(row, "%.40q is neither %q nor %q, the words that dataset.json gives",
			c.text(row), c.words[0], c.words[1])
	case isNumber(c.text(textRow)):
		return c.errorAt(textRow, "%.40q is not a number with the decimal mark %q", c.text(textRow), mark)
	case c.Declared.kind() == KindNumber:
		return c.errorAt(textRow, "%.40q is not a number", c.text(textRow))
	}
	return c.readText(textRow)
}

// readNumbers reads the cells as numbers and answers. It returns the first row that is neither, or -1.
func (c *Column) readNumbers(mark string) int {
	for row, cell := range c.Cells {
		text, itsMark := cell, mark
		if cell == "" {
			text, itsMark = c.Declared.blank(), point
		}
		value, ok := parseNumber(text, itsMark)
		if !ok {
			value, ok = answers[strings.ToLower(text)]
		}
		if !ok && !slices.Contains(missingWords, strings.ToLower(text)) {
			return row
		}
		if !ok {
			value = math.NaN()
		}
		c.Values[row] = value
	}
	return -1
}

// readWords reads the column's two words as 0 and 1. It returns the first row that has another, or -1.
func (c *Column) readWords() int {
	for row := range c.Cells {
		switch text := c.text(row); {
		case strings.EqualFold(text, c.words[0]):
			c.Values[row] = 0
		case strings.EqualFold(text, c.words[1]):
			c.Values[row] = 1
		case slices.Contains(missingWords, strings.ToLower(text)):
			c.Values[row] = math.NaN()
		default:
			return row
		}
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
			"such as uncertain, no and yes, and a variable is a number or has two values. "+
			"Recode it with two, or if it is a number, say so in dataset.json: %s",
			Example(c.Name, `"kind": "number"`))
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

// readText reads a column that is not all numbers, as textRow shows. It must have two words.
func (c *Column) readText(textRow int) error {
	var words []string // as each is first spelt
	seen := map[string]bool{}
	numbers, labelled := 0, 0
	for row := range c.Cells {
		text := c.text(row)
		lower := strings.ToLower(text)
		// Among words, "none" is a value, as in none and glasses. So is the minus of + and -.
		isValue := lower == "none" || text == "-" && c.text(textRow) == "+"
		if slices.Contains(missingWords, lower) && !isValue {
			continue
		}
		labelled++
		if isNumber(text) {
			numbers++
		}
		if !seen[lower] {
			seen[lower] = true
			words = append(words, text)
		}
	}
	text := c.text(textRow)
	hasUnit := strings.IndexAny(strings.TrimLeft(text, "-+−$€£<>~ "), "0123456789") == 0 // 45% or $5
	switch {
	case len(words) == 1:
		return c.errorAt(textRow, "%.40q is its only value. If a blank is the other, say so in dataset.json: %s",
			text, Example(c.Name, `"blank": "no"`))
	case len(words) == 2:
		c.words = orderWords(words[0], words[1])
		c.readWords()
		return nil
	case 2*numbers >= labelled || hasUnit:
		return c.errorAt(textRow, "%.40q is not a number, and a variable is a number or has two values", text)
	}
	return c.errorAt(textRow, "it has %d categories (%.300s), and a variable is a number or has two values. "+
		"Recode it with two, or take it out of the graph", len(words), names.List(words))
}

// orderWords returns first the word that is -1, then the one that is +1. A word for absence is -1, as is one
// that is the other with a prefix, such as non-smoker. Otherwise the order is the alphabet's.
func orderWords(a, b string) [2]string {
	lowerA, lowerB := strings.ToLower(a), strings.ToLower(b)
	negates := func(word, other string) bool {
		return slices.Contains(absenceWords, word) || strings.HasSuffix(word, other)
	}
	aFirst := lowerA < lowerB
	if negates(lowerA, lowerB) != negates(lowerB, lowerA) {
		aFirst = negates(lowerA, lowerB)
	}
	if aFirst {
		return [2]string{a, b}
	}
	return [2]string{b, a}
}

// Answer reads a cell that is yes or no, true or false, or 1 or 0.
func Answer(cell string) (yes, ok bool) {
	value, ok := answers[strings.ToLower(cell)]
	return value == 1 || cell == "1", ok || cell == "1" || cell == "0"
}

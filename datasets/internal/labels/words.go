package labels

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"cfrlab/internal/advice"

	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
)

var (
	// missingWords stand for a label that is not known.
	missingWords = []string{"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
	// absenceWords are -1 beside any other word.
	absenceWords = []string{"none", "no", "false", "-"}
	// startsWithNumber matches a quantity with its unit, such as 45% or $5.
	startsWithNumber = regexp.MustCompile(`^[-+−$€£<>~ ]*\d`)
	// band matches a range of numbers, such as the ages 20-29, which is a value of a category.
	band = regexp.MustCompile(`^\d+ ?(-|–|to) ?\d+( ?\pL+)?$`)
)

// IsMissing reports whether a cell is empty, or says that its value is not known, as NA does.
func IsMissing(cell string) bool { return slices.Contains(missingWords, strings.ToLower(cell)) }

// readWords reads each cell as the position of its word. It returns the first row that has another word, or -1.
func (c *Column) readWords() int {
	positions := make(map[string]int, len(c.words))
	for position, word := range c.words {
		positions[names.FoldWord(word)] = position
	}
	for row := range c.Cells {
		position, found := positions[names.FoldWord(c.text(row))]
		switch {
		case found:
			c.Values[row] = float64(position)
		case IsMissing(c.text(row)):
			c.Values[row] = math.NaN()
		default:
			return row
		}
	}
	return -1
}

// readText finds the words of a column that is not all numbers, as textRow shows, and reads them.
func (c *Column) readText(textRow int) error {
	var spellings Spellings
	quantities, labelled := 0, 0
	hasPlus := slices.Contains(c.Cells, "+")
	for row := range c.Cells {
		text := c.text(row)
		// Among words, "none" is a value, as in none and glasses. So is the minus of + and -.
		isValue := strings.EqualFold(text, "none") || text == "-" && hasPlus
		if IsMissing(text) && !isValue {
			continue
		}
		labelled++
		if isNumber(text) || startsWithNumber.MatchString(text) && !band.MatchString(text) {
			quantities++
		}
		spellings.Add(text)
	}
	c.words = spellings.Words()
	text := c.text(textRow)
	declared := c.Declared.kind() == KindCategory
	const fewWords = 8 // so few are a category even if each is rare
	switch {
	case len(c.words) == 1:
		return c.errorAt(textRow, "%.40q is its only value. If a blank is the other, say so in dataset.json: %s",
			text, Example(c.Name, `"blank": "no"`))
	case len(c.words) == 2:
		c.words = orderTwoWords(c.words[0], c.words[1])
	case 2*quantities >= labelled && !declared:
		return c.errorAt(textRow, "%.40q is not a number, though the column looks like one of numbers. "+
			"Mend it, or if its values are categories, say so in dataset.json: %s", text, categoryExample(c.Name))
	case len(c.words) > dataset.MaxCategories:
		return c.errorAt(textRow, "it has %d different values, such as %.40q, and the limit for a category is %d. %s",
			len(c.words), text, dataset.MaxCategories, notAVariable)
	case len(c.words) > fewWords && 2*len(c.words) > labelled && !declared:
		return c.errorAt(textRow, "it has %d different values in %d rows, such as %.40q. %s. "+
			"If they are categories, say so in dataset.json: %s",
			len(c.words), labelled, text, notAVariable, categoryExample(c.Name))
	}
	c.readWords()
	return nil
}

// notAVariable is the advice for a column with too many words.
var notAVariable = "Free text or an id is not a variable: take it out of the graph. " +
	"If it names people or objects, give it as " + advice.Setting("--subject", "folder.Options.Subject")

func categoryExample(variable string) string { return Example(variable, `"kind": "category"`) }

func bothNumbers(pair []string) bool { return isNumber(pair[0]) && isNumber(pair[1]) }

// orderTwoWords returns first the word that is -1, then the one that is +1. A word for absence is -1, as is one
// that is the other with a prefix, such as non-smoker. Otherwise the order is the alphabet's.
func orderTwoWords(a, b string) []string {
	lowerA, lowerB := strings.ToLower(a), strings.ToLower(b)
	negates := func(word, other string) bool {
		return slices.Contains(absenceWords, word) || strings.HasSuffix(word, other)
	}
	aFirst := lowerA < lowerB
	if negates(lowerA, lowerB) != negates(lowerB, lowerA) {
		aFirst = negates(lowerA, lowerB)
	}
	if aFirst {
		return []string{a, b}
	}
	return []string{b, a}
}

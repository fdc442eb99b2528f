package labels

import (
	"regexp"

	"golang.org/x/text/unicode/norm"

	"cfrlab/internal/names"
)

// punctuation matches what may differ between two ways to type one word. It spares the signs of A+ and A-.
var punctuation = regexp.MustCompile(`[ ._,;:!*'"]|\b-\b`)

// checkForSlips refuses a word that looks like a typing slip, since it would silently become a value of its own.
// Such a word differs from another only in punctuation, or is in one row of a column whose words are common.
// counts has the number of rows with each word.
func (c *Column) checkForSlips(counts []int) error {
	const rowsForEachWord = 4 // on average, in a column whose words are common
	rows := 0
	for _, count := range counts {
		rows += count
	}
	positionOf := map[string]int{} // by the word without its punctuation
	for position, word := range c.words {
		bare := punctuation.ReplaceAllString(names.FoldWord(norm.NFKC.String(word)), "")
		other, taken := positionOf[bare]
		if taken {
			rarer := position
			if counts[other] < counts[position] {
				rarer = other
			}
			return c.slipAt(c.words[rarer], "%.40q and %.40q look like one word", c.words[other], word)
		}
		positionOf[bare] = position
	}
	for position, word := range c.words {
		if counts[position] == 1 && rows >= rowsForEachWord*len(c.words) {
			return c.slipAt(word, "%.40q is in only this row, so it may be a typing slip", word)
		}
	}
	return nil
}

// slipAt returns an error at the first row that has a word.
func (c *Column) slipAt(word, format string, args ...any) error {
	row := 0
	for row < len(c.Cells)-1 && names.FoldWord(c.text(row)) != names.FoldWord(word) {
		row++
	}
	return c.errorAt(row, format+". Mend it, or if each is a value of its own, say so in dataset.json: %s",
		append(args, categoryExample(c.Name))...)
}

package labels

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
)

// numbersClasses reports whether the column's numbers are those of classes: see MayNumberClasses.
func (c *Column) numbersClasses() bool {
	if d := c.Declared; !c.MayNumberClasses || d.kind() != "" || d.Centre != nil || d.Scale != nil {
		return false
	}
	codes := distinctValues(c.Values)
	for position, code := range codes {
		if code != float64(position) {
			return false
		}
	}
	return 2 < len(codes) && len(codes) <= dataset.MaxCategories
}

// nameCodes gives a word to each number of a column of codes, and replaces each number by the position of its word.
func (c *Column) nameCodes() error {
	codes := c.Declared.codes()
	if codes == nil {
		codes = distinctValues(c.Values)
	}
	switch {
	case len(codes) > dataset.MaxCategories:
		return fmt.Errorf("dataset.json says that %s is a category, but it has %d values, and the limit is %d",
			c.Name, len(codes), dataset.MaxCategories)
	case c.words == nil && len(codes) <= 2: // two numbers are a binary variable, which keeps them as its raw units
		return nil
	case c.words == nil:
		for _, code := range codes {
			c.words = append(c.words, strconv.FormatFloat(code, 'f', -1, 64))
		}
	case len(c.words) != len(codes):
		return fmt.Errorf("dataset.json gives %d words for %s, but it has the %d numbers %v. "+
			`List the number of each word in "codes"`, len(c.words), c.Name, len(codes), codes)
	}
	for row, code := range c.Values {
		if math.IsNaN(code) {
			continue
		}
		position := slices.Index(codes, code)
		if position < 0 {
			return c.errorAt(row, "%.40s is none of %v, the codes that dataset.json gives", c.text(row), codes)
		}
		c.Values[row] = float64(position)
	}
	return nil
}

// dropUnusedWords leaves out the words that only unusable rows have, and renumbers label v of the items.
// A table then gives the same variable as it would without those rows.
func (c *Column) dropUnusedWords(items []dataset.Item, v int) {
	labels, _ := OfVariable(items, v)
	var used []string
	for _, position := range distinctValues(labels) {
		used = append(used, c.words[int(position)])
	}
	if len(used) == len(c.words) {
		return
	}
	if len(used) == 2 && !bothNumbers(used) {
		used = orderTwoWords(used[0], used[1])
	}
	for i, position := range labels {
		items[i].Labels[v] = float64(slices.Index(used, c.words[int(position)]))
	}
	c.words = used
}

// category returns the variable of a column of three or more words, and its description.
func (c *Column) category(all, training []float64) (v dataset.Variable, description string, err error) {
	d := c.Declared
	if d.kind() == KindBinary {
		return v, "", fmt.Errorf("dataset.json says that %s is binary, but it has %d values", c.Name, len(c.words))
	}
	if d.Centre != nil && *d.Centre != 0 || d.Scale != nil && *d.Scale != 1 {
		return v, "", fmt.Errorf("%s is a category, which has no centre or scale: take them out of dataset.json",
			c.Name)
	}
	if d.kind() != KindCategory && !c.MostlyNumbers() {
		if err := c.checkForSlips(countValues(all, len(c.words))); err != nil {
			return v, "", err
		}
	}
	v = dataset.Category(c.Name, c.words...)
	return v, describeCategory(v, all, training), nil
}

// countValues returns how many of a category's labels have each of its n values.
func countValues(labels []float64, n int) []int {
	counts := make([]int, n)
	for _, position := range labels {
		counts[int(position)]++
	}
	return counts
}

// describeCategory gives the count of each value, and the values that no training image has.
func describeCategory(v dataset.Variable, all, training []float64) string {
	counts := countValues(all, len(v.Words))
	var values, untrained []string
	for position, word := range v.Words {
		values = append(values, fmt.Sprintf("%s: %d", word, counts[position]))
		if !slices.Contains(training, float64(position)) {
			untrained = append(untrained, word)
		}
	}
	description := fmt.Sprintf("%s is a category (%s)", v.Name, strings.Join(values, ", "))
	if len(untrained) > 0 {
		description += ", and no training image has " + names.List(untrained)
	}
	return description
}

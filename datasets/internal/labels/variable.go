package labels

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/dataset"
)

// Describe gives info a variable for each column that has been read, and a note of their kinds and ranges.
// items are those that are used, with a label from each column. It renumbers the labels of a column of words
// if one of its words is in none of them.
func Describe(columns []*Column, items []dataset.Item, info *dataset.Info) error {
	var descriptions []string
	for v, column := range columns {
		all := make([]float64, len(items))
		for i, item := range items {
			all[i] = item.Labels[v]
		}
		if column.words != nil && column.Declared.Words == nil {
			column.dropUnusedWords(all)
		}
		var training []float64
		for i, item := range items {
			item.Labels[v] = all[i]
			if !item.Test {
				training = append(training, all[i])
			}
		}
		variable, description, err := column.variable(all, training)
		if err != nil {
			return fmt.Errorf("%s: %w", info.Name, err)
		}
		info.Variables = append(info.Variables, variable)
		descriptions = append(descriptions, description)
	}
	info.Notes = append(info.Notes, "Variables: "+strings.Join(descriptions, "; ")+".")
	return nil
}

// variable returns the variable of a column, and a few words on its kind and range.
// all is the labels of the images that are used, and training is those of the images that are not held out.
//
// Three or more words are a category. A variable with two values is binary, and they normalise to -1 and 1.
// Any other is centred on its mean and scaled by two standard deviations, over training.
// The column's declaration overrides what it gives.
func (c *Column) variable(all, training []float64) (v dataset.Variable, description string, err error) {
	training = slices.Sorted(slices.Values(training)) // so that the order of the rows does not reach the last bits
	if training[0] == training[len(training)-1] {
		return v, "", fmt.Errorf("%s is %s in every training image, so nothing can be learned of it: "+
			"take it out of the graph", c.Name, c.spell(training[0]))
	}
	if len(c.words) > 2 {
		return c.category(all, training)
	}
	distinct := distinctValues(all)
	low, high := distinct[0], distinct[len(distinct)-1]
	binary, err := c.isBinary(distinct)
	if err != nil {
		return v, "", err
	}
	if binary {
		v = dataset.Variable{Name: c.Name, Binary: true}
		if c.words != nil && !(isNumber(c.words[0]) && isNumber(c.words[1])) {
			v.Words = c.words
		}
		v.Centre, v.Scale = binaryUnits(low, high)
		return v, fmt.Sprintf("%s is binary (+1 is %s, -1 is %s)", c.Name, c.spell(high), c.spell(low)), nil
	}

	mean, deviation := stat.MeanStdDev(training, nil)
	v = dataset.Variable{Name: c.Name, Centre: mean, Scale: 2 * deviation}
	if c.Declared.Centre != nil {
		v.Centre = *c.Declared.Centre
	}
	if c.Declared.Scale != nil {
		v.Scale = *c.Declared.Scale
	}
	return v, describeNumber(v, low, high), nil
}

// binaryUnits returns the centre and the scale that normalise two values to -1 and 1.
func binaryUnits(low, high float64) (centre, scale float64) {
	return (high + low) / 2, (high - low) / 2
}

func describeNumber(v dataset.Variable, low, high float64) string {
	return fmt.Sprintf("%s is a number from %.7g to %.7g (centre %.5g, scale %.5g)",
		v.Name, low, high, v.Centre, v.Scale)
}

// DescribeNumbers returns a note of the range of each variable, for a set whose variables are all numbers.
func DescribeNumbers(variables []dataset.Variable, items []dataset.Item) string {
	var descriptions []string
	for v, variable := range variables {
		low, high := math.Inf(1), math.Inf(-1)
		for _, item := range items {
			low = min(low, item.Labels[v])
			high = max(high, item.Labels[v])
		}
		descriptions = append(descriptions, describeNumber(variable, low, high))
	}
	return "Variables: " + strings.Join(descriptions, "; ") + "."
}

// isBinary settles the kind of a variable, and refuses a declaration that its values contradict.
func (c *Column) isBinary(distinct []float64) (bool, error) {
	d := c.Declared
	switch {
	case d.kind() == KindBinary && len(distinct) != 2:
		return false, fmt.Errorf("dataset.json says that %s is binary, but it has %d values", c.Name, len(distinct))
	case d.kind() == KindNumber || len(distinct) != 2:
		return false, nil
	}
	centre, scale := binaryUnits(distinct[0], distinct[1])
	agrees := func(declared *float64, want float64) bool {
		const rounding = 1e-9
		return declared == nil || math.Abs(*declared-want) <= rounding*scale
	}
	switch {
	case agrees(d.Centre, centre) && agrees(d.Scale, scale):
		return true, nil
	case d.hasUnits() && d.kind() == "" && c.words == nil:
		return false, nil // this is how cfrlab data writes a number
	}
	return false, fmt.Errorf("%s is binary, so its centre is %v and its scale is %v, which make its values -1 and 1. "+
		`dataset.json gives others: leave them out, or make it a number with "kind": "number"`, c.Name, centre, scale)
}

// spell returns a value as the table writes it, or by its declared word.
func (c *Column) spell(value float64) string {
	if c.words != nil && !c.namesTwoNumbers {
		return c.words[int(value)]
	}
	if distinct := distinctValues(c.Values); c.namesTwoNumbers && len(distinct) == 2 {
		return c.words[slices.Index(distinct, value)]
	}
	return c.text(slices.Index(c.Values, value))
}

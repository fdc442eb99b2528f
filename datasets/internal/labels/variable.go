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
		if column.words != nil && column.Declared.Words == nil {
			column.dropUnusedWords(items, v)
		}
		variable, description, err := column.variable(OfVariable(items, v))
		if err != nil {
			return fmt.Errorf("%s: %w", info.Name, err)
		}
		info.Variables = append(info.Variables, variable)
		descriptions = append(descriptions, description)
	}
	info.Notes = append(info.Notes, variablesNote(descriptions))
	return nil
}

// variable returns the variable of a column, and a few words on its kind and range.
// all is the labels of the images that are used, and training is those of the images that are not held out.
//
// Three or more words are a category. A variable with two values is binary, and they normalise to -1 and 1.
// Any other is centred on its mean and scaled by two standard deviations, over training.
// The column's declaration overrides what it gives.
func (c *Column) variable(all, training []float64) (v dataset.Variable, description string, err error) {
	if slices.Min(training) == slices.Max(training) {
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
		if c.words != nil && !bothNumbers(c.words) {
			v.Words = c.words
		}
		v.Centre, v.Scale = binaryUnits(low, high)
		return v, fmt.Sprintf("%s is binary (+1 is %s, -1 is %s)", c.Name, c.spell(high), c.spell(low)), nil
	}

	v = Number(c.Name, training)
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

// Summary returns a note of the kind and range of each variable, for a set whose variables are given, and not binary.
func Summary(variables []dataset.Variable, items []dataset.Item) string {
	var descriptions []string
	for v, variable := range variables {
		all, training := OfVariable(items, v)
		description := describeNumber(variable, slices.Min(all), slices.Max(all))
		if variable.IsCategory() {
			description = describeCategory(variable, all, training)
		}
		descriptions = append(descriptions, description)
	}
	return variablesNote(descriptions)
}

func variablesNote(descriptions []string) string {
	return "Variables: " + strings.Join(descriptions, "; ") + "."
}

// OfVariable returns the labels of variable v: those of all the items, and those of the items that are not Test.
func OfVariable(items []dataset.Item, v int) (all, training []float64) {
	for _, item := range items {
		all = append(all, item.Labels[v])
		if !item.Test {
			training = append(training, item.Labels[v])
		}
	}
	return all, training
}

// Number returns a variable that is centred on the mean of its training labels, and scaled by two
// standard deviations.
func Number(name string, training []float64) dataset.Variable {
	training = slices.Sorted(slices.Values(training)) // so that the order of the rows does not reach the last bits
	mean, deviation := stat.MeanStdDev(training, nil)
	return dataset.Variable{Name: name, Centre: mean, Scale: 2 * deviation}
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

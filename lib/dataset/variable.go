package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cfrlab/internal/names"
)

// MaxCategories is the most values that a category may have.
const MaxCategories = 64

// Variable is one labelled cause or effect. It is a number, a binary variable or a category.
type Variable struct {
	Name   string  `json:"name"`
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
	// Binary says that the label has two values, such as no and yes, which normalise to -1 and 1.
	Binary bool `json:"binary,omitempty"`
	// Words name the values of a category, whose label is the position of its word: see [Category].
	// A binary variable may have two, such as Female and Male: first the one for -1, then the one for 1.
	Words []string `json:"words,omitempty"`
}

// Category returns a variable whose values are three or more words, in no order. Its labels are the positions
// of the words, from 0, in raw and normalised units alike.
func Category(name string, words ...string) Variable {
	return Variable{Name: name, Scale: 1, Words: words}
}

// IsCategory reports whether v is a [Category].
func (v Variable) IsCategory() bool { return !v.Binary && len(v.Words) > 0 }

// Values lists the normalised values of a binary variable or a category. It is nil for a number.
func (v Variable) Values() (values []float64) {
	if v.Binary {
		return []float64{-1, 1}
	}
	for position := range v.Words {
		values = append(values, float64(position))
	}
	return values
}

// Value returns the normalised value that a word stands for, whatever its letter case and spaces.
func (v Variable) Value(word string) (c float64, found bool) {
	matches := func(own string) bool { return names.FoldWord(own) == names.FoldWord(word) }
	position := slices.IndexFunc(v.Words, matches)
	if position < 0 {
		return 0, false
	}
	return v.Values()[position], true
}

// Word returns the word for a normalised value, if that is exactly one of the variable's and has one.
func (v Variable) Word(c float64) (word string, found bool) {
	position := slices.Index(v.Values(), c)
	if position < 0 || len(v.Words) == 0 {
		return "", false
	}
	return v.Words[position], true
}

// Normalise converts a raw label to the units of an intervention's c.
func (v Variable) Normalise(raw float64) float64 { return (raw - v.Centre) / v.Scale }

// Raw undoes [Variable.Normalise].
func (v Variable) Raw(c float64) float64 { return v.Centre + c*v.Scale }

// checkValue refuses a value that is none of a category's.
func (v Variable) checkValue(c float64) error {
	isPosition := c >= 0 && c < float64(len(v.Words)) && c == math.Trunc(c)
	if v.IsCategory() && !isPosition {
		return fmt.Errorf("%s is a category, and %v is none of its values: they are %s, numbered from 0",
			v.Name, c, strings.Join(v.Words, ", "))
	}
	return nil
}

// checkWords refuses words that do not fit the variable's kind.
func (v Variable) checkWords() error {
	switch {
	case len(v.Words) == 0:
		return nil
	case v.Binary && len(v.Words) != 2:
		return fmt.Errorf("it is binary, and has %d words: give two, or none", len(v.Words))
	case v.Binary:
	case len(v.Words) < 3:
		return fmt.Errorf("a category needs three words or more, and it has %d: "+
			"a variable with two values is Binary", len(v.Words))
	case len(v.Words) > MaxCategories:
		return fmt.Errorf("it has %d words, and the limit for a category is %d", len(v.Words), MaxCategories)
	case v.Centre != 0 || v.Scale != 1:
		return fmt.Errorf("its centre is %v and its scale is %v, and a category's are 0 and 1: "+
			"make it with dataset.Category", v.Centre, v.Scale)
	}
	return names.CheckWords(v.Words)
}

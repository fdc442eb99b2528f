package labels

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
)

// The kinds of variable.
const (
	KindNumber   = "number"
	KindBinary   = "binary"
	KindCategory = "category"
)

// blankIsMissing is the Blank of a variable whose empty cells are labels that are not known.
const blankIsMissing = "missing"

// Declaration is what a dataset.json says of one variable. Whatever it leaves out is found from the labels.
type Declaration struct {
	Name   string    `json:"name"`
	Centre *float64  `json:"centre"`
	Scale  *float64  `json:"scale"`
	Kind   string    `json:"kind"`   // "number", "binary" or "category"
	Binary *bool     `json:"binary"` // the kind, as cfrlab data writes it
	Words  []string  `json:"words"`  // the values of a category, or of a binary variable from -1 to +1
	Codes  []float64 `json:"codes"`  // the number that the table writes for each word
	Blank  any       `json:"blank"`  // what an empty cell stands for: a number, a word, or "missing"
}

// Check refuses a declaration that is malformed, or that contradicts itself.
func (d Declaration) Check() error {
	_, blankIsList := d.Blank.([]any)
	_, blankIsObject := d.Blank.(map[string]any)
	saysNumber := d.Kind == KindNumber || d.Binary != nil && !*d.Binary
	switch {
	case d.Scale != nil && *d.Scale <= 0:
		return errors.New("it needs a scale above 0")
	case !slices.Contains([]string{"", KindNumber, KindBinary, KindCategory}, d.Kind):
		return fmt.Errorf("its kind is %.40q, and must be %q, %q or %q", d.Kind, KindNumber, KindBinary, KindCategory)
	case saysNumber && d.kind() == KindBinary:
		return errors.New("it is declared both a number and binary")
	case d.Kind == KindNumber && d.Words != nil:
		return errors.New("it is declared a number, and a number has no words")
	case d.Kind == KindCategory && d.Binary != nil && *d.Binary:
		return errors.New("it is declared both a category and binary")
	case blankIsList || blankIsObject:
		return fmt.Errorf("its blank must be a number, a word or %q", blankIsMissing)
	case d.Codes != nil && len(d.Codes) != len(d.Words):
		return fmt.Errorf("it has %d codes and %d words: give a word for each code", len(d.Codes), len(d.Words))
	case len(distinctValues(d.Codes)) < len(d.Codes):
		return errors.New("two of its codes are the same")
	case d.Words == nil:
		return nil
	}
	return d.checkWords()
}

func (d Declaration) checkWords() error {
	isBinary := d.kind() == KindBinary
	switch {
	case len(d.Words) < 2 || isBinary && len(d.Words) != 2:
		return errors.New("its words must be three or more for a category, or two for a binary variable: " +
			"first the one for -1, then the one for +1")
	case len(d.Words) > dataset.MaxCategories:
		return fmt.Errorf("it has %d words, and the limit for a category is %d", len(d.Words), dataset.MaxCategories)
	case isBinary && bothNumbers(d.Words):
		return errors.New("its words are both numbers: of two numbers, the greater is always +1")
	}
	return names.CheckWords(d.Words)
}

// kind returns the declared kind, or "". A category with only two values becomes binary once they are read.
func (d Declaration) kind() string {
	switch {
	case d.Kind == KindBinary, d.Binary != nil && *d.Binary:
		return KindBinary
	case d.Kind == KindCategory, len(d.Words) > 2:
		return KindCategory
	case d.Words != nil:
		return KindBinary
	case d.Kind == KindNumber, d.Binary != nil:
		return KindNumber
	}
	return ""
}

// codes returns the number that stands for each word, or nil if none is declared. A word that is a number is its own.
func (d Declaration) codes() (codes []float64) {
	if d.Codes != nil {
		return d.Codes
	}
	for _, word := range d.Words {
		code, ok := parseNumber(word, point)
		if !ok {
			return nil
		}
		codes = append(codes, code)
	}
	return codes
}

// hasUnits reports whether both the centre and the scale are declared, as cfrlab data writes them.
func (d Declaration) hasUnits() bool { return d.Centre != nil && d.Scale != nil }

// blank returns the text that an empty cell stands for, or "" if it is a missing label.
func (d Declaration) blank() string {
	switch blank := d.Blank.(type) {
	case float64:
		return strconv.FormatFloat(blank, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(blank)
	case string:
		if !strings.EqualFold(blank, blankIsMissing) {
			return Keep(strings.TrimSpace(blank))
		}
	}
	return ""
}

// Example returns a dataset.json that gives one setting of a variable, for a message.
func Example(variable, setting string) string {
	return fmt.Sprintf(`{"variables": [{"name": %q, %s}]}`, variable, setting)
}

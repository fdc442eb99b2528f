package labels

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The kinds of variable.
const (
	KindNumber = "number"
	KindBinary = "binary"
)

// blankIsMissing is the Blank of a variable whose empty cells are labels that are not known.
const blankIsMissing = "missing"

// Declaration is what a dataset.json says of one variable. Whatever it leaves out is found from the labels.
type Declaration struct {
	Name   string   `json:"name"`
	Centre *float64 `json:"centre"`
	Scale  *float64 `json:"scale"`
	Kind   string   `json:"kind"`   // "number" or "binary"
	Binary *bool    `json:"binary"` // the kind, as cfrlab data writes it
	Words  []string `json:"words"`  // the values of a binary variable, first the one that is -1
	Blank  any      `json:"blank"`  // what an empty cell stands for: a number, a word, or "missing"
}

// Check refuses a declaration that is malformed, or that contradicts itself.
func (d Declaration) Check() error {
	_, blankIsList := d.Blank.([]any)
	_, blankIsObject := d.Blank.(map[string]any)
	saysNumber := d.Kind == KindNumber || d.Binary != nil && !*d.Binary
	switch {
	case d.Scale != nil && *d.Scale <= 0:
		return errors.New("it needs a scale above 0")
	case d.Kind != "" && d.Kind != KindNumber && d.Kind != KindBinary:
		return fmt.Errorf("its kind is %.40q, and must be %q or %q", d.Kind, KindNumber, KindBinary)
	case saysNumber && d.kind() == KindBinary:
		return errors.New("it is declared both a number and binary")
	case blankIsList || blankIsObject:
		return fmt.Errorf("its blank must be a number, a word or %q", blankIsMissing)
	case d.Words == nil:
		return nil
	case len(d.Words) != 2 || d.Words[0] == "" || d.Words[1] == "" || strings.EqualFold(d.Words[0], d.Words[1]):
		return errors.New("its words must be two different ones: first the one for -1, then the one for +1")
	case isNumber(d.Words[0]) && isNumber(d.Words[1]):
		return errors.New("its words are both numbers: of two numbers, the greater is always +1")
	}
	return nil
}

// kind returns the declared kind, or "".
func (d Declaration) kind() string {
	switch {
	case d.Kind == KindBinary, d.Words != nil, d.Binary != nil && *d.Binary:
		return KindBinary
	case d.Kind == KindNumber, d.Binary != nil:
		return KindNumber
	}
	return ""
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

package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cfrlab/internal/names"
)

// Text writes a normalised value as its word if it has one, and otherwise as the number.
func (v Variable) Text(c float64) string {
	if word, found := v.Word(c); found {
		return word
	}
	return fmt.Sprint(c)
}

// InWords is [Do.String] with a word for each value that has one, as in do(angle = 0.5, pose = left).
func (do Do) InWords(info Info) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(do)) {
		var variable Variable // an unknown variable has no words
		if i, err := names.Find("variable", name, info.Names()); err == nil {
			variable = info.Variables[i]
		}
		parts = append(parts, name+" = "+variable.Text(do[name]))
	}
	return "do(" + strings.Join(parts, ", ") + ")"
}

// SweepValues returns one intervention for each value of a category or a binary variable, in the order of
// [Variable.Values]. They also set all else that base does. For a number there are none: see [Sweep].
func SweepValues(base Do, v Variable) []Do {
	var dos []Do
	for _, c := range v.Values() {
		dos = append(dos, Sweep(base, v.Name, c, c, 1)...)
	}
	return dos
}

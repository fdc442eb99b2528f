package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/lib/picture"
)

// Values holds a number for each of some variables, by name, in the labels' own units.
// A category's is the position of its word.
type Values map[string]float64

// String lists the values in the order of their names, to four digits.
func (values Values) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, fmt.Sprintf("%s = %.4g", name, values[name]))
	}
	return strings.Join(parts, ", ")
}

// ValuesOf returns the labels of image i.
func ValuesOf(set Set, i int) Values { return named(set, set.Item(i).Labels) }

// TrueValues returns the labels that image i would have had if the variables in do had been set to those values.
func TrueValues(set Simulator, i int, do Values) (Values, error) {
	normalised, err := FromRaw(set, Do(do))
	if err != nil {
		return nil, err
	}
	labels, err := TrueLabels(set, i, normalised)
	if err != nil {
		return nil, err
	}
	return named(set, labels), nil
}

// Draw renders image i with other values for some of its labels. Unlike an intervention, it changes no other label.
func Draw(set Simulator, i int, values Values) (*picture.Image, error) {
	labels := slices.Clone(set.Item(i).Labels)
	for name, value := range values {
		v, err := names.Find("variable", name, set.Info().Names())
		if err != nil {
			return nil, err
		}
		if err := set.Info().Variables[v].checkValue(value); err != nil {
			return nil, err
		}
		labels[v] = value
	}
	return set.Render(i, labels), nil
}

// LabelsOf returns one variable's normalised label for each of the numbered images.
func LabelsOf(set Set, items []int, variable string) ([]float64, error) {
	v, err := names.Find("variable", variable, set.Info().Names())
	if err != nil {
		return nil, err
	}
	return Column(Labels(set, items), v), nil
}

// named gives names to labels that are in the order of the set's variables.
func named(set Set, labels []float64) Values {
	values := Values{}
	for v, variable := range set.Info().Variables {
		values[variable.Name] = labels[v]
	}
	return values
}

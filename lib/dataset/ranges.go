package dataset

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"cfrlab/internal/advice"
)

// Range is the lowest and the highest label of a variable, in normalised units.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Ranges has a [Range] for each variable of a set.
type Ranges []Range

// RangesOf goes through the labels of a set. A set that has a method Ranges is asked instead.
func RangesOf(set Set) Ranges {
	if known, ok := set.(interface{ Ranges() Ranges }); ok {
		return known.Ranges()
	}
	variables := set.Info().Variables
	ranges := slices.Repeat(Ranges{{Low: math.Inf(1), High: math.Inf(-1)}}, len(variables))
	for i := range set.Len() {
		for v, raw := range set.Item(i).Labels {
			c := variables[v].Normalise(raw)
			ranges[v] = Range{Low: min(ranges[v].Low, c), High: max(ranges[v].High, c)}
		}
	}
	for v, variable := range variables {
		for _, c := range variable.Values() { // even if no image has it
			ranges[v] = Range{Low: min(ranges[v].Low, c), High: max(ranges[v].High, c)}
		}
	}
	return ranges
}

// Allowed is the range widened by its own width on each side. A constant label is given a width of 1.
func (r Range) Allowed() Range {
	width := r.High - r.Low
	if width == 0 {
		width = 1
	}
	return Range{Low: r.Low - width, High: r.High + width}
}

// Check refuses an intervention with a value that is not [Range.Allowed]. Such a value is nearly always one
// that was typed in the labels' own units, and a model draws nonsense for it.
func (ranges Ranges) Check(info Info, dos ...Do) error {
	for _, do := range dos {
		values, err := do.Resolve(info)
		if err != nil {
			return err
		}
		for _, v := range slices.Sorted(maps.Keys(values)) {
			if allowed := ranges[v].Allowed(); values[v] < allowed.Low || values[v] > allowed.High {
				return farOutside(info.Variables[v], ranges[v], values[v])
			}
		}
	}
	return nil
}

func farOutside(v Variable, r Range, c float64) error {
	return fmt.Errorf("%s = %.4g lies far outside the labels. Values are in normalised units, where %s runs from "+
		"%.3g to %.3g, which is %.4g to %.4g in raw units. If you meant %.4g in raw units, write %.3g. %s",
		v.Name, c, v.Name, r.Low, r.High, v.Raw(r.Low), v.Raw(r.High), c, v.Normalise(c),
		advice.Setting("counterfactual and margin also take --raw, and a cell has dataset.FromRaw. "+
			"To go this far, use --extrapolate (in a cell, Config.Extrapolate)",
			"dataset.FromRaw converts raw units. To go this far, set Config.Extrapolate"))
}

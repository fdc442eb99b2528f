package dataset

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/internal/parallel"
	"cfrlab/lib/picture"
)

// Do is an intervention: the value c of each variable that is set, in
// normalised units. An empty one changes nothing.
type Do map[string]float64

// maxC bounds c even under extrapolation, so that float32 arithmetic stays finite.
const maxC = 1e6

// String writes the intervention as the papers do. For the words of categories, see [Do.InWords].
func (do Do) String() string { return do.InWords(Info{}) }

// Resolve checks the intervention, and numbers its variables as info does.
func (do Do) Resolve(info Info) (map[int]float64, error) {
	resolved := make(map[int]float64, len(do))
	for _, name := range slices.Sorted(maps.Keys(do)) {
		i, err := names.Find("variable", name, info.Names())
		if err != nil {
			return nil, err
		}
		if _, twice := resolved[i]; twice {
			return nil, fmt.Errorf("%v sets %s twice", do, info.Variables[i].Name)
		}
		if c := do[name]; !(math.Abs(c) <= maxC) {
			return nil, fmt.Errorf("%s cannot be set to %v: c is in normalised units, "+
				"where the data lie near -1 to 1", name, c)
		}
		if err := info.Variables[i].checkValue(do[name]); err != nil {
			return nil, err
		}
		resolved[i] = do[name]
	}
	return resolved, nil
}

// FromRaw converts an intervention in the labels' own units to normalised ones.
func FromRaw(set Set, raw Do) (Do, error) {
	info, do := set.Info(), Do{}
	for name, value := range raw {
		i, err := names.Find("variable", name, info.Names())
		if err != nil {
			return nil, err
		}
		do[name] = info.Variables[i].Normalise(value)
	}
	return do, nil
}

// FromWords returns the intervention that sets categories or binary variables by their words,
// such as {"pose": "left"}.
func FromWords(set Set, words map[string]string) (Do, error) {
	info, do := set.Info(), Do{}
	for name, word := range words {
		i, err := names.Find("variable", name, info.Names())
		if err != nil {
			return nil, err
		}
		v := info.Variables[i]
		if len(v.Words) == 0 {
			return nil, fmt.Errorf("the values of %s are not words: set it to a number", v.Name)
		}
		c, found := v.Value(word)
		if !found {
			return nil, fmt.Errorf("unknown value of %s %q: the known ones are %s", v.Name, word, names.List(v.Words))
		}
		do[name] = c
	}
	return do, nil
}

// Sweep returns n interventions that move one variable evenly from one value to another.
// They also set all else that base does. A category has nothing between its values: use [SweepValues].
func Sweep(base Do, variable string, from, to float64, n int) []Do {
	dos := make([]Do, max(n, 0))
	for k := range dos {
		dos[k] = Do{}
		for name, c := range base {
			if !strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(variable)) {
				dos[k][name] = c
			}
		}
		dos[k][variable] = from + (to-from)*float64(k)/float64(max(1, n-1))
	}
	return dos
}

// TrueLabels returns the raw labels that image i would have had under do.
func TrueLabels(set Simulator, i int, do Do) ([]float64, error) {
	info := set.Info()
	raw, err := do.Resolve(info)
	if err != nil {
		return nil, err
	}
	for v, c := range raw {
		raw[v] = info.Variables[v].Raw(c)
	}
	return set.Counterfactual(i, raw), nil
}

// Truth renders the true counterfactuals of the numbered images, under one intervention for all, or one each.
// It refuses a value that lies far outside the labels: see [Ranges.Check].
func Truth(ctx context.Context, set Simulator, items []int, dos ...Do) ([]*picture.Image, error) {
	if err := RangesOf(set).Check(set.Info(), dos...); err != nil {
		return nil, err
	}
	return ExtrapolatedTruth(ctx, set, items, dos...)
}

// ExtrapolatedTruth is [Truth] for values that may lie anywhere.
func ExtrapolatedTruth(ctx context.Context, set Simulator, items []int, dos ...Do) ([]*picture.Image, error) {
	if len(dos) != 1 && len(dos) != len(items) {
		return nil, fmt.Errorf("%d interventions do not fit %d images", len(dos), len(items))
	}
	return parallel.Map(ctx, len(items), func(k int) (*picture.Image, error) {
		labels, err := TrueLabels(set, items[k], dos[k%len(dos)])
		if err != nil {
			return nil, err
		}
		return set.Render(items[k], labels), nil
	})
}

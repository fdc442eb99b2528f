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

// String writes the intervention as the papers do.
func (do Do) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(do)) {
		parts = append(parts, fmt.Sprintf("%s = %v", name, do[name]))
	}
	return "do(" + strings.Join(parts, ", ") + ")"
}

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
		if c := do[name]; !(math.Abs(c) <= 1e6) {
			return nil, fmt.Errorf("%s cannot be set to %v: c is in normalised units, where the data lie near -1 to 1", name, c)
		}
		resolved[i] = do[name]
	}
	return resolved, nil
}

// Truth renders the true counterfactuals of the numbered images.
func Truth(ctx context.Context, set Simulator, items []int, do Do) ([]*picture.Image, error) {
	info := set.Info()
	raw, err := do.Resolve(info)
	if err != nil {
		return nil, err
	}
	for i, c := range raw {
		raw[i] = info.Variables[i].Raw(c)
	}
	return parallel.Map(ctx, len(items), func(k int) (*picture.Image, error) {
		return set.Render(set.Counterfactual(items[k], raw)), nil
	})
}

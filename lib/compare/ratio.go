package compare

import (
	"cmp"
	"fmt"
	"strings"

	"cfrlab/lib/results"
	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// Ratio is the first model's mean distance over the second's, on some cells.
type Ratio struct {
	// Name is the intervention or the corruption. It is empty for a ratio over all cells.
	Name string `json:"name,omitempty"`
	// Value is the geometric mean over seeds. It is unknown if a distance is not above 0.
	Value results.Optional `json:"ratio"`
	// Interval is its 95% interval over test images or their subjects, and over seeds if there are several.
	// It is nil if a study kept no intervals.
	Interval *[2]float64 `json:"interval"`
	BySeed   []float64   `json:"by_seed"`
	// MoreRobust names the model with the lower distance, if the interval leaves out 1 and that model has no flaw.
	MoreRobust string `json:"more_robust"`
	// TrainedOn says, in the ratio of one corruption, that either model saw it in training.
	TrainedOn bool `json:"trained_on,omitempty"`
}

func (r Ratio) String() string {
	switch {
	case !r.Value.Known:
		return "none: a distance is not above 0"
	case r.Interval == nil:
		return table.Number(r.Value.Value)
	}
	return fmt.Sprintf("%s (%s)", table.Number(r.Value.Value), results.Range(*r.Interval))
}

// lower returns the model whose distance is lower beyond the interval, or nil.
func (r Ratio) lower(first, second *Model) *Model {
	switch {
	case r.Interval == nil:
		return nil
	case r.Interval[1] < 1:
		return first
	case r.Interval[0] > 1:
		return second
	}
	return nil
}

// pairing works out the ratios of two models.
type pairing struct {
	first, second *Model
	bootstrap     *verdict.Bootstrap
	// paired says that both studies have each image's influence. bounded says that both have each cell's interval.
	paired, bounded bool
}

func (c *Comparison) measurePairs() {
	bootstrap := verdict.NewBootstrap(c.Setting.N, c.subjects...)
	for i := range c.Models {
		for j := i + 1; j < len(c.Models); j++ {
			p := pairing{first: &c.Models[i], second: &c.Models[j], bootstrap: bootstrap}
			p.paired = p.first.entry.Study.HasInfluence() && p.second.entry.Study.HasInfluence()
			p.bounded = p.first.entry.Study.HasIntervals() && p.second.entry.Study.HasIntervals()
			pair := Pair{First: p.first.Name, Second: p.second.Name, Reconstructions: p.ratios(c.reconstructions())}
			if c.hasDo(p.first) && c.hasDo(p.second) {
				pair.Counterfactuals = p.ratios(c.counterfactuals())
				pair.Counterfactuals.ByIntervention = p.ratiosBy(c.counterfactuals(), c.interventionName)
			}
			c.Pairs = append(c.Pairs, pair)
		}
	}
	c.noteIntervals()
}

// interventionName names the value of c too, if there are several, and always that of a category.
func (c *Comparison) interventionName(at cell) string {
	if at.value != "" {
		for _, one := range c.withDo.Cases(at.intervention, at.c) {
			if one.Value == at.value {
				return strings.TrimSuffix(strings.TrimPrefix(one.String(), "do("), ")")
			}
		}
	}
	if len(c.Setting.Values) > 1 && at.intervention != results.None {
		return fmt.Sprintf("%s = %v", at.intervention, at.c)
	}
	return at.intervention
}

func (p pairing) ratios(cells []cell) *Ratios {
	corruption := func(at cell) string { return at.corruption }
	ratios := &Ratios{Overall: p.ratio("", cells), ByCorruption: p.ratiosBy(cells, corruption)}
	p.markTrainedOn(ratios, cells)
	return ratios
}

// ratiosBy has a ratio for each group of cells that share a name.
func (p pairing) ratiosBy(cells []cell, nameOf func(cell) string) []Ratio {
	var order []string
	groups := map[string][]cell{}
	for _, at := range cells {
		name := nameOf(at)
		if groups[name] == nil {
			order = append(order, name)
		}
		groups[name] = append(groups[name], at)
	}
	var ratios []Ratio
	for _, name := range order {
		ratios = append(ratios, p.ratio(name, groups[name]))
	}
	return ratios
}

func (p pairing) ratio(name string, cells []cell) Ratio {
	contrastOf := p.bootstrap.Compare
	if !p.paired {
		contrastOf = p.bootstrap.Bound
	}
	contrast := contrastOf(p.first.sample(cells), p.second.sample(cells))
	if contrast == nil {
		return Ratio{Name: name}
	}
	r := Ratio{Name: name, Value: results.Known(contrast.Ratio), BySeed: contrast.BySeed}
	if p.paired || p.bounded {
		r.Interval = cmp.Or(contrast.Interval, &contrast.Images)
	}
	if lower := r.lower(p.first, p.second); lower != nil && len(lower.Flaws) == 0 {
		r.MoreRobust = lower.Name
	}
	return r
}

// noteIntervals says what the intervals cover, and how to get paired ones where they are lacking.
func (c *Comparison) noteIntervals() {
	for _, m := range c.Models {
		if m.entry.Study.HasInfluence() {
			continue
		}
		consequence := "Its intervals are not paired: they assume the worst, and are wider than they need be."
		if !m.entry.Study.HasIntervals() {
			consequence = "Its ratios have no intervals."
		}
		c.note("The study in %s does not keep each image's influence. %s For paired ones, run: %s",
			m.entry.shellFolder(), consequence, m.entry.rerun())
	}
}

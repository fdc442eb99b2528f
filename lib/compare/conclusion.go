package compare

import (
	"fmt"
	"slices"

	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// kind is what the ratios are taken on.
type kind string

const (
	counterfactuals kind = "counterfactuals"
	reconstructions kind = "reconstructions"
)

// of returns nil if the pair has no ratios of this kind.
func (k kind) of(p Pair) *Ratios {
	if k == counterfactuals {
		return p.Counterfactuals
	}
	return p.Reconstructions
}

// mainKind is counterfactuals, unless fewer than two models have do.
func (c *Comparison) mainKind() kind {
	if len(c.Setting.Interventions) == 0 {
		return reconstructions
	}
	return counterfactuals
}

// pairs lists those that have ratios of a kind.
func (c *Comparison) pairs(k kind) []Pair {
	return slices.DeleteFunc(slices.Clone(c.Pairs), func(p Pair) bool { return k.of(p) == nil })
}

func (c *Comparison) model(name string) *Model {
	return &c.Models[slices.IndexFunc(c.Models, func(m Model) bool { return m.Name == name })]
}

func (c *Comparison) conclude() {
	k := c.mainKind()
	pairs := c.pairs(k)
	if len(pairs) == 1 {
		c.MostRobust = k.of(pairs[0]).Overall.MoreRobust
		c.Conclusion = c.describePair(k, pairs[0])
	} else {
		c.concludeAmongMany(k, pairs)
	}
	c.Conclusion = "On " + string(k) + ", " + c.Conclusion + c.trainedOnCaveat(k, pairs)
	if len(c.Models[0].Seeds) == 1 {
		c.Conclusion += " That is on one seed: training again could change it."
	}
	if c.Setting.Subjects == 1 {
		c.Conclusion += " That is on one subject: others could change it."
	}
	for k := range c.Models {
		if m := &c.Models[k]; len(m.entry.interventions()) == 0 {
			c.note("%s has no do, so only its reconstructions are compared.", m.Name)
		}
	}
}

func (c *Comparison) describePair(k kind, p Pair) string {
	first, second := c.model(p.First), c.model(p.Second)
	r := k.of(p).Overall
	both := first.Label() + " and " + second.Label()
	if !r.Value.Known {
		return both + " have no ratio, because a distance is not above 0."
	}
	figures := fmt.Sprintf("the distance of %s is %s times that of %s",
		table.Isolate(first.Name), table.Number(r.Value.Value), table.Isolate(second.Name))
	if r.Interval == nil {
		return fmt.Sprintf("%s cannot be told apart without an interval: %s.", both, figures)
	}
	figures += " (95% interval " + results.Range(*r.Interval) + ")"
	lower := r.lower(first, second)
	higher := first
	if lower == first {
		higher = second
	}
	switch {
	case lower == nil:
		return fmt.Sprintf("%s cannot be told apart: %s.", both, figures)
	case r.MoreRobust == "":
		return fmt.Sprintf("neither can be called the more robust, because the lower distance is that of %s: %s.",
			lower.Label(), figures)
	}
	return fmt.Sprintf("%s is more robust than %s: %s.", lower.Label(), higher.Label(), figures)
}

// concludeAmongMany looks for a model with no flaw that is more robust than every other such model.
// Every one of its intervals must leave out 1, so their number needs no correction.
func (c *Comparison) concludeAmongMany(k kind, pairs []Pair) {
	var sound []*Model
	var flawed []string
	for i := range c.Models {
		switch m := &c.Models[i]; {
		case k == counterfactuals && !c.hasDo(m):
		case len(m.Flaws) == 0:
			sound = append(sound, m)
		default:
			flawed = append(flawed, m.Label())
		}
	}
	c.Conclusion = "fewer than two models can be ranked."
	if len(sound) >= 2 {
		c.rank(k, pairs, sound)
	}
	if len(flawed) > 0 {
		c.Conclusion += " Not ranked: " + inWords(flawed) + "."
	}
}

// rank sets the model with the lowest distance against each of the others.
func (c *Comparison) rank(k kind, pairs []Pair, sound []*Model) {
	between := func(a, b *Model) Ratio {
		joins := func(p Pair) bool {
			return p.First == a.Name && p.Second == b.Name || p.First == b.Name && p.Second == a.Name
		}
		return k.of(pairs[slices.IndexFunc(pairs, joins)]).Overall
	}
	best := sound[0]
	for _, later := range sound[1:] {
		if between(best, later).Value.Value > 1 {
			best = later
		}
	}
	var beaten, tied []string
	for _, other := range sound {
		switch {
		case other == best:
		case between(best, other).MoreRobust == best.Name:
			beaten = append(beaten, other.Label())
		default:
			tied = append(tied, other.Label())
		}
	}
	if len(tied) > 0 {
		c.Conclusion = fmt.Sprintf("no model is the most robust: %s cannot be told apart from %s.",
			best.Label(), inWords(tied))
		return
	}
	c.MostRobust = best.Name
	c.Conclusion = fmt.Sprintf("%s is more robust than %s.", best.Label(), inWords(beaten))
}

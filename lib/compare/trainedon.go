package compare

import (
	"fmt"
	"slices"

	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// This file keeps apart the corruptions that a model trained on. They are no test of it.

// trainedOn reports whether either model saw a corruption in training.
func (p pairing) trainedOn(corruption string) bool {
	return slices.Contains(p.first.TrainedOn, corruption) || slices.Contains(p.second.TrainedOn, corruption)
}

// markTrainedOn marks the ratios of the corruptions that either model trained on, and adds one over all the others.
func (p pairing) markTrainedOn(ratios *Ratios, cells []cell) {
	for k := range ratios.ByCorruption {
		r := &ratios.ByCorruption[k]
		r.TrainedOn = p.trainedOn(r.Name)
	}
	unseen := slices.DeleteFunc(slices.Clone(cells), func(at cell) bool { return p.trainedOn(at.corruption) })
	if len(unseen) > 0 && len(unseen) < len(cells) {
		ratios.Unseen = new(p.ratio("", unseen))
	}
}

// trainedOnCaveat follows the conclusion if any model trained on a compared corruption.
func (c *Comparison) trainedOnCaveat(k kind, pairs []Pair) string {
	text := ""
	for _, m := range c.Models {
		if note := results.TrainedOnNote(m.Name, m.TrainedOn); note != "" {
			text += " " + note
		}
	}
	if len(pairs) == 1 && k.of(pairs[0]).Unseen != nil {
		text += fmt.Sprintf(" On the other corruptions, the ratio is %s.", k.of(pairs[0]).Unseen)
	}
	return text
}

// marks is the mark of a ratio whose corruption was trained on, or nothing.
func (r Ratio) marks() []string {
	if r.TrainedOn {
		return []string{results.TrainedOnMark}
	}
	return nil
}

// marked writes the ratio with its mark.
func (r Ratio) marked() string { return table.Marked(r.String(), r.marks()...) }

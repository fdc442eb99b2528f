package answer

import (
	"fmt"
	"strings"

	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// worstCorruptions is the number of corruptions that the answer names.
const worstCorruptions = 3

// onModels leaves the names of the marked ones to the finding on quality.
func (a *Answer) onModels() []string {
	models, on := a.mainModels(), a.mainKind()
	if len(models) < 2 {
		return nil
	}
	return a.describeRanking(a.rankModels(models, on), "On "+string(on), "model")
}

// onReconstructions sets the models that have no do beside those that have. It names only the most robust.
func (a *Answer) onReconstructions() []string {
	models := a.study.Models
	if len(a.mainModels()) == len(models) {
		return nil
	}
	sentences := a.describeRanking(a.rankModels(models, reconstructions), "On reconstructions", "model")
	return []string{"A model with no do has no counterfactuals to compare.", sentences[0]}
}

func (a *Answer) onInterventions() []string {
	model := a.subject
	if a.hasNoDo(model) {
		return nil
	}
	if flaws := results.Flaws(a.study.CardsOf(model)...); len(flaws) > 0 {
		return []string{"None is ranked, because " + table.Isolate(model) + " is marked: " + join(flaws) + "."}
	}
	r := a.rankInterventions(model)
	sentences := a.describeRanking(r, "On the counterfactuals of "+table.Isolate(model), "intervention")
	if len(r.marked) > 0 {
		sentences = append(sentences, "Marked, and not ranked: "+list(r.marked)+".")
	}
	return sentences
}

// describeRanking names both ends of a ranking. opening says what the distances are taken on.
func (a *Answer) describeRanking(r ranking, opening, noun string) []string {
	if len(r.marked) > 0 {
		noun = "unmarked " + noun
	}
	switch len(r.ranked) {
	case 0:
		return []string{fmt.Sprintf("%s, there is no %s to rank.", opening, noun)}
	case 1:
		return []string{fmt.Sprintf("%s, %s is the only %s, so there is no ranking.", opening, r.ranked[0].name, noun)}
	case 2:
		return []string{opening + ", " + describePair(a.ratio(r.ranked[0], r.ranked[1]))}
	}
	lowest := a.lead(r.ranked)
	sentences := []string{opening + ", " + describeLead(lowest, "most robust "+noun, "lowest")}
	if len(lowest.tied) == len(r.ranked)-1 { // so no other is the least robust either
		return sentences
	}
	return append(sentences, "At the other end, "+describeLead(a.lead(r.fromHighest()), "least robust", "highest"))
}

// describePair takes the ratio of the lower distance to the higher.
func describePair(r ratio) string {
	if !r.toldApart() {
		return fmt.Sprintf("%s and %s cannot be told apart: their ratio is %s.", r.first.name, r.second.name, r)
	}
	return fmt.Sprintf("%s is more robust than %s, with %s times its distance.", r.first.name, r.second.name, r)
}

// describeLead gives the first entry its title, such as "least robust", only if it stands alone.
func describeLead(l lead, title, extreme string) string {
	first, rival := l.first.name, l.shown.second.name
	if len(l.tied) == 0 {
		return fmt.Sprintf("%s is the %s, with %s times the distance of the next, %s.", first, title, l.shown, rival)
	}
	return fmt.Sprintf("%s has the %s distance, but cannot be told apart from %s: its ratio to %s is %s.",
		first, extreme, listSome(l.tied), rival, l.shown)
}

func (a *Answer) onCorruptions() []string {
	worst := a.rankCorruptions(a.subject).fromHighest()
	if len(worst) < 2 {
		return nil
	}
	opening := fmt.Sprintf("On the %s of %s, ", a.mainKind(), a.label(a.subject))
	sentences := []string{opening + describeLead(a.lead(worst), "worst corruption", "highest")}
	if len(worst) > worstCorruptions {
		var distances []string
		for _, e := range worst[:worstCorruptions] {
			distances = append(distances, table.Number(e.distance())+" under "+e.name)
		}
		mildest := worst[len(worst)-1]
		sentences = append(sentences, fmt.Sprintf("The highest distances are %s. The lowest is %s, under %s.",
			join(distances), table.Number(mildest.distance()), mildest.name))
	}
	return sentences
}

// onLimits says what the figures are, and what the intervals do not cover.
func (a *Answer) onLimits() []string {
	s := a.study
	sentences := []string{fmt.Sprintf("A distance is the %s between a model's outputs for corrupted and for "+
		"clean images, unscaled. Lower is more robust.", s.Measure())}
	switch {
	case !a.paired && !a.bounded:
		sentences = append(sentences, "The study's files keep no intervals, so nothing can be told apart.")
	case len(s.Seeds) > 1:
		sentences = append(sentences,
			fmt.Sprintf("The intervals are 95%%, over %s and %d seeds.", s.Resampled(), len(s.Seeds)))
	default:
		sentences = append(sentences, "The intervals are 95%, over "+s.Resampled()+" only.")
	}
	if !a.paired && a.bounded {
		sentences = append(sentences, "Without "+results.InfluenceFile+" they are wider than they need be.")
	}
	if len(s.Seeds) == 1 {
		sentences = append(sentences, "This is one seed: training again could change the answer.")
	}
	sentences = append(sentences, s.TrainedOnNotes(s.Models...)...)
	if len(a.corruptions) < len(s.Corruptions) {
		sentences = append(sentences, "Models and interventions are ranked without those cells.")
	}
	if len(s.Categories) > 0 {
		sentences = append(sentences, results.PoolingNote)
	}
	sentences = append(sentences, s.Warnings()...)
	return append(sentences, "All of it holds in this setting only: "+s.DescribeWhole()+".")
}

// list writes entries with their marks.
func list(entries []entry) string {
	var labels []string
	for _, e := range entries {
		labels = append(labels, e.label())
	}
	return join(labels)
}

// listSome is [list], but names only the first of a long list and counts the rest.
func listSome(entries []entry) string {
	const mostNamed = 3
	if len(entries) > mostNamed {
		return fmt.Sprintf("%s and %d others", entries[0].name, len(entries)-1)
	}
	return list(entries)
}

// join writes "a", "a and b" or "a, b and c".
func join(texts []string) string {
	last := len(texts) - 1
	if last < 1 {
		return strings.Join(texts, "")
	}
	return strings.Join(texts[:last], ", ") + " and " + texts[last]
}

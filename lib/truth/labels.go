package truth

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"cfrlab/internal/lists"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// sameLabel is the distance, in normalised units, within which two labels are one value. It allows for rounding.
const sameLabel = 1e-6

// Labels returns the normalised labels that the counterfactuals of the numbered images should show, under one
// intervention for all or one each. A simulator knows them all. In any other set, the label of a variable that
// descends in the graph from one that is set is unknown, and is NaN.
func Labels(set dataset.Set, graph *dag.Graph, sources []int, dos ...dataset.Do) ([][]float64, error) {
	if err := checkSources(set, sources, len(dos)); err != nil {
		return nil, err
	}
	info := set.Info()
	targets := dataset.Labels(set, sources)
	for k, source := range sources {
		if simulator, renders := set.(dataset.Simulator); renders {
			raw, err := dataset.TrueLabels(simulator, source, doOf(dos, k))
			if err != nil {
				return nil, err
			}
			for v, variable := range info.Variables {
				targets[k][v] = variable.Normalise(raw[v])
			}
			continue
		}
		values, err := doOf(dos, k).Resolve(info)
		if err != nil {
			return nil, err
		}
		intervene(targets[k], graph, values)
	}
	return targets, nil
}

func checkSources(set dataset.Set, sources []int, dos int) error {
	if len(sources) == 0 {
		return errors.New("there are no source images")
	}
	if dos > 1 && dos != len(sources) {
		return fmt.Errorf("%d interventions do not fit %d images", dos, len(sources))
	}
	for _, i := range sources {
		if i < 0 || i >= set.Len() {
			return fmt.Errorf("%s has no image %d: they are numbered from 0 to %d", set.Info().Name, i, set.Len()-1)
		}
	}
	return nil
}

// doOf returns the intervention of image k, of which there may be none, one for all, or one each.
func doOf(dos []dataset.Do, k int) dataset.Do {
	if len(dos) == 0 {
		return nil
	}
	return dos[k%len(dos)]
}

// intervene gives the numbered variables their values, and makes the labels of their other descendants NaN.
func intervene(labels []float64, graph *dag.Graph, values map[int]float64) {
	affected := make([]bool, len(labels))
	isAffected := func(link dag.Link) bool { return affected[link.Parent] }
	for _, v := range graph.Order() {
		value, isSet := values[v]
		switch {
		case isSet:
			labels[v] = value
			affected[v] = true
		case slices.ContainsFunc(graph.Parents(v), isAffected):
			labels[v] = math.NaN()
			affected[v] = true
		}
	}
}

// labelDistance is the Euclidean distance of labels from a target, leaving out those that the target does not know.
// Two values of a category lie as far apart as no and yes do.
func labelDistance(variables []dataset.Variable, labels, target []float64) float64 {
	const noToYes = 2
	sum := 0.0
	for v, wanted := range target {
		difference := labels[v] - wanted
		if math.IsNaN(wanted) || difference == 0 {
			continue
		}
		if variables[v].IsCategory() {
			difference = noToYes
		}
		sum += difference * difference
	}
	return math.Sqrt(sum)
}

// byDistance returns the positions of the rows of labels, nearest to the target first, and how many match it.
// Rows at one distance keep their order.
func byDistance(variables []dataset.Variable, labels [][]float64, target []float64) (order []int, matches int) {
	distances := make([]float64, len(labels))
	order = make([]int, len(labels))
	for k, row := range labels {
		order[k] = k
		distances[k] = labelDistance(variables, row, target)
		if distances[k] <= sameLabel {
			matches++
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(distances[a], distances[b]), a-b) })
	return order, matches
}

// groupEqual returns the positions of the targets, in groups that have the same labels.
func groupEqual(targets [][]float64) [][]int {
	return lists.Group(targets, func(target []float64) string { return fmt.Sprint(target) })
}

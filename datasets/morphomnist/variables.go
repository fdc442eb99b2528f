package morphomnist

import (
	"fmt"
	"slices"
	"strings"

	"cfrlab/datasets/folder"
	"cfrlab/datasets/internal/labels"
	"cfrlab/internal/names"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// The variables whose units are fixed. Any other column of the measurements may be a variable too.
const (
	thickness = "thickness"
	intensity = "intensity"
	digit     = "digit"
)

func isDigit(variable string) bool { return names.Fold(variable) == digit }

// chooseGraph returns thickness -> intensity, unless a graph of the options has another variable.
// Its variables are then in order of name, so that the set is the same under every graph of them.
func chooseGraph(o folder.Options) (g *dag.Graph, isDefault bool, err error) {
	published, err := dag.Parse(thickness + " -> " + intensity)
	if err != nil {
		return nil, false, err
	}
	if g, err = o.Graph(published); err != nil || g == published {
		return g, true, err
	}
	g, err = g.Over(slices.Sorted(slices.Values(g.Names())))
	return g, false, err
}

// describeVariables gives the set a variable for each name in its graph, and a note of their ranges.
func (s *Set) describeVariables() error {
	for v, name := range s.info.Graph.Names() {
		var variable dataset.Variable
		switch names.Fold(name) {
		case thickness:
			variable = dataset.Variable{Name: name, Centre: 2.5, Scale: 1.25}
		case intensity:
			variable = dataset.Variable{Name: name, Centre: 160, Scale: 95}
		case digit:
			variable = dataset.Category(name, strings.Split("0123456789", "")...)
		default:
			_, training := labels.OfVariable(s.items, v)
			if slices.Min(training) == slices.Max(training) {
				return fmt.Errorf("%s is %v in every training image: take it out of the graph", name, training[0])
			}
			variable = labels.Number(name, training)
		}
		s.info.Variables = append(s.info.Variables, variable)
	}
	s.info.Notes = append(s.info.Notes, labels.Summary(s.info.Variables, s.items))
	return nil
}

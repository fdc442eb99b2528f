// Package hypothesis compares candidate causal graphs, and holds them to a data
// set's labels. For evidence from trained models, see study.Evidence.
package hypothesis

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cfrlab/lib/dag"
)

// Hypothesis is a named graph.
type Hypothesis struct {
	Name  string
	Graph *dag.Graph
}

// Parse reads a hypothesis from text in any format.
func Parse(name, text string, options ...dag.Option) (Hypothesis, error) {
	g, err := dag.Parse(text, options...)
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return Hypothesis{name, g}, err
}

// Align returns the hypotheses over the given variables or, if there are none,
// over all that any of them names. A variable that one leaves out has no edges in it.
func Align(variables []string, hypotheses []Hypothesis) ([]Hypothesis, error) {
	if len(hypotheses) == 0 {
		return nil, errors.New("there is no hypothesis")
	}
	given, seen := variables != nil, map[string]bool{}
	for i, h := range hypotheses {
		if h.Graph == nil || slices.ContainsFunc(hypotheses[:i], func(other Hypothesis) bool { return other.Name == h.Name }) {
			return nil, fmt.Errorf("the hypothesis %q needs a graph and a name of its own", h.Name)
		}
		if given {
			continue
		}
		// Across hypotheses, names that differ only in case are one variable.
		for _, name := range h.Graph.Names() {
			if !seen[strings.ToLower(name)] {
				variables = append(variables, name)
			}
		}
		for _, name := range variables {
			seen[strings.ToLower(name)] = true
		}
	}
	aligned := slices.Clone(hypotheses)
	for i, h := range hypotheses {
		var err error
		if aligned[i].Graph, err = h.Graph.Over(variables); err != nil {
			return nil, fmt.Errorf("%s: %w", h.Name, err)
		}
	}
	return aligned, nil
}

func hasEdge(g *dag.Graph, u, v int) bool {
	_, found := slices.BinarySearchFunc(g.Parents(v), u, func(link dag.Link, u int) int { return link.Parent - u })
	return found
}

func adjacent(g *dag.Graph, u, v int) bool { return hasEdge(g, u, v) || hasEdge(g, v, u) }

// equivalent reports whether two aligned graphs imply the same independences:
// by Verma and Pearl, whether they share their skeleton and their colliders of unlinked parents.
func equivalent(a, b *dag.Graph) bool {
	within := func(a, b *dag.Graph) bool {
		for v := range a.Len() {
			for _, link := range a.Parents(v) {
				if hasEdge(b, link.Parent, v) {
					continue
				}
				collides := func(other dag.Link) bool { return other != link && !adjacent(a, other.Parent, link.Parent) }
				if !hasEdge(b, v, link.Parent) || slices.ContainsFunc(a.Parents(v), collides) {
					return false
				}
			}
		}
		return true
	}
	return within(a, b) && within(b, a)
}

// Equivalences returns the pairs of aligned hypotheses that imply the same independences.
func Equivalences(aligned []Hypothesis) Pairs {
	pairs := Pairs{}
	for i, a := range aligned {
		for _, b := range aligned[i+1:] {
			if equivalent(a.Graph, b.Graph) {
				pairs = append(pairs, [2]string{a.Name, b.Name})
			}
		}
	}
	return pairs
}

// Pairs holds the names of equivalent hypotheses.
type Pairs [][2]string

// Notes says what each pair means.
func (p Pairs) Notes() (notes []string) {
	for _, pair := range p {
		notes = append(notes, fmt.Sprintf("%q and %q imply the same independences, so no test of independence can separate them.", pair[0], pair[1]))
	}
	return notes
}

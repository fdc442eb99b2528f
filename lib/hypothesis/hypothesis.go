// Package hypothesis compares candidate causal graphs, and tests them against a data set's labels.
//
// A graph implies that each variable B is independent of each earlier variable A, given the parents of B:
//
//	A ⊥ B | parents(B)
//
// [Test] checks those independences, [Compare] lists how graphs differ, and [Fit] estimates edge weights.
// Read labels.go first. independence.go has the statistics, subjects.go adapts them to rows that share a subject,
// suggest.go searches for the edits that mend a graph, and observed.go allows variables that have no labels.
// For evidence from trained models, see study.Evidence.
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
		return Hypothesis{Name: name}, fmt.Errorf("%s: %w", name, err)
	}
	return Hypothesis{Name: name, Graph: g}, nil
}

// Align returns the hypotheses over the given variables or, if there are none,
// over all that any of them names. A variable that one leaves out has no edges in it.
func Align(variables []string, hypotheses []Hypothesis) ([]Hypothesis, error) {
	if len(hypotheses) == 0 {
		return nil, errors.New("there is no hypothesis")
	}
	taken := map[string]bool{}
	for _, h := range hypotheses {
		if h.Graph == nil || taken[h.Name] {
			return nil, fmt.Errorf("the hypothesis %q needs a graph and a name of its own", h.Name)
		}
		taken[h.Name] = true
	}
	if variables == nil {
		variables = allVariables(hypotheses)
	}
	aligned := make([]Hypothesis, len(hypotheses))
	for i, h := range hypotheses {
		g, err := h.Graph.Over(variables)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", h.Name, err)
		}
		aligned[i] = Hypothesis{Name: h.Name, Graph: g}
	}
	return aligned, nil
}

// allVariables lists the variables of all hypotheses. Across hypotheses, names that differ only in case are one.
func allVariables(hypotheses []Hypothesis) []string {
	var variables []string
	seen := map[string]bool{}
	for _, h := range hypotheses {
		for _, name := range h.Graph.Names() {
			if !seen[strings.ToLower(name)] {
				variables = append(variables, name)
			}
		}
		for _, name := range variables {
			seen[strings.ToLower(name)] = true
		}
	}
	return variables
}

func hasEdge(g *dag.Graph, from, to int) bool {
	byParent := func(link dag.Link, parent int) int { return link.Parent - parent }
	_, found := slices.BinarySearchFunc(g.Parents(to), from, byParent)
	return found
}

func adjacent(g *dag.Graph, u, v int) bool { return hasEdge(g, u, v) || hasEdge(g, v, u) }

// equivalent reports whether two aligned graphs imply the same independences. By Verma and Pearl's theorem,
// they do if they have the same skeleton and the same v-structures (colliders whose parents are not adjacent).
func equivalent(a, b *dag.Graph) bool { return keepsEdges(a, b) && keepsEdges(b, a) }

// keepsEdges reports whether b has every edge of a. It may reverse those that are in no v-structure of a.
func keepsEdges(a, b *dag.Graph) bool {
	for v := range a.Len() {
		for _, link := range a.Parents(v) {
			if hasEdge(b, link.Parent, v) {
				continue
			}
			inVStructure := slices.ContainsFunc(a.Parents(v), func(other dag.Link) bool {
				return other != link && !adjacent(a, other.Parent, link.Parent)
			})
			if inVStructure || !hasEdge(b, v, link.Parent) {
				return false
			}
		}
	}
	return true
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
		const format = "%q and %q imply the same independences, so no test of independence can separate them."
		notes = append(notes, fmt.Sprintf(format, pair[0], pair[1]))
	}
	return notes
}

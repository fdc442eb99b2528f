package hypothesis

import (
	"fmt"
	"slices"
	"strings"

	"cfrlab/lib/dag"
	"cfrlab/lib/table"
)

// Action is what an [Edit] does to an edge.
type Action string

// The actions of an edit.
const (
	Add     Action = "add"
	Reverse Action = "reverse"
	Remove  Action = "remove"
)

// Edit is a change to one edge. From and To are the edge as it is added, or as it was before the change.
type Edit struct {
	Action Action `json:"action"`
	From   string `json:"from"`
	To     string `json:"to"`
}

func (e Edit) String() string { return string(e.Action) + " " + table.Arrow(e.From, e.To) }

// apply returns the edited graph, or an error if that has a cycle. A new edge weighs 1.
func (e Edit) apply(g *dag.Graph) (*dag.Graph, error) {
	edges := g.Edges()
	k := slices.IndexFunc(edges, func(edge dag.Edge) bool { return edge.From == e.From && edge.To == e.To })
	switch e.Action {
	case Add:
		edges = append(edges, dag.Edge{From: e.From, To: e.To, Weight: 1})
	case Reverse:
		edges[k] = dag.Edge{From: e.To, To: e.From, Weight: edges[k].Weight}
	case Remove:
		edges = slices.Delete(edges, k, k+1)
	}
	return dag.New(g.Names(), edges)
}

// editsBetween lists the edits that turn one graph into another over the same variables.
func editsBetween(before, after *dag.Graph) (edits []Edit) {
	names := before.Names()
	for to := range names {
		for _, from := range parentsOf(after, to) {
			switch {
			case hasEdge(before, to, from):
				edits = append(edits, Edit{Action: Reverse, From: names[to], To: names[from]})
			case !hasEdge(before, from, to):
				edits = append(edits, Edit{Action: Add, From: names[from], To: names[to]})
			}
		}
	}
	for to := range names {
		for _, from := range parentsOf(before, to) {
			if !adjacent(after, from, to) {
				edits = append(edits, Edit{Action: Remove, From: names[from], To: names[to]})
			}
		}
	}
	return edits
}

// Suggestion is a way to mend a graph that failed. The edited graph has been tested against the same labels.
type Suggestion struct {
	// Rank is 1 for the best. Suggestions of one rank are equally good.
	Rank int `json:"rank"`
	// Edits are all to be made together.
	Edits []Edit `json:"edits"`
	// Graph is the edited graph, as text for [Parse].
	Graph string `json:"graph"`
	// Passed says that the edited graph passes. Otherwise the search ended first, and these edits are only a start.
	Passed bool `json:"passed"`
	// Outcome is the [Verdict.Outcome] of the edited graph.
	Outcome string `json:"outcome"`
	// Class is the same number for suggestions whose graphs imply the same independences.
	Class int `json:"class"`
}

// String lists the edits, as in "add b → c and remove a → c".
func (s Suggestion) String() string {
	var edits []string
	for _, edit := range s.Edits {
		edits = append(edits, edit.String())
	}
	last := len(edits) - 1
	if last < 1 {
		return strings.Join(edits, "")
	}
	return strings.Join(edits[:last], ", ") + " and " + edits[last]
}

// suggestionNotes has a sentence for each suggestion.
func (v Verdict) suggestionNotes() (notes []string) {
	for k, s := range v.Suggestions {
		sameClass := func(earlier Suggestion) bool { return earlier.Class == s.Class }
		var opening string
		switch {
		case !s.Passed:
			opening = fmt.Sprintf("The search found no edits that make %q pass. As a start", v.Name)
		case k == 0:
			opening = fmt.Sprintf("To mend %q", v.Name)
		case s.Rank == 1 && slices.ContainsFunc(v.Suggestions[:k], sameClass):
			opening = "Equally good, and Markov equivalent"
		case s.Rank == 1:
			opening = "Equally good"
		default:
			opening = "Less simple"
		}
		notes = append(notes, fmt.Sprintf("%s: %v. It then %s.", opening, s, s.Outcome))
	}
	return notes
}

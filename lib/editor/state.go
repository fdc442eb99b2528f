// Package editor is a live editor of causal graphs for a notebook cell. The
// browser only reports what the user does: the graph and its scores stay in Go.
package editor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"cfrlab/lib/chart"
	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
)

// edit is one thing that the user does.
type edit struct {
	Op     string  `json:"op"` // add, remove, reverse, weigh, drop, do, undo, reset, or hello
	From   string  `json:"from"`
	To     string  `json:"to"`
	Weight float64 `json:"weight"`
}

// state is all that a view is drawn from.
type state struct {
	start, graph *dag.Graph
	history      []*dag.Graph
	last         edit
	do           []string
}

// apply returns the state after an edit, and leaves s as it is.
func (s state) apply(e edit) (state, error) {
	names, edges, before := s.graph.Names(), s.graph.Edges(), s.graph
	k := slices.IndexFunc(edges, func(edge dag.Edge) bool { return edge.From == e.From && edge.To == e.To })
	if k < 0 && slices.Contains([]string{"remove", "reverse", "weigh"}, e.Op) {
		return s, fmt.Errorf("there is no edge %s -> %s", e.From, e.To)
	}
	switch e.Op {
	case "add":
		if k >= 0 {
			return s, fmt.Errorf("the edge %s -> %s is there already", e.From, e.To)
		}
		edges = append(edges, dag.Edge{From: e.From, To: e.To, Weight: e.Weight})
	case "remove":
		edges = slices.Delete(edges, k, k+1)
	case "reverse":
		edges[k].From, edges[k].To = e.To, e.From
	case "weigh":
		edges[k].Weight = e.Weight
	case "drop":
		if !slices.Contains(names, e.From) {
			return s, fmt.Errorf("there is no variable %q", e.From)
		}
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == e.From })
		edges = slices.DeleteFunc(edges, func(edge dag.Edge) bool { return edge.From == e.From || edge.To == e.From })
	case "reset":
		names, edges = s.start.Names(), s.start.Edges()
	case "undo":
		if len(s.history) == 0 {
			return s, errors.New("there is nothing to undo")
		}
		s.graph, s.history, s.last = s.history[len(s.history)-1], s.history[:len(s.history)-1], e
		return s, nil
	case "do":
		if i := slices.Index(s.do, e.From); i >= 0 {
			s.do = slices.Delete(slices.Clone(s.do), i, i+1)
		} else {
			s.do = append(slices.Clone(s.do), e.From)
		}
		return s, nil
	default:
		return s, nil
	}
	g, err := dag.New(names, edges)
	if err != nil {
		return s, err
	}
	// One drag of a slider is one step to undo.
	if dragging := e.Op == "weigh" && s.last == (edit{e.Op, e.From, e.To, s.last.Weight}); !dragging {
		s.history = append(slices.Clip(s.history), before)
	}
	s.graph, s.last = g, e
	return s, nil
}

// view is what the page shows.
type view struct {
	Chart     *chart.Chart `json:"chart"`
	Tables    string       `json:"tables"`
	Variables []string     `json:"variables"`
	Edges     []ers.Edge   `json:"edges"`
}

func (s state) view(ctx context.Context) (*view, error) {
	scores, err := ers.Score(ctx, s.graph)
	if err != nil {
		return nil, err
	}
	do := slices.DeleteFunc(slices.Clone(s.do), func(name string) bool { return !slices.Contains(s.graph.Names(), name) })
	v := &view{Chart: chart.Graph(scores, do...), Variables: s.graph.Names(), Edges: scores.Edges}
	v.Chart.Caption = ""
	if len(do) > 0 {
		joint, err := scores.Joint(do...)
		if err != nil {
			return nil, err
		}
		v.Tables = joint.Table().HTML()
	}
	v.Tables += scores.Table().HTML()
	return v, v.Chart.Err()
}

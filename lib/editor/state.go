package editor

import (
	"errors"
	"fmt"
	"slices"

	"cfrlab/lib/dag"
	"cfrlab/lib/explain"
)

// The operations that the page sends.
const (
	opLook    = "look"    // change nothing, and send the view unless the page has it as Version
	opAdd     = "add"     // add the edge From -> To with Weight
	opRemove  = "remove"  // remove that edge
	opReverse = "reverse" // turn it round
	opWeigh   = "weigh"   // give it Weight
	opDrop    = "drop"    // remove the variable From and its edges
	opDo      = "do"      // start or stop intervening on From
	opUndo    = "undo"
	opReset   = "reset"
)

// edit is one thing that the user does.
type edit struct {
	Op      string  `json:"op"`
	From    string  `json:"from"`
	To      string  `json:"to"`
	Weight  float64 `json:"weight"`
	Version string  `json:"version"`
}

// state is all that a view is drawn from.
type state struct {
	start   *dag.Graph   // what Reset goes back to
	graph   *dag.Graph   // what is shown
	history []*dag.Graph // what Undo goes back to, the latest last
	last    edit         // the latest edit that changed the graph
	do      []string     // the variables that are intervened on
	// explanation predicts each graph's distances. It may be nil.
	explanation *explain.Explanation
}

// apply returns the state after an edit, and leaves s as it is.
func (s state) apply(e edit) (state, error) {
	switch e.Op {
	case opAdd, opRemove, opReverse, opWeigh, opDrop, opReset:
		g, err := s.edited(e)
		if err != nil {
			return s, err
		}
		if g.Equal(s.graph) {
			return s, nil // and there is no step to undo
		}
		// One drag of a slider sends many weights, and is one step to undo.
		dragging := e.Op == opWeigh && s.last.Op == opWeigh && s.last.From == e.From && s.last.To == e.To
		if !dragging {
			s.history = append(slices.Clip(s.history), s.graph)
		}
		s.graph = g
		s.last = e
	case opUndo:
		latest := len(s.history) - 1
		if latest < 0 {
			return s, errors.New("there is nothing to undo")
		}
		s.graph = s.history[latest]
		s.history = s.history[:latest]
		s.last = e
	case opDo:
		s.do = slices.Clone(s.do)
		if i := slices.Index(s.do, e.From); i >= 0 {
			s.do = slices.Delete(s.do, i, i+1)
		} else {
			s.do = append(s.do, e.From)
		}
	}
	return s, nil
}

// edited returns the graph after an edit of its variables or edges.
func (s state) edited(e edit) (*dag.Graph, error) {
	names, edges := s.graph.Names(), s.graph.Edges()
	k := slices.IndexFunc(edges, func(edge dag.Edge) bool { return edge.From == e.From && edge.To == e.To })
	if k < 0 && (e.Op == opRemove || e.Op == opReverse || e.Op == opWeigh) {
		return nil, fmt.Errorf("there is no edge %s -> %s", e.From, e.To)
	}
	switch e.Op {
	case opAdd:
		if k >= 0 {
			return nil, fmt.Errorf("the edge %s -> %s is there already", e.From, e.To)
		}
		edges = append(edges, dag.Edge{From: e.From, To: e.To, Weight: e.Weight})
	case opRemove:
		edges = slices.Delete(edges, k, k+1)
	case opReverse:
		edges[k].From = e.To
		edges[k].To = e.From
	case opWeigh:
		edges[k].Weight = e.Weight
	case opDrop:
		if !slices.Contains(names, e.From) {
			return nil, fmt.Errorf("there is no variable %q", e.From)
		}
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == e.From })
		edges = slices.DeleteFunc(edges, func(edge dag.Edge) bool { return edge.From == e.From || edge.To == e.From })
	case opReset:
		names, edges = s.start.Names(), s.start.Edges()
	}
	return dag.New(names, edges)
}

package dag

import (
	"cmp"
	"errors"
	"fmt"
)

var errSeveralGraphs = errors.New("it holds several graphs: keep one")

// listing collects the nodes and edges of a format in which edges refer to nodes by id.
// Nothing is added to the graph until the end, because an edge may come before its nodes.
type listing struct {
	ids    []string
	labels map[string]string // by id; empty for a node that has none
	edges  []listedEdge
}

// listedEdge is an edge as a file gives it. Its weight and its label may be empty.
type listedEdge struct {
	from, to      string // ids
	mark          string
	weight, label string
}

func declaredTwice(id string) error { return fmt.Errorf("the node %.40q is declared twice", id) }

func (l *listing) has(id string) bool {
	_, declared := l.labels[id]
	return declared
}

func (l *listing) node(id, label string) error {
	if l.has(id) {
		return declaredTwice(id)
	}
	if len(l.ids) == MaxNodes {
		return errTooManyNodes
	}
	if l.labels == nil {
		l.labels = map[string]string{}
	}
	l.ids = append(l.ids, id)
	l.labels[id] = label
	return nil
}

func (l *listing) edge(e listedEdge) error {
	if len(l.edges) == MaxEdges {
		return errTooManyEdges
	}
	l.edges = append(l.edges, e)
	return nil
}

// build adds everything to b, and names the variables by their labels.
func (l *listing) build(b *builder) error {
	for position, id := range l.ids {
		index, err := b.node(id)
		if err != nil {
			return err
		}
		if index != position {
			return declaredTwice(id) // the two differ only in spaces or in how accents are encoded
		}
	}
	for _, e := range l.edges {
		if err := l.buildEdge(b, e); err != nil {
			return err
		}
	}
	b.relabel(l.labels)
	return nil
}

// buildEdge adds an edge by its ids. Its errors use the labels, which the user knows better.
func (l *listing) buildEdge(b *builder, e listedEdge) error {
	for _, id := range []string{e.from, e.to} {
		if !l.has(id) {
			return fmt.Errorf("an edge names the node %.40q, which is not declared", id)
		}
	}
	from := cmp.Or(l.labels[e.from], e.from)
	to := cmp.Or(l.labels[e.to], e.to)
	if _, err := newArrow([]string{from}, e.mark, []string{to}); err != nil {
		return err
	}
	weight, err := b.labels.weigh(e.weight, e.label)
	if err != nil {
		return err
	}
	if err := checkWeight(from, to, weight); err != nil {
		return err
	}
	return b.join([]string{e.from}, e.mark, []string{e.to}, weight)
}

package dag

import (
	"cmp"
	"fmt"
)

// listing collects a format that declares its nodes, and whose edges refer to them by id, in any order.
type listing struct {
	ids    []string
	labels map[string]string
	edges  []listed
}

type listed struct {
	from, to, weight string
	directed         bool
}

func (l *listing) node(id, label string) error {
	if _, twice := l.labels[id]; twice {
		return fmt.Errorf("the node %.40q is declared twice", id)
	}
	if len(l.ids) == MaxNodes {
		return errTooManyNodes
	}
	if l.labels == nil {
		l.labels = map[string]string{}
	}
	l.ids, l.labels[id] = append(l.ids, id), label
	return nil
}

func (l *listing) edge(e listed) error {
	if l.edges = append(l.edges, e); len(l.edges) > MaxEdges {
		return errTooManyEdges
	}
	return nil
}

func (l *listing) build(b *builder) error {
	for k, id := range l.ids {
		if i, err := b.node(id); err != nil {
			return err
		} else if i != k {
			return fmt.Errorf("the node %.40q is declared twice", id)
		}
	}
	for _, e := range l.edges {
		for _, id := range []string{e.from, e.to} {
			if _, declared := l.labels[id]; !declared {
				return fmt.Errorf("an edge names the node %.40q, which is not declared", id)
			}
		}
		from, to := cmp.Or(l.labels[e.from], e.from), cmp.Or(l.labels[e.to], e.to)
		if !e.directed {
			return directionError(from, "--", to)
		}
		weight, err := parseNumber(cmp.Or(e.weight, "1"))
		if err == nil {
			err = checkWeight(from, to, weight)
		}
		if err == nil {
			err = b.edge(e.from, e.to, weight)
		}
		if err != nil {
			return err
		}
	}
	b.relabel(l.labels)
	return nil
}

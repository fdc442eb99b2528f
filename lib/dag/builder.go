package dag

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// builder checks a graph as it is read, so that input past a limit stops early.
type builder struct {
	names   []string
	index   map[string]int
	parents [][]Link
	edges   int
}

func (b *builder) node(name string) (int, error) {
	if i, known := b.index[name]; known {
		return i, nil
	}
	if strings.TrimSpace(name) == "" {
		return 0, errors.New("a variable has no name")
	}
	if len(b.names) == MaxNodes {
		return 0, errors.New("the graph has more nodes than the limit of 100,000")
	}
	if b.index == nil {
		b.index = map[string]int{}
	}
	b.index[name] = len(b.names)
	b.names = append(b.names, name)
	b.parents = append(b.parents, nil)
	return len(b.names) - 1, nil
}

func (b *builder) edge(from, to string, weight float64) error {
	if math.IsNaN(weight) || math.IsInf(weight, 0) {
		return fmt.Errorf("the edge %s -> %s weighs %v: a weight must be a finite number", from, to, weight)
	}
	if b.edges++; b.edges > MaxEdges {
		return errors.New("the graph has more edges than the limit of 1,000,000")
	}
	u, err := b.node(from)
	if err != nil {
		return err
	}
	v, err := b.node(to)
	if err != nil {
		return err
	}
	b.parents[v] = append(b.parents[v], Link{u, weight})
	return nil
}

func (b *builder) graph() (*Graph, error) {
	if len(b.names) == 0 {
		return nil, errors.New("the graph is empty: write edges such as a -> b")
	}
	g := &Graph{names: b.names, parents: b.parents}
	for v, links := range g.parents {
		slices.SortStableFunc(links, func(a, b Link) int { return a.Parent - b.Parent })
		links = slices.Compact(links)
		for k := 1; k < len(links); k++ {
			if a, b := links[k-1], links[k]; a.Parent == b.Parent {
				return nil, fmt.Errorf("the edge %s -> %s is given twice, with weights %v and %v: keep one",
					g.names[a.Parent], g.names[v], a.Weight, b.Weight)
			}
		}
		g.parents[v] = links
	}
	if err := g.sort(); err != nil {
		return nil, err
	}
	return g, nil
}

// sort finds the order by a depth-first walk from effects to causes.
func (g *Graph) sort() error {
	const unseen, onTrail, placed = 0, 1, 2
	state := make([]uint8, g.Len())
	next := make([]int, g.Len()) // the parent to visit next
	var trail []int
	for start := range g.names {
		if state[start] == unseen {
			trail = append(trail, start)
		}
		for len(trail) > 0 {
			v := trail[len(trail)-1]
			state[v] = onTrail
			if next[v] == len(g.parents[v]) {
				state[v], trail, g.order = placed, trail[:len(trail)-1], append(g.order, v)
				continue
			}
			u := g.parents[v][next[v]].Parent
			next[v]++
			switch state[u] {
			case unseen:
				trail = append(trail, u)
			case onTrail:
				cycle := []string{g.names[u]}
				for k := len(trail) - 1; trail[k] != u; k-- {
					cycle = append(cycle, g.names[trail[k]])
				}
				return &CycleError{cycle}
			}
		}
	}
	return nil
}

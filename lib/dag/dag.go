// Package dag holds named, weighted causal graphs. An edge runs from a cause
// to its effect, and A[i][j] is the weight of the edge i → j.
package dag

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"cfrlab/internal/names"
)

// The limits of a graph.
const (
	MaxFileSize = 64 << 20
	MaxNodes    = 100_000
	MaxEdges    = 1_000_000
)

// Edge is a direct effect of one variable on another.
type Edge struct {
	From   string  `json:"from"`
	To     string  `json:"to"`
	Weight float64 `json:"weight"`
}

// Link is an edge as its effect sees it.
type Link struct {
	Parent int
	Weight float64
}

// Graph is a directed acyclic graph. It never changes, and neither may the
// slices that its methods return. Variables are numbered as [Graph.Names] lists them.
type Graph struct {
	// Note says where the weights come from, if that needs saying wherever they are shown.
	Note string

	names   []string
	parents [][]Link
	order   []int
}

// CycleError is the error for a graph that is not acyclic.
type CycleError struct {
	Cycle []string // each causes the next, and the last causes the first
}

func (e *CycleError) Error() string {
	if len(e.Cycle) == 1 {
		return fmt.Sprintf("the graph has a self-loop, a cycle of one edge: %[1]s -> %[1]s; remove it", e.Cycle[0])
	}
	shown := e.Cycle
	if len(shown) > 40 {
		shown = slices.Concat(shown[:20], []string{fmt.Sprintf("(%d more)", len(shown)-40)}, shown[len(shown)-20:])
	}
	return fmt.Sprintf("the graph has a cycle: %s -> %s; remove or reverse one of these edges", strings.Join(shown, " -> "), e.Cycle[0])
}

// New returns the graph of the given variables and edges. Variables that only
// the edges name come after the others.
func New(variables []string, edges []Edge) (*Graph, error) {
	var b builder
	for _, name := range variables {
		if _, err := b.node(name); err != nil {
			return nil, err
		}
	}
	for _, e := range edges {
		if err := b.edge(e.From, e.To, e.Weight); err != nil {
			return nil, err
		}
	}
	return b.graph()
}

// Len is the number of variables.
func (g *Graph) Len() int { return len(g.names) }

// Names lists the variables in order of first mention.
func (g *Graph) Names() []string { return g.names }

// Index returns a variable's number, or an error that lists the known names.
func (g *Graph) Index(name string) (int, error) { return names.Find("variable", name, g.names) }

// Parents returns the edges into variable i, in order of parent.
func (g *Graph) Parents(i int) []Link { return g.parents[i] }

// Order lists the variables so that causes come before their effects.
func (g *Graph) Order() []int { return g.order }

// Edges lists the edges in order of effect, then of cause.
func (g *Graph) Edges() []Edge {
	edges := []Edge{}
	for i, links := range g.parents {
		for _, link := range links {
			edges = append(edges, Edge{g.names[link.Parent], g.names[i], link.Weight})
		}
	}
	return edges
}

// Depths gives each variable the number of edges on the longest path to it.
func (g *Graph) Depths() []int {
	depths := make([]int, g.Len())
	for _, i := range g.order {
		for _, link := range g.parents[i] {
			depths[i] = max(depths[i], depths[link.Parent]+1)
		}
	}
	return depths
}

// Over returns g with exactly the given variables, in their order: those that g
// does not mention have no edges, and one that is not among them is an error.
func (g *Graph) Over(variables []string) (*Graph, error) {
	spelling := make(map[string]string, g.Len())
	for _, name := range g.names {
		i, err := names.Find("variable", name, variables)
		if err != nil {
			return nil, err
		}
		spelling[name] = variables[i]
	}
	edges := g.Edges()
	for i, e := range edges {
		edges[i].From, edges[i].To = spelling[e.From], spelling[e.To]
	}
	over, err := New(variables, edges)
	if err != nil {
		return nil, err
	}
	over.Note = g.Note
	return over, nil
}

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

// Package dag holds named, weighted causal graphs. An edge runs from a cause
// to its effect, and A[i][j] is the weight of the edge i → j.
package dag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/names"
)

// The limits of a graph.
const (
	MaxFileSize = 64 << 20
	MaxNodes    = 100_000
	MaxEdges    = 1_000_000
	MaxNesting  = 100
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
	// Note says what was assumed in reading the graph, or where its weights come
	// from, if that needs saying wherever it is shown.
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
	if len(e.Cycle) == 2 {
		return fmt.Sprintf("the graph has a cycle: %[1]s -> %[2]s -> %[1]s, which is also how a matrix holds an undirected edge; keep one direction", e.Cycle[0], e.Cycle[1])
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

// Reweighted returns g with the weight of each edge replaced.
func (g *Graph) Reweighted(weight func(Edge) float64) (*Graph, error) {
	other := &Graph{names: g.names, parents: make([][]Link, g.Len()), order: g.order}
	for v, links := range g.parents {
		other.parents[v] = slices.Clone(links)
		for k, link := range links {
			w := weight(Edge{g.names[link.Parent], g.names[v], link.Weight})
			if err := checkWeight(g.names[link.Parent], g.names[v], w); err != nil {
				return nil, err
			}
			other.parents[v][k].Weight = w
		}
	}
	return other, nil
}

// Equal reports whether two graphs have the same variables and weighted edges, in any order.
func (g *Graph) Equal(other *Graph) bool {
	sorted := func(g *Graph) []Edge {
		return slices.SortedFunc(slices.Values(g.Edges()), func(a, b Edge) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	}
	return slices.Equal(slices.Sorted(slices.Values(g.names)), slices.Sorted(slices.Values(other.names))) && slices.Equal(sorted(g), sorted(other))
}

// SameStructure is [Graph.Equal] but for the weights.
func (g *Graph) SameStructure(other *Graph) bool {
	unit := func(g *Graph) *Graph {
		g, _ = g.Reweighted(func(Edge) float64 { return 1 }) // only a weight can be refused
		return g
	}
	return unit(g).Equal(unit(other))
}

// Over returns g with exactly the given variables, in their order: those that g
// does not mention have no edges, and one that is not among them is an error.
func (g *Graph) Over(variables []string) (*Graph, error) {
	spelling := make(map[string]string, g.Len())
	for _, name := range variables {
		spelling[name] = name
	}
	for _, name := range g.names {
		if spelling[name] != "" {
			continue
		}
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

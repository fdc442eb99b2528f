// Package dag holds named, weighted causal graphs, and reads and writes them in the formats of the field.
//
// An edge runs from a cause to its effect. In the adjacency matrix, A[i][j] is the weight of the edge i → j.
//
// Read dag.go first, for the [Graph] type. read.go has [Parse], which asks detect.go for the format and
// calls that format's reader. Every reader hands its variables and edges to builder.go, which checks them.
package dag

import (
	"cmp"
	"slices"

	"cfrlab/internal/names"
)

// The limits of a graph. Input past one of them is refused.
const (
	MaxFileSize = 64 << 20 // bytes
	MaxNodes    = 100_000
	MaxEdges    = 1_000_000
	MaxNesting  = 100 // levels of brackets or of XML elements
)

// Edge is a direct effect of one variable on another.
type Edge struct {
	From   string  `json:"from"`
	To     string  `json:"to"`
	Weight float64 `json:"weight"`
}

// Link is an edge into a variable: the number of its cause, and its weight.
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
			edges = append(edges, g.edge(link, i))
		}
	}
	return edges
}

func (g *Graph) edge(link Link, effect int) Edge {
	return Edge{From: g.names[link.Parent], To: g.names[effect], Weight: link.Weight}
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

// Reweighted returns g with the weight of each edge replaced. It calls weight in the order of [Graph.Edges].
func (g *Graph) Reweighted(weight func(Edge) float64) (*Graph, error) {
	other := &Graph{names: g.names, parents: make([][]Link, g.Len()), order: g.order}
	for effect, links := range g.parents {
		other.parents[effect] = slices.Clone(links)
		for k, link := range links {
			e := g.edge(link, effect)
			replacement := weight(e)
			if err := checkWeight(e.From, e.To, replacement); err != nil {
				return nil, err
			}
			other.parents[effect][k].Weight = replacement
		}
	}
	return other, nil
}

// Equal reports whether two graphs have the same variables and weighted edges, in any order.
func (g *Graph) Equal(other *Graph) bool {
	return sameNames(g.names, other.names) && slices.Equal(g.sortedEdges(), other.sortedEdges())
}

// SameStructure is like [Graph.Equal], but ignores the weights.
func (g *Graph) SameStructure(other *Graph) bool {
	sameEnds := func(a, b Edge) bool { return a.From == b.From && a.To == b.To }
	return sameNames(g.names, other.names) && slices.EqualFunc(g.sortedEdges(), other.sortedEdges(), sameEnds)
}

// sameNames reports whether two lists hold the same names, in any order.
func sameNames(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// sortedEdges lists the edges by the names of their ends.
func (g *Graph) sortedEdges() []Edge {
	edges := g.Edges()
	slices.SortFunc(edges, func(a, b Edge) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return edges
}

// Over returns g with exactly the given variables, in their order and their letter case.
// Those that g does not mention get no edges. It is an error if g has a variable that is not among them.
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
		edges[i].From = spelling[e.From]
		edges[i].To = spelling[e.To]
	}
	over, err := New(variables, edges)
	if err != nil {
		return nil, err
	}
	over.Note = g.Note
	return over, nil
}

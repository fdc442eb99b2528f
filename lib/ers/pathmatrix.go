package ers

import "cfrlab/lib/dag"

// pathMatrix is P = (I − Aᵀ)⁻¹ of one connected part of a graph. It is never
// formed: with the nodes in topological order, a product with it is one pass over the edges.
type pathMatrix struct {
	nodes  []int // the graph's number of each node
	starts []int // node i's incoming edges are starts[i] to starts[i+1]
	from   []int32
	weight []float64
	signed bool // some weight is negative

	// An intervention, in the part's own numbers.
	cut    []bool // nodes whose incoming edges are cut
	silent bool   // their own noise is gone too
}

// place is where a variable is among the parts.
type place struct{ part, node int }

// split returns the connected parts of g. P is block diagonal over them.
func split(g *dag.Graph) (parts []*pathMatrix, places []place) {
	leader := make([]int, g.Len())
	for i := range leader {
		leader[i] = i
	}
	find := func(i int) int {
		for leader[i] != i {
			leader[i] = leader[leader[i]]
			i = leader[i]
		}
		return i
	}
	for i := range leader {
		for _, link := range g.Parents(i) {
			if link.Weight != 0 {
				leader[find(link.Parent)] = find(i)
			}
		}
	}
	partOf := make([]int, g.Len()) // by leader, counted from 1
	places = make([]place, g.Len())
	for _, i := range g.Order() {
		number := &partOf[find(i)]
		if *number == 0 {
			parts = append(parts, &pathMatrix{starts: []int{0}})
			*number = len(parts)
		}
		p := parts[*number-1]
		places[i] = place{*number - 1, len(p.nodes)}
		for _, link := range g.Parents(i) {
			if link.Weight != 0 {
				p.from, p.weight = append(p.from, int32(places[link.Parent].node)), append(p.weight, link.Weight)
				p.signed = p.signed || link.Weight < 0
			}
		}
		p.nodes, p.starts = append(p.nodes, i), append(p.starts, len(p.from))
	}
	return parts, places
}

func (p *pathMatrix) size() int { return len(p.nodes) }

func (p *pathMatrix) edges(i int) ([]int32, []float64) {
	from := p.from[p.starts[i]:p.starts[i+1]]
	return from, p.weight[p.starts[i]:][:len(from)]
}

// under returns P after an intervention on some nodes.
func (p pathMatrix) under(nodes []int, silent bool) *pathMatrix {
	p.cut, p.silent = make([]bool, p.size()), silent
	for _, i := range nodes {
		p.cut[i] = true
	}
	return &p
}

// forward replaces x by P·x: it sends noise down the graph.
func (p *pathMatrix) forward(x []float64) {
	for i := range x {
		if p.cut != nil && p.cut[i] {
			if p.silent {
				x[i] = 0
			}
			continue
		}
		from, weight := p.edges(i)
		sum := x[i]
		for k, u := range from {
			sum += weight[k] * x[u]
		}
		x[i] = sum
	}
}

// backward replaces x by Pᵀ·x.
func (p *pathMatrix) backward(x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		if p.cut != nil && p.cut[i] {
			if p.silent {
				x[i] = 0
			}
			continue
		}
		from, weight := p.edges(i)
		value := x[i]
		for k, u := range from {
			x[u] += weight[k] * value
		}
	}
}

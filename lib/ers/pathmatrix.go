package ers

import (
	"slices"

	"cfrlab/lib/dag"
)

// pathMatrix is P = (I − Aᵀ)⁻¹ for one connected component of a graph. The matrix is never formed.
// With the nodes in topological order, a product with it is one pass over the edges.
//
// A "variable" is numbered as in the graph, and a "node" as in its component.
type pathMatrix struct {
	variables []int // the variable of each node
	signed    bool  // some weight is negative

	// The edges into node i are at firstEdge[i] up to firstEdge[i+1] in parents and weights.
	firstEdge []int
	parents   []int32
	weights   []float64

	// intervened marks the nodes of an intervention. It is nil if there is none.
	intervened []bool
	removal    removal
}

// removal is what an intervention takes away from its variables.
type removal int

const (
	edgesOnly     removal = iota // the edges into them, as in the paper's λ̂₁
	edgesAndNoise                // their own noise too, as in the gain
)

// location is where a variable is among the components.
type location struct{ component, node int }

// splitComponents returns the connected components of g, and the location of each variable.
// P is block diagonal over them. Edges of weight 0 are left out.
func splitComponents(g *dag.Graph) ([]*pathMatrix, []location) {
	sets := connectedSets(g)
	var components []*pathMatrix
	componentOf := slices.Repeat([]int{-1}, g.Len()) // by the root of a set
	locations := make([]location, g.Len())
	for _, v := range g.Order() {
		root := sets.root(v)
		if componentOf[root] < 0 {
			componentOf[root] = len(components)
			components = append(components, &pathMatrix{firstEdge: []int{0}})
		}
		p := components[componentOf[root]]
		locations[v] = location{component: componentOf[root], node: p.size()}
		for _, link := range g.Parents(v) {
			if link.Weight != 0 {
				p.parents = append(p.parents, int32(locations[link.Parent].node))
				p.weights = append(p.weights, link.Weight)
				p.signed = p.signed || link.Weight < 0
			}
		}
		p.variables = append(p.variables, v)
		p.firstEdge = append(p.firstEdge, len(p.parents))
	}
	return components, locations
}

// unionFind holds disjoint sets. Each element points to another of its set, and the set's root to itself.
type unionFind []int

func connectedSets(g *dag.Graph) unionFind {
	sets := make(unionFind, g.Len())
	for v := range sets {
		sets[v] = v
	}
	for v := range sets {
		for _, link := range g.Parents(v) {
			if link.Weight != 0 {
				sets[sets.root(link.Parent)] = sets.root(v)
			}
		}
	}
	return sets
}

func (u unionFind) root(i int) int {
	for u[i] != i {
		u[i] = u[u[i]] // shortens the path for the next search
		i = u[i]
	}
	return i
}

func (p *pathMatrix) size() int { return len(p.variables) }

// edgesInto returns the parents of a node, and the weights of their edges.
func (p *pathMatrix) edgesInto(node int) ([]int32, []float64) {
	first := p.firstEdge[node]
	parents := p.parents[first:p.firstEdge[node+1]]
	return parents, p.weights[first:][:len(parents)]
}

// intervene returns P after an intervention on some nodes. It shares its edges with p.
func (p *pathMatrix) intervene(nodes []int, removal removal) *pathMatrix {
	after := *p
	after.removal = removal
	after.intervened = make([]bool, p.size())
	for _, node := range nodes {
		after.intervened[node] = true
	}
	return &after
}

func (p *pathMatrix) isIntervened(node int) bool { return p.intervened != nil && p.intervened[node] }

// multiply replaces x by P·x. It carries the noise x from causes to their effects.
func (p *pathMatrix) multiply(x []float64) {
	for node := range x {
		if p.isIntervened(node) {
			if p.removal == edgesAndNoise {
				x[node] = 0
			}
			continue
		}
		parents, weights := p.edgesInto(node)
		sum := x[node]
		for k, parent := range parents {
			sum += weights[k] * x[parent]
		}
		x[node] = sum
	}
}

// multiplyTransposed replaces x by Pᵀ·x.
func (p *pathMatrix) multiplyTransposed(x []float64) {
	for node := len(x) - 1; node >= 0; node-- {
		if p.isIntervened(node) {
			if p.removal == edgesAndNoise {
				x[node] = 0
			}
			continue
		}
		parents, weights := p.edgesInto(node)
		value := x[node]
		for k, parent := range parents {
			x[parent] += weights[k] * value
		}
	}
}

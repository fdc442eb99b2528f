package ers

import (
	"container/heap"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/dag"
	"cfrlab/lib/table"
)

// Path is a directed path through an edge. An edge's score is the sum of the shares of all its paths.
type Path struct {
	Variables []string `json:"variables"`
	Intensity float64  `json:"intensity"` // the product of its weights
	Share     float64  `json:"share"`     // w[source] · y[target] · intensity
}

// Heaviest is an edge and the paths that have the largest shares of its score.
type Heaviest struct {
	Edge  Edge   `json:"edge"`
	Paths []Path `json:"paths"`
}

// maxQueuedPaths bounds the memory of the search for the heaviest paths.
const maxQueuedPaths = 5_000_000

// Heaviest returns up to n paths through an edge, those with the largest share of its score first.
// It is a best-first search, and never lists all paths.
func (s *Scores) Heaviest(from, to string, n int) (Heaviest, error) {
	g := s.Graph()
	cause, err := g.Index(from)
	if err != nil {
		return Heaviest{}, err
	}
	effect, err := g.Index(to)
	if err != nil {
		return Heaviest{}, err
	}
	k := slices.IndexFunc(s.Edges, func(e Edge) bool { return e.From == g.Names()[cause] && e.To == g.Names()[effect] })
	if k < 0 {
		return Heaviest{}, fmt.Errorf("the graph has no edge %s -> %s", from, to)
	}
	result := Heaviest{Edge: s.Edges[k], Paths: []Path{}}
	search := newPathSearch(s.spectrum)
	search.push(&partialPath{source: cause, target: effect, intensity: result.Edge.Weight})
	for len(result.Paths) < n && len(search.queue) > 0 {
		if len(search.queue) > maxQueuedPaths {
			return result, errors.New("too many paths are of about equal weight: ask for fewer")
		}
		best := heap.Pop(&search.queue).(*partialPath)
		if best.stage != complete {
			search.extend(best)
			continue
		}
		path := Path{Variables: best.variables(g), Intensity: best.intensity, Share: search.share(best)}
		result.Paths = append(result.Paths, path)
	}
	return result, nil
}

// partialPath is a path that is being extended from the edge: first back to its source, then on to its target.
type partialPath struct {
	previous       *partialPath // the path that this one extends by a step
	source, target int
	stage          pathStage
	intensity      float64
	bound          float64 // no path that this one can become has a share of larger size
}

type pathStage int

const (
	extendingSource pathStage = iota
	extendingTarget
	complete
)

// variables returns the names along the path, from its source to its target.
func (p *partialPath) variables(g *dag.Graph) []string {
	var sources, targets []string
	for step := p; step != nil; step = step.previous {
		sources = append(sources, g.Names()[step.source])
		targets = append(targets, g.Names()[step.target])
	}
	slices.Reverse(targets)
	// A step moves only one end, so the other is repeated.
	return slices.Compact(append(sources, targets...))
}

// pathQueue is a [heap.Interface] with the largest bound on top.
type pathQueue []*partialPath

func (q pathQueue) Len() int           { return len(q) }
func (q pathQueue) Less(i, j int) bool { return q[i].bound > q[j].bound }
func (q pathQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *pathQueue) Push(path any)     { *q = append(*q, path.(*partialPath)) }

func (q *pathQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// childLink is an edge out of a variable.
type childLink struct {
	child  int
	weight float64
}

// pathSearch holds what the search needs to know of each variable. Its slices are indexed by variable.
type pathSearch struct {
	graph        *dag.Graph
	multiplicity float64
	children     [][]childLink
	w, y         [][]float64 // the variable's entry in each right and each left singular vector of λ₁
	// sourceBound is the largest |intensity| · ‖w[source]‖ of any path that ends at the variable.
	sourceBound []float64
	// targetBound is the largest |intensity| · ‖y[target]‖ of any path that starts at it.
	targetBound []float64

	queue pathQueue
}

func newPathSearch(spectrum *spectrum) *pathSearch {
	g := spectrum.graph
	s := &pathSearch{
		graph:        g,
		multiplicity: float64(spectrum.multiplicity),
		children:     make([][]childLink, g.Len()),
		w:            make([][]float64, g.Len()),
		y:            make([][]float64, g.Len()),
		sourceBound:  make([]float64, g.Len()),
		targetBound:  make([]float64, g.Len()),
	}
	spectrum.eachPair(func(pair singularPair) {
		for node, v := range pair.variables {
			s.w[v] = append(s.w[v], pair.w[node])
			s.y[v] = append(s.y[v], pair.y[node])
		}
	})
	for _, v := range g.Order() {
		s.sourceBound[v] = floats.Norm(s.w[v], 2)
		for _, link := range g.Parents(v) {
			s.sourceBound[v] = max(s.sourceBound[v], math.Abs(link.Weight)*s.sourceBound[link.Parent])
			s.children[link.Parent] = append(s.children[link.Parent], childLink{child: v, weight: link.Weight})
		}
	}
	for _, v := range slices.Backward(g.Order()) {
		s.targetBound[v] = floats.Norm(s.y[v], 2)
		for _, link := range s.children[v] {
			s.targetBound[v] = max(s.targetBound[v], math.Abs(link.weight)*s.targetBound[link.child])
		}
	}
	return s
}

func (s *pathSearch) share(path *partialPath) float64 {
	return path.intensity * floats.Dot(s.w[path.source], s.y[path.target]) / s.multiplicity
}

// push works out the bound of a path, and queues the path unless its share must be 0.
func (s *pathSearch) push(path *partialPath) {
	if path.intensity == 0 {
		return
	}
	scale := math.Abs(path.intensity) / s.multiplicity
	switch path.stage {
	case extendingSource:
		path.bound = scale * s.sourceBound[path.source] * s.targetBound[path.target]
	case extendingTarget:
		path.bound = scale * floats.Norm(s.w[path.source], 2) * s.targetBound[path.target]
	case complete:
		path.bound = math.Abs(s.share(path))
	}
	// Of two paths with the same bound, the longer goes first. Otherwise equal weights would make the search
	// breadth-first, and exponential.
	const tieBreak = 1e-14
	if path.previous != nil && path.bound > path.previous.bound*(1-tieTolerance) {
		path.bound = path.previous.bound * (1 + tieBreak)
	}
	if path.bound > 0 {
		heap.Push(&s.queue, path)
	}
}

// extend queues every next step of a path: to fix the end that is being extended, or to add an edge at it.
func (s *pathSearch) extend(path *partialPath) {
	step := func(weight float64) *partialPath {
		next := *path
		next.previous = path
		next.intensity *= weight
		return &next
	}
	fixed := step(1)
	fixed.stage++
	s.push(fixed)
	if path.stage == extendingSource {
		for _, link := range s.graph.Parents(path.source) {
			next := step(link.Weight)
			next.source = link.Parent
			s.push(next)
		}
		return
	}
	for _, link := range s.children[path.target] {
		next := step(link.weight)
		next.target = link.child
		s.push(next)
	}
}

// Table lists the paths, and what is left of the score for all others.
func (h Heaviest) Table() table.Table {
	edge := h.Edge
	title := fmt.Sprintf("The heaviest paths through %s, whose ERS is %s",
		table.Arrow(edge.From, edge.To), Number(edge.ERS))
	t := table.Table{Title: title, Header: []string{"path", "intensity", "share of ERS"}}
	rest := edge.ERS
	for _, path := range h.Paths {
		route := table.Arrow(path.Variables...)
		t.Rows = append(t.Rows, []string{route, Number(path.Intensity), Number(path.Share)})
		rest -= path.Share
	}
	if math.Abs(rest) > tieTolerance*math.Abs(edge.ERS) {
		t.Rows = append(t.Rows, []string{"all other paths", "", Number(rest)})
	}
	return t
}

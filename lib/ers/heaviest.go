package ers

import (
	"cmp"
	"container/heap"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/dag"
	"cfrlab/lib/table"
)

// Path is one term of an edge's score.
type Path struct {
	Variables []string `json:"variables"`
	Intensity float64  `json:"intensity"` // the product of its weights
	Share     float64  `json:"share"`     // w[source] · y[target] · intensity
}

// Heaviest is the largest terms of an edge's score.
type Heaviest struct {
	Edge  Edge   `json:"edge"`
	Paths []Path `json:"paths"`
}

// walk is a path that is being grown from the edge: first back to its source, then on to its target.
type walk struct {
	before         *walk
	source, target int
	ends           int // how many of the two are final
	intensity      float64
	bound          float64 // on the size of the share of any path that it can become
}

type walks []*walk

func (w walks) Len() int           { return len(w) }
func (w walks) Less(i, j int) bool { return w[i].bound > w[j].bound }
func (w walks) Swap(i, j int)      { w[i], w[j] = w[j], w[i] }
func (w *walks) Push(x any)        { *w = append(*w, x.(*walk)) }

func (w *walks) Pop() any {
	last := (*w)[len(*w)-1]
	*w = (*w)[:len(*w)-1]
	return last
}

// Heaviest returns up to n paths through an edge, those with the largest share
// of its score first. It searches best first, and never lists all paths.
func (s *Scores) Heaviest(from, to string, n int) (Heaviest, error) {
	g := s.Graph()
	u, fromErr := g.Index(from)
	v, err := g.Index(to)
	if err = cmp.Or(fromErr, err); err != nil {
		return Heaviest{}, err
	}
	k := slices.IndexFunc(s.Edges, func(e Edge) bool { return e.From == g.Names()[u] && e.To == g.Names()[v] })
	if k < 0 {
		return Heaviest{}, fmt.Errorf("the graph has no edge %s -> %s", from, to)
	}
	h, search := Heaviest{Edge: s.Edges[k], Paths: []Path{}}, s.newPathSearch()
	search.push(&walk{source: u, target: v, intensity: h.Edge.Weight}, 1)
	for len(h.Paths) < n && len(search.queue) > 0 {
		if len(search.queue) > 5_000_000 {
			return h, errors.New("too many paths are of about equal weight: ask for fewer")
		}
		if w := heap.Pop(&search.queue).(*walk); w.ends < 2 {
			search.grow(w)
		} else {
			h.Paths = append(h.Paths, Path{w.variables(g), w.intensity, search.share(w)})
		}
	}
	return h, nil
}

type pathSearch struct {
	*Scores
	w, y     [][]float64 // by variable, its entry in each singular vector of λ₁
	up, down []float64   // by variable, the most that a way back to a source or on to a target can be worth
	children [][]dag.Link
	queue    walks
}

func (s *Scores) newPathSearch() *pathSearch {
	g := s.Graph()
	n := g.Len()
	p := &pathSearch{Scores: s, w: make([][]float64, n), y: make([][]float64, n), up: make([]float64, n), down: make([]float64, n), children: make([][]dag.Link, n)}
	s.spectrum.flows(func(part *pathMatrix, w, y, _, _ []float64) {
		for node, v := range part.nodes {
			p.w[v], p.y[v] = append(p.w[v], w[node]), append(p.y[v], y[node])
		}
	})
	for _, v := range g.Order() {
		p.up[v] = floats.Norm(p.w[v], 2)
		for _, link := range g.Parents(v) {
			p.up[v] = max(p.up[v], math.Abs(link.Weight)*p.up[link.Parent])
			p.children[link.Parent] = append(p.children[link.Parent], dag.Link{Parent: v, Weight: link.Weight})
		}
	}
	for _, v := range slices.Backward(g.Order()) {
		p.down[v] = floats.Norm(p.y[v], 2)
		for _, link := range p.children[v] {
			p.down[v] = max(p.down[v], math.Abs(link.Weight)*p.down[link.Parent])
		}
	}
	return p
}

func (p *pathSearch) share(w *walk) float64 {
	return w.intensity * floats.Dot(p.w[w.source], p.y[w.target]) / float64(p.Multiplicity)
}

// push queues w after a step along an edge of the given weight.
func (p *pathSearch) push(w *walk, weight float64) {
	if w.intensity *= weight; w.intensity == 0 {
		return
	}
	switch scale := math.Abs(w.intensity) / float64(p.Multiplicity); w.ends {
	case 0:
		w.bound = scale * p.up[w.source] * p.down[w.target]
	case 1:
		w.bound = scale * floats.Norm(p.w[w.source], 2) * p.down[w.target]
	default:
		w.bound = math.Abs(p.share(w))
	}
	// Among equals the longer walk goes first, or equal weights would make the search breadth-first.
	if w.before != nil && w.bound > w.before.bound*(1-1e-9) {
		w.bound = w.before.bound * (1 + 1e-14)
	}
	if w.bound > 0 {
		heap.Push(&p.queue, w)
	}
}

func (p *pathSearch) grow(w *walk) {
	next := func(source, target, ends int) *walk { return &walk{w, source, target, ends, w.intensity, 0} }
	p.push(next(w.source, w.target, w.ends+1), 1)
	if w.ends == 0 {
		for _, link := range p.Graph().Parents(w.source) {
			p.push(next(link.Parent, w.target, 0), link.Weight)
		}
		return
	}
	for _, link := range p.children[w.target] {
		p.push(next(w.source, link.Parent, 1), link.Weight)
	}
}

func (w *walk) variables(g *dag.Graph) []string {
	var sources, targets []string
	for ; w != nil; w = w.before {
		sources, targets = append(sources, g.Names()[w.source]), append(targets, g.Names()[w.target])
	}
	slices.Reverse(targets)
	return slices.Compact(append(sources, targets...))
}

// Table lists the paths.
func (h Heaviest) Table() table.Table {
	t := table.Table{
		Title:  fmt.Sprintf("The heaviest paths through %s → %s, whose ERS is %s", h.Edge.From, h.Edge.To, Number(h.Edge.ERS)),
		Header: []string{"path", "intensity", "share of ERS"},
	}
	rest := h.Edge.ERS
	for _, p := range h.Paths {
		t.Rows, rest = append(t.Rows, []string{strings.Join(p.Variables, " → "), Number(p.Intensity), Number(p.Share)}), rest-p.Share
	}
	if math.Abs(rest) > 1e-9*math.Abs(h.Edge.ERS) {
		t.Rows = append(t.Rows, []string{"all other paths", "", Number(rest)})
	}
	return t
}

package dag

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/advice"
)

var (
	errTooManyNodes = errors.New("the graph has more nodes than the limit of 100,000")
	errTooManyEdges = errors.New("the graph has more edges than the limit of 1,000,000")
)

// builder collects the variables and edges that a reader finds, and makes a [Graph] of them.
// It checks each as it comes, so that input past a limit stops early.
type builder struct {
	format    Format
	transpose bool
	labels    edgeLabels
	notes     []string

	// weightMatrix is set if the edges came from a matrix of weights, which does not say which way they run.
	weightMatrix bool

	names   []string
	index   map[string]int // the number of each name
	parents [][]Link
	edges   int
}

// note adds a sentence to the graph's Note.
func (b *builder) note(text string) {
	if !slices.Contains(b.notes, text) {
		b.notes = append(b.notes, text)
	}
}

func (b *builder) has(name string) bool {
	_, known := b.index[name]
	return known
}

// node returns the number of a variable, and adds the variable if it is new.
func (b *builder) node(name string) (int, error) {
	if i, known := b.index[name]; known {
		return i, nil
	}
	name, err := cleanName(name)
	if err != nil {
		return 0, err
	}
	if i, known := b.index[name]; known {
		return i, nil
	}
	if len(b.names) == MaxNodes {
		return 0, errTooManyNodes
	}
	if b.index == nil {
		b.index = map[string]int{}
	}
	b.index[name] = len(b.names)
	b.names = append(b.names, strings.Clone(name)) // so that the graph does not keep a whole file alive
	b.parents = append(b.parents, nil)
	return len(b.names) - 1, nil
}

// relabel renames the variables from their ids to their labels, unless two would get the same name.
// Call it after the last edge.
func (b *builder) relabel(labels map[string]string) {
	renamed := slices.Clone(b.names)
	index := make(map[string]int, len(renamed))
	for i, id := range b.names {
		if label, err := cleanName(labels[id]); err == nil {
			renamed[i] = label
		}
		if _, taken := index[renamed[i]]; taken {
			b.note(fmt.Sprintf("Two nodes are labelled %s, so variables go by their ids.", renamed[i]))
			return
		}
		index[renamed[i]] = i
	}
	b.names = renamed
	b.index = index
}

func (b *builder) edge(from, to string, weight float64) error {
	if err := checkWeight(from, to, weight); err != nil {
		return err
	}
	b.edges++
	if b.edges > MaxEdges {
		return errTooManyEdges
	}
	cause, err := b.node(from)
	if err != nil {
		return err
	}
	effect, err := b.node(to)
	if err != nil {
		return err
	}
	if b.transpose {
		cause, effect = effect, cause
	}
	b.parents[effect] = append(b.parents[effect], Link{Parent: cause, Weight: weight})
	return nil
}

// connect adds all the edges of some arrows.
func (b *builder) connect(arrows []arrow, weight float64) error {
	for _, a := range arrows {
		for _, from := range a.causes {
			for _, to := range a.effects {
				if err := b.edge(from, to, weight); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// join adds the edges that a mark draws between two lists of names.
func (b *builder) join(left []string, mark string, right []string, weight float64) error {
	a, err := newArrow(left, mark, right)
	if err != nil {
		return err
	}
	return b.connect([]arrow{a}, weight)
}

// graph checks what can be checked only at the end, and returns the graph.
func (b *builder) graph() (*Graph, error) {
	if len(b.names) == 0 {
		return nil, errors.New("the graph is empty: write edges such as a -> b")
	}
	if err := b.checkLetterCase(); err != nil {
		return nil, err
	}
	if err := b.mergeRepeatedEdges(); err != nil {
		return nil, err
	}
	order, err := topologicalOrder(b.names, b.parents)
	if err != nil {
		return nil, err
	}
	if err := b.checkLabels(); err != nil {
		return nil, err
	}
	transpose := advice.Setting("--transpose", "dag.Transpose")
	switch {
	case b.weightMatrix && b.transpose:
		b.note("The matrix is read with columns as causes, as " + transpose + " asks.")
	case b.weightMatrix:
		b.note("The matrix is read with rows as causes; " + transpose + " takes the columns.")
	case b.transpose:
		b.note("Every edge is reversed, as " + transpose + " asks.")
	}
	return &Graph{Note: strings.Join(b.notes, " "), names: b.names, parents: b.parents, order: order}, nil
}

// mergeRepeatedEdges sorts each variable's parents, and keeps one of an edge that is given several times.
func (b *builder) mergeRepeatedEdges() error {
	for effect, links := range b.parents {
		slices.SortStableFunc(links, func(x, y Link) int { return x.Parent - y.Parent })
		links = slices.Compact(links)
		for k := 1; k < len(links); k++ {
			if links[k-1].Parent == links[k].Parent {
				return fmt.Errorf("the edge %s -> %s is given twice, with weights %v and %v: keep one",
					b.names[links[k].Parent], b.names[effect], links[k-1].Weight, links[k].Weight)
			}
		}
		b.parents[effect] = links
	}
	return nil
}

// variablesInEdges reports, for each variable, whether it is a cause or an effect of any other.
func variablesInEdges(parents [][]Link) []bool {
	inAnEdge := make([]bool, len(parents))
	for effect, links := range parents {
		for _, link := range links {
			inAnEdge[effect] = true
			inAnEdge[link.Parent] = true
		}
	}
	return inAnEdge
}

// group is the variables between a pair of braces, each once.
type group struct {
	names []string
	seen  map[string]bool
}

func (g *group) add(names ...string) {
	if g.seen == nil {
		g.seen = map[string]bool{}
	}
	for _, name := range names {
		if !g.seen[name] {
			g.seen[name] = true
			g.names = append(g.names, name)
		}
	}
}

package dag

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

var (
	errTooManyNodes = errors.New("the graph has more nodes than the limit of 100,000")
	errTooManyEdges = errors.New("the graph has more edges than the limit of 1,000,000")
)

// builder checks a graph as it is read, so that input past a limit stops early.
type builder struct {
	format    Format
	transpose bool
	notes     []string

	names   []string
	index   map[string]int
	parents [][]Link
	edges   int
}

func (b *builder) note(text string) { b.notes = append(b.notes, text) }

// cleanName joins the words of a name with single spaces, and composes its accents.
func cleanName(name string) (string, error) {
	name = norm.NFC.String(strings.Join(strings.Fields(name), " "))
	if name == "" {
		return "", errors.New("a variable has no name")
	}
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError || r == '\ufeff' }) {
		return "", fmt.Errorf("the name %.40q holds a character that is not text", name)
	}
	return name, nil
}

func (b *builder) node(name string) (int, error) {
	if i, known := b.index[name]; known {
		return i, nil
	}
	name, err := cleanName(name)
	if i, known := b.index[name]; known || err != nil {
		return i, err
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

// relabel names the nodes by their labels, once all edges are in, unless that would merge two.
func (b *builder) relabel(labels map[string]string) {
	renamed, taken := slices.Clone(b.names), map[string]bool{}
	for i, id := range b.names {
		if label, err := cleanName(labels[id]); err == nil {
			renamed[i] = label
		}
		if taken[renamed[i]] {
			b.note(fmt.Sprintf("Two nodes are labelled %s, so variables go by their ids.", renamed[i]))
			return
		}
		taken[renamed[i]] = true
	}
	b.names = renamed
}

func checkWeight(from, to string, weight float64) error {
	if math.IsNaN(weight) || math.IsInf(weight, 0) {
		return fmt.Errorf("the edge %s -> %s weighs %v: a weight must be a finite number", from, to, weight)
	}
	return nil
}

func (b *builder) edge(from, to string, weight float64) error {
	if err := checkWeight(from, to, weight); err != nil {
		return err
	}
	if b.edges++; b.edges > MaxEdges {
		return errTooManyEdges
	}
	u, err := b.node(from)
	if err != nil {
		return err
	}
	v, err := b.node(to)
	if err != nil {
		return err
	}
	if b.transpose {
		u, v = v, u
	}
	b.parents[v] = append(b.parents[v], Link{u, weight})
	return nil
}

// arrow is an edge from each of some causes to each of some effects.
type arrow struct{ causes, effects []string }

// newArrow reads an edge mark of any format, such as ->, <--, <-> or o->.
func newArrow(left []string, mark string, right []string) (arrow, error) {
	switch strings.ReplaceAll(mark, "--", "-") {
	case "->":
		return arrow{left, right}, nil
	case "<-":
		return arrow{right, left}, nil
	}
	return arrow{}, directionError(left[len(left)-1], mark, right[0])
}

func directionError(a, mark, b string) error {
	kind := "only partly directed"
	switch strings.Trim(mark, "-") {
	case "":
		kind, mark = "undirected", "--"
	case "<->":
		kind = "bidirected"
	}
	return fmt.Errorf("the edge %s %s %s is %s: a causal graph needs one direction for every edge", a, mark, b, kind)
}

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
			g.seen[name], g.names = true, append(g.names, name)
		}
	}
}

func (b *builder) graph() (*Graph, error) {
	if len(b.names) == 0 {
		return nil, errors.New("the graph is empty: write edges such as a -> b")
	}
	// X and x are two symbols, but Smile and smile are more likely a slip.
	spellings := map[string]string{}
	for _, name := range b.names {
		if lower := strings.ToLower(name); lower != name && utf8.RuneCountInString(name) > 2 {
			other, twice := spellings[lower]
			if i, exists := b.index[lower]; exists && b.names[i] == lower {
				other, twice = lower, true
			}
			if spellings[lower] = name; twice {
				return nil, fmt.Errorf("%s and %s differ only in letter case: spell them alike if they are one variable, and apart if not", other, name)
			}
		}
	}
	switch {
	case b.format == Matrix && b.transpose:
		b.note("The matrix is read with columns as causes, as --transpose asks.")
	case b.format == Matrix:
		b.note("The matrix is read with rows as causes; --transpose takes the columns.")
	case b.transpose:
		b.note("Every edge is reversed, as --transpose asks.")
	}
	g := &Graph{Note: strings.Join(b.notes, " "), names: b.names, parents: b.parents}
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

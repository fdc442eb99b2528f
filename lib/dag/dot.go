package dag

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"
)

type dotReader struct {
	b      *builder
	labels map[string]string
	// numbered is set if an edge has a number for a label, and no weight.
	numbered bool
}

// readDOT takes weights from the attribute weight.
func readDOT(b *builder, text string) error {
	// gonum's parser recurses without a limit, so check ours first.
	s := newScanner(text, syntax{marks: []string{"->", "--", "{", "}", ";"}, comments: []string{"//", "#"}, escapes: true})
	for arrows, tokens := 0, 0; s.kind != end; s.next() {
		if s.at("->") || s.at("--") {
			arrows++
		}
		if tokens++; arrows > MaxEdges {
			return errTooManyEdges
		} else if tokens > 10*MaxNodes+6*arrows+MaxEdges {
			return errTooManyNodes
		}
	}
	if s.err != nil {
		return s.err
	}
	file, err := dot.ParseString(text + "\n")
	if err != nil {
		return fmt.Errorf("%.200s", strings.Join(strings.Fields(err.Error()), " "))
	}
	if len(file.Graphs) != 1 {
		return fmt.Errorf("it holds %d graphs: keep one", len(file.Graphs))
	}
	r := dotReader{b: b, labels: map[string]string{}}
	if _, err := r.block(file.Graphs[0].Stmts, map[string]string{}); err != nil {
		return err
	}
	if r.numbered {
		b.note("The numbers in edge labels are not taken as weights: write weight=... for that.")
	}
	// Programs number their nodes, and put the names in labels.
	named := func(name string) bool {
		_, err := strconv.Atoi(name)
		return err != nil
	}
	if !slices.ContainsFunc(b.names, named) {
		b.relabel(r.labels)
	}
	return nil
}

func dotText(id string) string {
	if len(id) >= 2 && id[0] == '"' {
		return unescape.Replace(id[1 : len(id)-1])
	}
	return id
}

// dotAttributes returns defaults overridden by attrs.
func dotAttributes(defaults map[string]string, attrs []*ast.Attr) map[string]string {
	if len(attrs) == 0 {
		return defaults
	}
	merged := map[string]string{}
	maps.Copy(merged, defaults)
	for _, attr := range attrs {
		merged[strings.ToLower(dotText(attr.Key))] = dotText(attr.Val)
	}
	return merged
}

// block reads statements under some edge defaults, and returns the variables in them.
func (r *dotReader) block(statements []ast.Stmt, defaults map[string]string) ([]string, error) {
	var members group
	vertex := func(v ast.Vertex) (names []string, err error) {
		if sub, ok := v.(*ast.Subgraph); ok {
			names, err = r.block(sub.Stmts, defaults)
		} else {
			names = []string{dotText(v.(*ast.Node).ID)}
			_, err = r.b.node(names[0])
		}
		members.add(names...)
		return names, err
	}
	for _, statement := range statements {
		var err error
		switch s := statement.(type) {
		case *ast.AttrStmt:
			if s.Kind == ast.EdgeKind {
				defaults = dotAttributes(defaults, s.Attrs)
			}
		case *ast.Subgraph:
			_, err = vertex(s)
		case *ast.NodeStmt:
			if label := dotAttributes(nil, s.Attrs)["label"]; label != "" && label != `\N` {
				r.labels[dotText(s.Node.ID)] = label
			}
			_, err = vertex(s.Node)
		case *ast.EdgeStmt:
			err = r.edges(s, dotAttributes(defaults, s.Attrs), vertex)
		}
		if err != nil {
			return nil, err
		}
	}
	return members.names, nil
}

func (r *dotReader) edges(s *ast.EdgeStmt, attrs map[string]string, vertex func(ast.Vertex) ([]string, error)) error {
	weight, err := parseNumber(cmp.Or(attrs["weight"], "1"))
	if _, notNumber := parseNumber(attrs["label"]); notNumber == nil && attrs["weight"] == "" {
		r.numbered = true
	}
	left, vertexErr := vertex(s.From)
	if err = errors.Join(err, vertexErr); err != nil {
		return err
	}
	for link := s.To; link != nil; link = link.To {
		right, err := vertex(link.Vertex)
		if err != nil {
			return err
		}
		// An invisible edge only steers the layout.
		if len(left) > 0 && len(right) > 0 && !strings.Contains(attrs["style"], "invis") {
			a, err := newArrow(left, dotOperator(link.Directed, attrs), right)
			if err == nil {
				err = r.b.connect([]arrow{a}, weight)
			}
			if err != nil {
				return err
			}
		}
		left = right
	}
	return nil
}

// dotOperator writes an edge as Graphviz draws it: programs mark undirected and
// bidirected edges by their arrowheads.
func dotOperator(directed bool, attrs map[string]string) string {
	dir := "none"
	if directed {
		dir = "forward"
	}
	dir = strings.ToLower(cmp.Or(attrs["dir"], dir))
	ending := func(drawn bool, shape, head string) string {
		switch {
		case !drawn || shape == "none":
			return ""
		case shape == "odot":
			return "@"
		}
		return head
	}
	return ending(dir == "back" || dir == "both", attrs["arrowtail"], "<") + "-" + ending(dir == "forward" || dir == "both", attrs["arrowhead"], ">")
}

package dag

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/sheet"
)

// readLiteral reads node-link JSON, a list of edges, or a matrix as a list of rows.
func readLiteral(b *builder, text string) error {
	v, err := parseLiteral(text)
	if err != nil {
		return err
	}
	if v.kind == dictLiteral {
		return readNodeLink(b, v)
	}
	if v.kind == tupleLiteral && len(v.items) > 0 && v.items[0].isScalar() {
		return readEdgeLiterals(b, []literal{v}) // one pair
	}
	t, isNumeric := numericTable(v.items)
	if isNumeric && !isNumberedEdgeList(t) {
		return readMatrixLiteral(b, t)
	}
	if isNumeric && len(t.Rows) == 2 && t.Width == 3 && allIntegers(slices.Concat(t.Rows[0].Cells, t.Rows[1].Cells)) {
		return errors.New("two lists of three whole numbers could be two weighted edges, " +
			"or the causes and the effects of three: write each edge as a tuple")
	}
	return readEdgeLiterals(b, v.items)
}

// numericTable returns lists of numbers as a table. Tuples are left out, since they are edges.
func numericTable(rows []literal) (*sheet.Table, bool) {
	t := new(sheet.Table)
	for i, row := range rows {
		if row.kind != listLiteral || len(row.items) == 0 {
			return nil, false
		}
		cells := make([]string, len(row.items))
		for j, item := range row.items {
			if _, err := t.Number(item.text); err != nil || item.kind != wordLiteral {
				return nil, false
			}
			cells[j] = item.text
		}
		t.Rows = append(t.Rows, sheet.Row{Line: i + 1, Cells: cells})
		t.Width = max(t.Width, len(cells))
	}
	return t, len(rows) > 0
}

// isNumberedEdgeList reports whether rows of numbers are edges between numbered variables, and no matrix.
func isNumberedEdgeList(t *sheet.Table) bool {
	m := matrix{table: t, rows: t.Rows}
	return areNumberedEdges(t) && (len(t.Rows) != t.Width || m.hasSelfLoop())
}

func readMatrixLiteral(b *builder, t *sheet.Table) error {
	for i, row := range t.Rows {
		if len(row.Cells) != len(t.Rows) {
			return fmt.Errorf("there are %d rows and row %d has %d numbers, but a matrix must be square; "+
				"in a list of edges, a variable is a string or a whole number",
				len(t.Rows), i+1, len(row.Cells))
		}
	}
	return matrix{table: t, columns: defaultNames(len(t.Rows)), rows: t.Rows}.read(b)
}

// readEdgeLiterals reads a list of edges whose variables are declared nowhere else.
func readEdgeLiterals(b *builder, edges []literal) error {
	if len(edges) > 1 && isHeaderLiteral(edges[0]) {
		edges = edges[1:]
	}
	endsInZero := func(e literal) bool { return e.isSequence() && len(e.items) == 3 && e.items[2].text == "0" }
	if len(edges) > 0 && !slices.ContainsFunc(edges, func(e literal) bool { return !endsInZero(e) }) {
		return errors.New("every edge ends in 0, which could be its weight or its key in a multigraph: " +
			"list pairs, or give the weights")
	}
	for i, item := range edges {
		e, err := edgeOfLiteral(item, true)
		if err == nil {
			err = addEdge(b, e)
		}
		if err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}

func isHeaderLiteral(row literal) bool {
	if !row.isSequence() || len(row.items) < 2 {
		return false
	}
	header := strings.ToLower(row.items[0].text + "," + row.items[1].text)
	return header == "from,to" || header == "source,target"
}

// addEdge adds an edge by the names of its ends. One with no effect only declares its cause.
func addEdge(b *builder, e listedEdge) error {
	if e.to == "" {
		_, err := b.node(e.from)
		return err
	}
	weight, err := b.labels.weigh(e.weight, e.label)
	if err != nil {
		return err
	}
	return b.join([]string{e.from}, e.mark, []string{e.to}, weight)
}

// edgeOfLiteral reads (cause, effect), (cause, effect, weight), (cause, effect, {attributes}), or a
// dictionary with a source and a target.
func edgeOfLiteral(v literal, directed bool) (listedEdge, error) {
	var from, to literal
	var data attributes
	switch {
	case v.kind == dictLiteral:
		var hasCause, hasEffect bool
		from, hasCause = v.field(causeKeys...)
		to, hasEffect = v.field(effectKeys...)
		if !hasCause || !hasEffect {
			return listedEdge{}, errors.New("an edge needs the keys source and target, or from and to")
		}
		data = v.attributes()
	case v.isSequence() && (len(v.items) == 2 || len(v.items) == 3):
		from = v.items[0]
		to = v.items[1]
		data = thirdOfEdge(v.items[2:])
	default:
		return listedEdge{}, errors.New("an edge is a pair such as ('cause', 'effect'), and may have a weight as well")
	}
	weight := data.first(weightKeys...)
	if to.isMissing() && (weight == "" || isMissingValue(weight)) {
		to = literal{kind: stringLiteral} // the cause is a variable with no edge
	}
	if err := errors.Join(checkNameLiteral(from), checkNameLiteral(to)); err != nil {
		return listedEdge{}, err
	}
	return edgeWithAttributes(from.text, to.text, data, directed)
}

// thirdOfEdge returns the attributes in what follows the two names of an edge, if anything does.
func thirdOfEdge(rest []literal) attributes {
	switch {
	case len(rest) == 0:
		return nil
	case rest[0].kind == dictLiteral:
		return rest[0].attributes()
	case !rest[0].isScalar():
		return attributes{"weight": "[...]"}
	case markOfKind("type", strings.ToLower(rest[0].text)) != "":
		return attributes{"type": rest[0].text}
	}
	return attributes{"weight": rest[0].text}
}

func edgeWithAttributes(from, to string, data attributes, directed bool) (listedEdge, error) {
	mark, err := data.mark(directed)
	return listedEdge{from: from, to: to, mark: mark, weight: data.first(weightKeys...), label: data["label"]}, err
}

func checkNameLiteral(v literal) error {
	switch {
	case !v.isScalar():
		return errors.New("a variable is a tuple, a list or a dictionary: name it with a string")
	case v.isMissing():
		return fmt.Errorf("%s stands where a variable should", v.text)
	case v.kind == wordLiteral:
		return checkUnquotedName(v.text)
	}
	return nil
}

// readNodeLink reads what networkx's node_link_data returns:
//
//	{"directed": true, "nodes": [{"id": "a"}, {"id": "b"}], "edges": [{"source": "a", "target": "b"}]}
func readNodeLink(b *builder, graph literal) error {
	edges, hasEdges := graph.field("edges", "links", "arcs")
	if !hasEdges || !edges.isSequence() {
		return notRead(describeDictionary(graph))
	}
	if err := refuseOtherEdgeLists(graph); err != nil {
		return err
	}
	flag, hasFlag := graph.field("directed")
	directed := !hasFlag || strings.EqualFold(flag.text, "true") || flag.text == "1"
	nodes, hasNodes := graph.field("nodes", "variables")
	if !hasNodes && directed {
		return readEdgeLiterals(b, edges.items)
	}
	list, err := listNodes(nodes)
	if err != nil {
		return err
	}
	for i, item := range edges.items {
		e, err := edgeOfLiteral(item, directed)
		if err == nil {
			err = list.edge(e)
		}
		if err != nil {
			return fmt.Errorf("edge %d: %w", i+1, err)
		}
	}
	return list.build(b)
}

// refuseOtherEdgeLists refuses a graph that keeps its undirected or bidirected edges under a key of their own.
func refuseOtherEdgeLists(graph literal) error {
	for _, kind := range []string{"undirected", "bidirected"} {
		if edges, _ := graph.field(kind, kind+"edges"); len(edges.items) > 0 {
			return fmt.Errorf("it lists %s edges: %s", kind, oneDirectionNeeded)
		}
	}
	return nil
}

func listNodes(nodes literal) (*listing, error) {
	if nodes.kind == dictLiteral {
		return nil, errors.New(`"nodes" must be a list, as in [{"id": "a"}, {"id": "b"}]`)
	}
	list := new(listing)
	for i, node := range nodes.items {
		id := node
		if value, found := node.field("id", "key", "name"); found {
			id = value
		}
		// Programs number their nodes, and put the names in labels.
		var label literal
		if isInteger(id.text) {
			label, _ = node.field("name", "label")
		}
		err := checkNameLiteral(id)
		if err == nil {
			err = list.node(id.text, label.text)
		}
		if err != nil {
			return nil, fmt.Errorf("node %d: %w", i+1, err)
		}
	}
	return list, nil
}

// describeDictionary says what a dictionary with no list of edges is.
func describeDictionary(v literal) string {
	has := func(key string) bool {
		_, found := v.field(key)
		return found
	}
	switch {
	case has("adjacency"):
		return "networkx's adjacency JSON (use node_link_data)"
	case has("elements"):
		return "Cytoscape JSON"
	case has("nbformat"):
		return "a Jupyter notebook"
	case has("edgesset"):
		return "Tetrad's JSON (save the graph as text)"
	}
	return `a dictionary with no list of "edges" or "links" (its values could be parents or children)`
}

package dag

import (
	"errors"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var dotSyntax = syntax{
	marks:            []string{"->", "--", "{", "}", "[", "]", "=", ",", ";", ":", "+"},
	comments:         []string{"//", "#"},
	quotes:           `"`,
	unescape:         removeBackslashes.Replace,
	angleQuotes:      true,
	commentsEndWords: true,
}

var (
	// dotWord matches what DOT allows without quotes: an identifier or a numeral.
	dotWord     = regexp.MustCompile(`^([a-zA-Z_[:^ascii:]][\w[:^ascii:]]*|-?(\.\d+|\d+(\.\d*)?))$`)
	dotKeywords = []string{"node", "edge", "graph", "digraph", "subgraph", "strict"}
	htmlTag     = regexp.MustCompile(`<[^<>]*>`)
)

// dotParser reads Graphviz's DOT language. It takes weights from the attribute weight.
// gonum's parser is not used, because it refuses the lists a, b -> c and a -> {b, c} that Graphviz reads.
type dotParser struct {
	*scanner
	builder    *builder
	directed   bool // the text is a digraph
	nodeLabels map[string]string
}

// dotScope is a graph or a subgraph.
type dotScope struct {
	members      group
	edgeDefaults attributes           // those set in this scope
	inherited    attributes           // the defaults in force, with those of the scopes around it
	subgraphs    map[string]*dotScope // by name, since a subgraph can be opened again
}

func readDOT(b *builder, text string) error {
	p := dotParser{scanner: newScanner(text, dotSyntax), builder: b, nodeLabels: map[string]string{}}
	p.acceptKeyword("strict")
	p.directed = p.acceptKeyword("digraph")
	if !p.directed && !p.acceptKeyword("graph") {
		p.expected("digraph")
	}
	if !p.at("{") {
		p.id("the graph's name")
	}
	p.block(new(dotScope))
	p.accept(";")
	if err := p.finish(); err != nil {
		return err
	}
	// Programs number their nodes, and put the names in labels.
	if allIntegers(b.names) {
		b.relabel(p.nodeLabels)
	}
	return nil
}

// id takes a name or a value. DOT joins quoted texts that have + between them.
func (p *dotParser) id(what string) string {
	if p.kind != quotedToken {
		return p.value(what)
	}
	pieces := []string{p.next()}
	for p.accept("+") {
		if p.kind != quotedToken {
			p.expected("a quoted text after +")
		}
		pieces = append(pieces, p.next())
	}
	return strings.Join(pieces, "")
}

// block reads the statements between two braces.
func (p *dotParser) block(scope *dotScope) {
	p.expect("{")
	for p.until("}") {
		if !p.accept(";") {
			p.statement(scope)
		}
	}
}

func (p *dotParser) statement(scope *dotScope) {
	if p.acceptKeyword("edge") {
		defaults := p.defaults()
		scope.edgeDefaults = overridden(scope.edgeDefaults, defaults)
		scope.inherited = overridden(scope.inherited, defaults)
		return
	}
	if p.acceptKeyword("node") || p.acceptKeyword("graph") {
		p.defaults()
		return
	}
	isGroup := p.at("{")
	operands := [][]string{p.operand(scope, true)}
	for p.at("->") || p.at("--") {
		mark := p.next()
		left := operands[len(operands)-1]
		right := p.operand(scope, false)
		if p.directed && mark == "--" && len(left) > 0 && len(right) > 0 {
			p.check(directionError(left[0], mark, right[0]))
		}
		if !p.directed && mark == "->" {
			p.check(errors.New("an edge with -> needs digraph in place of graph"))
		}
		operands = append(operands, right)
		if len(operands) > MaxEdges+1 {
			p.check(errTooManyEdges)
		}
	}
	own := p.attributes()
	if len(operands) > 1 {
		p.check(p.connect(operands, overridden(scope.inherited, own)))
	} else if label := own["label"]; label != "" && label != `\N` && !isGroup {
		for _, name := range operands[0] {
			p.nodeLabels[name] = label
		}
	}
}

// operand reads a subgraph or a list of nodes, and returns its variables. At the start of a statement
// it also passes over a setting such as rankdir=LR.
func (p *dotParser) operand(scope *dotScope, startsStatement bool) []string {
	if p.acceptKeyword("subgraph") || p.at("{") {
		return p.subgraph(scope)
	}
	var names []string
	for {
		unquoted := p.kind == wordToken
		name := p.id("a node")
		if startsStatement && names == nil && p.accept("=") {
			p.id("a value")
			return nil
		}
		if unquoted && !p.builder.has(name) {
			p.check(checkDOTWord(name))
		}
		_, err := p.builder.node(name)
		p.check(err)
		for p.accept(":") {
			p.id("a port")
		}
		names = append(names, name)
		scope.members.add(name)
		if len(names) > MaxNodes {
			p.check(errTooManyNodes)
		}
		if !p.accept(",") {
			return names
		}
	}
}

func checkDOTWord(word string) error {
	if slices.Contains(dotKeywords, strings.ToLower(word)) {
		return notAName(word, "is a keyword of DOT")
	}
	if !dotWord.MatchString(word) {
		return notAName(word, "is neither a word nor a number in DOT")
	}
	if strings.HasPrefix(word, "-") {
		return nil // a negative number
	}
	return checkUnquotedName(word)
}

func (p *dotParser) subgraph(parent *dotScope) []string {
	scope := new(dotScope)
	if !p.at("{") {
		name := p.id("the subgraph's name")
		if parent.subgraphs == nil {
			parent.subgraphs = map[string]*dotScope{}
		}
		if parent.subgraphs[name] == nil {
			parent.subgraphs[name] = scope
		}
		scope = parent.subgraphs[name]
	}
	known := len(scope.members.names)
	scope.inherited = overridden(parent.inherited, scope.edgeDefaults)
	p.block(scope)
	parent.members.add(scope.members.names[known:]...)
	return scope.members.names
}

// defaults reads the attributes that must follow the keywords node, edge and graph.
func (p *dotParser) defaults() attributes {
	if !p.at("[") {
		p.expected("[, since node, edge and graph are keywords unless quoted")
	}
	return p.attributes()
}

// dotKeysUsed are the attributes that can change the graph.
var dotKeysUsed = slices.Concat([]string{"weight", "label", "xlabel", "style"}, drawingKeys)

// attributes reads any number of lists in square brackets.
func (p *dotParser) attributes() attributes {
	var list attributes
	for p.accept("[") {
		for p.until("]") {
			if p.accept(",") || p.accept(";") {
				continue
			}
			key := strings.ToLower(p.id("an attribute"))
			if !p.accept("=") {
				p.check(fmt.Errorf("the attribute %.40q has no value: write it as key=value", key))
			}
			isHTML := p.kind == angleToken
			value := p.id("a value")
			if isHTML {
				value = withoutHTML(value)
			}
			if !slices.Contains(dotKeysUsed, key) {
				continue
			}
			if list == nil {
				list = attributes{}
			}
			list[key] = value
		}
	}
	return list
}

func withoutHTML(label string) string {
	label = strings.NewReplacer("<br", " <br", "<BR", " <BR").Replace(label)
	return html.UnescapeString(htmlTag.ReplaceAllString(label, ""))
}

// overridden returns the defaults with some attributes replaced. It changes neither argument.
func overridden(defaults, own attributes) attributes {
	if len(own) == 0 {
		return defaults
	}
	if len(defaults) == 0 {
		return own
	}
	merged := maps.Clone(defaults)
	maps.Copy(merged, own)
	return merged
}

// connect adds the edges of a chain such as a -> {b c} -> d.
func (p *dotParser) connect(operands [][]string, edge attributes) error {
	if strings.Contains(edge["style"], "invis") {
		return nil // an invisible edge only steers the layout
	}
	weight, err := p.builder.labels.weigh(edge["weight"], edge.first("label", "xlabel"))
	if err != nil {
		return err
	}
	mark := edge.drawnMark(p.directed)
	for k, right := range operands[1:] {
		left := operands[k]
		if len(left) == 0 || len(right) == 0 {
			continue
		}
		if err := p.builder.join(left, mark, right, weight); err != nil {
			return err
		}
	}
	return nil
}

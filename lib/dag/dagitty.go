package dag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	dagittyEdges  = []string{"<->", "@->", "<-@", "@-@", "--@", "@--", "-->", "<--", "->", "<-", "--"}
	dagittySyntax = syntax{
		marks:            slices.Concat(dagittyEdges, []string{"{", "}", "[", "]", "=", ",", ";"}),
		comments:         []string{"#"},
		quotes:           `"`,
		unescape:         removeBackslashes.Replace,
		commentsEndWords: true,
	}
	dagittyAttributes = []string{
		"beta", "weight", "pos", "exposure", "outcome", "latent", "unobserved", "adjusted", "selected",
	}
)

// dagittyParser takes weights from beta, and passes over roles and positions.
type dagittyParser struct {
	*scanner
	builder *builder

	// bare is set if no dag { } encloses the text. The text might then be meant as the native format or as
	// DOT, so whatever those would read differently is refused.
	bare bool
}

func readDagitty(b *builder, text string) error {
	p := dagittyParser{scanner: newScanner(text, dagittySyntax), builder: b}
	p.acceptKeyword("strict")
	if !slices.ContainsFunc([]string{"dag", "pdag", "mag", "pag"}, p.acceptKeyword) {
		p.expected("dag")
	}
	if p.kind == wordToken {
		p.next() // the graph's name
	}
	p.expect("{")
	p.block()
	return p.finish()
}

// readBareDagitty reads statements that have no dag { } around them.
func readBareDagitty(b *builder, text string) error {
	p := dagittyParser{scanner: newScanner(text, dagittySyntax), builder: b, bare: true}
	for p.kind != endToken {
		if p.accept(";") {
			continue
		}
		p.statement(new(group))
		if p.kind != endToken && !p.startsLine && !p.at(";") {
			p.check(fmt.Errorf("%.40q follows a whole statement: put braces round several names, "+
				"double quotes round a name with spaces, a weight in [beta=0.6], or dag { } round the text", p.token))
		}
	}
	return p.err
}

// block reads statements up to a closing brace, and returns the variables in them.
func (p *dagittyParser) block() []string {
	var members group
	for p.until("}") {
		if !p.accept(";") && !p.accept(",") {
			p.statement(&members)
		}
	}
	return members.names
}

// statement reads a variable, a chain of edges or a setting, and adds its variables to members.
func (p *dagittyParser) statement(members *group) {
	if p.acceptSetting() {
		return
	}
	left := p.operand()
	members.add(left...)
	var arrows []arrow
	for p.kind == markToken && slices.Contains(dagittyEdges, p.token) {
		mark := p.next()
		right := p.operand()
		members.add(right...)
		if len(left) > 0 && len(right) > 0 {
			a, err := newArrow(left, mark, right)
			p.check(err)
			arrows = append(arrows, a)
		}
		if len(arrows) > MaxEdges {
			p.check(errTooManyEdges)
		}
		left = right
	}
	weight := p.attributes(len(arrows) > 0)
	p.check(p.builder.connect(arrows, weight))
}

// operand reads a name or a group in braces, and returns its variables.
func (p *dagittyParser) operand() []string {
	if p.accept("{") {
		return p.block()
	}
	if p.kind == wordToken && !p.builder.has(p.token) {
		p.check(checkUnquotedName(p.token))
	}
	name := p.value("a variable")
	if p.at("=") {
		p.expected("an edge or the end of the statement")
	}
	_, err := p.builder.node(name)
	p.check(err)
	return []string{name}
}

// acceptSetting takes a setting of the whole graph, such as bb="0,0,1,1", if one is next.
func (p *dagittyParser) acceptSetting() bool {
	isSetting := p.kind != markToken && strings.HasPrefix(strings.TrimLeft(p.rest, " \t\n"), "=")
	if !isSetting || (p.bare && p.token != "bb") {
		return false
	}
	p.next()
	p.expect("=")
	if p.kind == wordToken && strings.HasPrefix(p.token, ">") {
		p.check(errors.New("=> is not an edge: write cause -> effect"))
	}
	p.value("a setting's value")
	return true
}

// attributes reads a list in square brackets, if one is next. For an edge it returns the weight.
func (p *dagittyParser) attributes(ofEdge bool) float64 {
	weight := 1.0
	if !p.accept("[") {
		return weight
	}
	weighted := false
	for p.until("]") {
		if p.accept(",") || p.accept(";") {
			continue
		}
		key := strings.ToLower(p.value("an attribute"))
		if _, err := parseWeight(key); err == nil {
			p.check(fmt.Errorf("[%s] is no attribute: write a weight as [beta=0.6], and quote a name with brackets",
				key))
		}
		if p.bare && !slices.Contains(dagittyAttributes, key) {
			p.check(fmt.Errorf("%.40q is not an attribute of dagitty: "+
				"put digraph { } round DOT, and double quotes round a name with brackets", key))
		}
		if !p.accept("=") {
			continue
		}
		text := p.value("a value")
		if !ofEdge || (key != "beta" && key != "weight") {
			continue
		}
		number, err := parseWeight(text)
		p.check(err)
		if weighted && number != weight {
			p.check(errors.New("an edge has two weights"))
		}
		weight = number
		weighted = true
	}
	return weight
}

package dag

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"unicode"
)

var gmlSyntax = syntax{marks: []string{"[", "]"}, comments: []string{"#"}, quotes: `"`}

// numberThenKey matches a number with no space before the next key, as in DoWhy's "directed 1node[".
var numberThenKey = regexp.MustCompile(`^([-+]?[\d.]+)(node|edge|id|label|source|target|weight|directed)$`)

// gmlParser takes weights from weight or value, and names from name, label or id.
type gmlParser struct {
	*scanner
	list     listing
	fields   attributes // of the node or edge being read; one map serves them all, for speed
	directed bool
	// forward are the edges that run from source to target if the graph is directed, which it may say after them.
	forward []int
}

func readGML(b *builder, text string) error {
	p := gmlParser{scanner: newScanner(text, gmlSyntax), fields: attributes{}}
	graphs := 0
	for p.kind != endToken {
		if !strings.EqualFold(p.value("a key"), "graph") {
			p.plainValue()
			continue
		}
		graphs++
		if graphs > 1 {
			p.check(errSeveralGraphs)
		}
		p.graph()
	}
	if p.err != nil {
		return p.err
	}
	if p.directed || len(p.forward) == 0 {
		return p.list.build(b)
	}
	for _, k := range p.forward {
		p.list.edges[k].mark = undirectedMark
	}
	return fmt.Errorf("%w (the file lacks the line: directed 1)", p.list.build(b))
}

func (p *gmlParser) graph() {
	p.expect("[")
	for p.until("]") {
		switch strings.ToLower(p.value("a key")) {
		case "node":
			node := p.record(p.fields)
			p.check(p.list.node(node["id"], node.first("name", "label")))
		case "edge":
			p.edge(p.record(p.fields))
		case "directed":
			p.directed = p.plainValue() == "1"
		default:
			p.plainValue()
		}
	}
}

func (p *gmlParser) edge(record attributes) {
	mark, err := record.mark(true)
	p.check(err)
	if mark == forwardMark {
		p.forward = append(p.forward, len(p.list.edges))
	}
	p.check(p.list.edge(listedEdge{
		from:   record["source"],
		to:     record["target"],
		mark:   mark,
		weight: record.first("weight", "value"),
		label:  record["label"],
	}))
}

// plainValue takes a number or a text. It passes over a list, and returns "" for it.
func (p *gmlParser) plainValue() string {
	if p.accept("[") {
		p.skipTo("[", "]")
		return ""
	}
	if p.kind == wordToken && unicode.IsLetter(rune(p.token[len(p.token)-1])) {
		if parts := numberThenKey.FindStringSubmatch(p.token); parts != nil {
			p.token = parts[2]
			return parts[1]
		}
	}
	return html.UnescapeString(p.value("a value"))
}

// record reads the keys and values of a node or an edge into a map, which it empties first and returns.
func (p *gmlParser) record(record attributes) attributes {
	clear(record)
	p.expect("[")
	for p.until("]") {
		key := foldKey(p.value("a key"))
		if key != "graphics" || !p.at("[") {
			record[key] = p.plainValue()
			continue
		}
		graphics := p.record(attributes{})
		if graphics.first("sourcearrow", "targetarrow") != "" {
			record.setShapes(graphics["sourcearrow"], graphics["targetarrow"])
		}
		record["arrow"] = graphics["arrow"]
	}
	return record
}

package dag

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
)

// xmlElement is an element whose end tag has not been read yet.
type xmlElement struct {
	name  string
	attrs map[string]string
	text  []byte
	data  attributes // what its data children held
}

// graphMLParser takes weights from the key named weight, and names from name, label or id.
type graphMLParser struct {
	list         listing
	open         []*xmlElement     // outermost first
	keyNames     map[string]string // by the key's id
	edgeDefaults attributes
	graphs       int
}

func readGraphML(b *builder, text string) error {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is UTF-8 by now, whatever its declaration says.
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	document := new(xmlElement)
	p := graphMLParser{open: []*xmlElement{document}, keyNames: map[string]string{}, edgeDefaults: attributes{}}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return p.list.build(b)
		}
		if err != nil {
			return err
		}
		if err := p.token(token); err != nil {
			return err
		}
	}
}

func (p *graphMLParser) token(token xml.Token) error {
	innermost := p.open[len(p.open)-1]
	switch t := token.(type) {
	case xml.StartElement:
		if len(p.open) > MaxNesting {
			return errTooDeep
		}
		e := &xmlElement{name: t.Name.Local, attrs: map[string]string{}}
		for _, attr := range t.Attr {
			e.attrs[attr.Name.Local] = attr.Value
		}
		p.open = append(p.open, e)
	case xml.CharData:
		innermost.text = append(innermost.text, t...)
	case xml.EndElement:
		p.open = p.open[:len(p.open)-1]
		return p.closeElement(innermost)
	}
	return nil
}

// enclosing returns the innermost open element that has one of the given names, or an empty element.
func (p *graphMLParser) enclosing(names ...string) *xmlElement {
	for _, e := range slices.Backward(p.open) {
		if slices.Contains(names, e.name) {
			return e
		}
	}
	return new(xmlElement)
}

// ownerData returns the data of the node, edge or key that is being read.
func (p *graphMLParser) ownerData() attributes {
	owner := p.enclosing("node", "edge", "key")
	if owner.data == nil {
		owner.data = attributes{}
	}
	return owner.data
}

// store gives the text of e to its node, edge or key, unless that has a value under the name already.
func (p *graphMLParser) store(name string, e *xmlElement) {
	data := p.ownerData()
	data[name] = cmp.Or(data[name], strings.TrimSpace(string(e.text)))
}

func (p *graphMLParser) closeElement(e *xmlElement) error {
	switch e.name {
	case "default":
		p.store("default", e)
	case "data":
		p.store(cmp.Or(p.keyNames[e.attrs["key"]], foldKey(e.attrs["key"])), e)
	case "NodeLabel", "EdgeLabel": // yEd's
		p.store("label", e)
	case "Arrows": // yEd's
		p.ownerData().setShapes(e.attrs["source"], e.attrs["target"])
	case "key":
		p.key(e)
	case "node":
		return p.list.node(e.attrs["id"], e.data.first("name", "label"))
	case "edge":
		return p.edge(e)
	case "hyperedge":
		return errors.New("it has a hyperedge, which has no cause and effect")
	case "graph":
		if p.enclosing("graph").name == "" {
			p.graphs++
		}
		if p.graphs > 1 {
			return errSeveralGraphs
		}
	}
	return nil
}

// key records the declaration of an attribute.
func (p *graphMLParser) key(e *xmlElement) {
	name := foldKey(cmp.Or(e.attrs["attr.name"], e.attrs["id"]))
	p.keyNames[e.attrs["id"]] = name
	forEdges := e.attrs["for"] != "node" && e.attrs["for"] != "graph"
	used := name == "weight" || slices.Contains(markKeys, name)
	if forEdges && used && e.data["default"] != "" {
		p.edgeDefaults[name] = e.data["default"]
	}
}

func (p *graphMLParser) edge(e *xmlElement) error {
	directed := p.enclosing("graph").attrs["edgedefault"] == "directed"
	if own := e.attrs["directed"]; own != "" {
		directed = own == "true" || own == "1"
	}
	data := overridden(p.edgeDefaults, e.data)
	mark, err := data.mark(directed)
	if err != nil {
		return err
	}
	return p.list.edge(listedEdge{
		from:   e.attrs["source"],
		to:     e.attrs["target"],
		mark:   mark,
		weight: cmp.Or(data["weight"], p.edgeDefaults["weight"]),
		label:  data["label"],
	})
}

package dag

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
)

// element is an open XML element, with the data of the children that it has closed.
type element struct {
	name  string
	attrs map[string]string
	text  []byte
	data  map[string]string // by the key's lower-case name
}

type graphMLReader struct {
	listing
	open          []*element
	keys          map[string]string // id to lower-case name
	defaultWeight string
	graphs        int
}

// readGraphML takes weights from the key named weight, and names from name, label or id.
func readGraphML(b *builder, text string) error {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	r := graphMLReader{keys: map[string]string{}, open: []*element{{}}}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return r.build(b)
		}
		top := r.open[len(r.open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			e := &element{name: t.Name.Local, attrs: map[string]string{}}
			for _, attr := range t.Attr {
				e.attrs[attr.Name.Local] = attr.Value
			}
			if r.open = append(r.open, e); len(r.open) > 1+MaxNesting {
				err = errDeep
			}
		case xml.CharData:
			top.text = append(top.text, t...)
		case xml.EndElement:
			r.open = r.open[:len(r.open)-1]
			err = r.closed(top)
		}
		if err != nil {
			return err
		}
	}
}

// within returns the innermost open element of one of the given names, or an empty one.
func (r *graphMLReader) within(names ...string) *element {
	for _, e := range slices.Backward(r.open) {
		if slices.Contains(names, e.name) {
			return e
		}
	}
	return new(element)
}

func (r *graphMLReader) closed(e *element) error {
	give := func(key string) {
		owner := r.within("node", "edge", "key")
		if owner.data == nil {
			owner.data = map[string]string{}
		}
		owner.data[key] = cmp.Or(owner.data[key], strings.TrimSpace(string(e.text)))
	}
	switch e.name {
	case "default":
		give("default")
	case "data":
		give(cmp.Or(r.keys[e.attrs["key"]], strings.ToLower(e.attrs["key"])))
	case "NodeLabel": // yEd's
		give("label")
	case "key":
		name := strings.ToLower(cmp.Or(e.attrs["attr.name"], e.attrs["id"]))
		if r.keys[e.attrs["id"]] = name; name == "weight" && e.attrs["for"] != "node" && e.attrs["for"] != "graph" {
			r.defaultWeight = e.data["default"]
		}
	case "node":
		return r.node(e.attrs["id"], cmp.Or(e.data["name"], e.data["label"]))
	case "edge":
		directed := r.within("graph").attrs["edgedefault"] == "directed"
		if own := e.attrs["directed"]; own != "" {
			directed = own == "true" || own == "1"
		}
		return r.edge(listed{e.attrs["source"], e.attrs["target"], cmp.Or(e.data["weight"], r.defaultWeight), directed})
	case "hyperedge":
		return errors.New("it has a hyperedge, which has no cause and effect")
	case "graph":
		if r.within("graph").name == "" {
			if r.graphs++; r.graphs > 1 {
				return errors.New("it holds several graphs: keep one")
			}
		}
	}
	return nil
}

package dag

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"strings"
)

// readGML takes weights from weight or value, and names from name, label or id.
func readGML(b *builder, text string) error {
	s := newScanner(text, syntax{marks: []string{"[", "]"}, comments: []string{"#"}})
	var list listing
	graphs, directed := 0, false
	for s.kind != end {
		key := s.value("a key")
		if !strings.EqualFold(key, "graph") {
			gmlValue(s)
			continue
		}
		if graphs++; graphs > 1 {
			s.check(errors.New("it holds several graphs: keep one"))
		}
		for s.expect("["); s.until("]"); {
			switch key := strings.ToLower(s.value("a key")); key {
			case "node":
				node := gmlRecord(s)
				s.check(list.node(node["id"], cmp.Or(node["name"], node["label"])))
			case "edge":
				edge := gmlRecord(s)
				s.check(list.edge(listed{edge["source"], edge["target"], cmp.Or(edge["weight"], edge["value"]), true}))
			case "directed":
				directed = gmlValue(s) == "1"
			default:
				gmlValue(s)
			}
		}
	}
	if s.err != nil {
		return s.err
	}
	for k := range list.edges {
		list.edges[k].directed = directed
	}
	err := list.build(b)
	if err != nil && !directed && len(list.edges) > 0 {
		err = fmt.Errorf("%w (the file lacks the line: directed 1)", err)
	}
	return err
}

// gmlValue returns a plain value, and passes over a list.
func gmlValue(s *scanner) string {
	if s.accept("[") {
		s.skipTo("[", "]")
		return ""
	}
	return html.UnescapeString(s.value("a value"))
}

func gmlRecord(s *scanner) map[string]string {
	record := map[string]string{}
	for s.expect("["); s.until("]"); {
		key := strings.ToLower(s.value("a key"))
		record[key] = gmlValue(s)
	}
	return record
}

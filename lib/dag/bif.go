package dag

import (
	"fmt"
	"strings"
)

var bifSyntax = syntax{marks: []string{"{", "}", "(", ")", "|", ",", ";"}, comments: []string{"//"}, quotes: `"`}

// readBIF reads the Bayesian Interchange Format. The edges are in the heads of its probability blocks,
// such as probability (cancer | age, smoking). It has no weights.
func readBIF(b *builder, text string) error {
	s := newScanner(text, bifSyntax)
	var list listing
	hasBlock := map[string]bool{}
	for s.kind != endToken {
		switch strings.ToLower(s.token) {
		case "network":
			for s.kind != endToken && !s.at("{") {
				s.next()
			}
		case "variable":
			s.next()
			s.check(list.node(s.value("a variable"), ""))
		case "probability":
			s.next()
			child := readBIFParents(s, &list)
			if hasBlock[child] {
				s.check(fmt.Errorf("%s has two probability blocks", child))
			}
			hasBlock[child] = true
		default:
			s.expected("network, variable or probability")
		}
		s.expect("{")
		s.skipTo("{", "}")
	}
	if s.err != nil {
		return s.err
	}
	for _, id := range list.ids {
		if !hasBlock[id] {
			return fmt.Errorf("%s has no probability block, so its parents are unknown: the text may be cut short", id)
		}
	}
	return list.build(b)
}

// readBIFParents reads (child | parent, parent), lists its edges, and returns the child.
func readBIFParents(s *scanner, list *listing) string {
	s.expect("(")
	child := s.value("a variable")
	for s.until(")") {
		if !s.accept("|") && !s.accept(",") {
			s.check(list.edge(listedEdge{from: s.value("a parent"), to: child, mark: forwardMark}))
		}
	}
	return child
}

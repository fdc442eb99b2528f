package dag

import (
	"fmt"
	"strings"
)

// readBIF takes the edges from the heads of the probability blocks. It has no weights.
func readBIF(b *builder, text string) error {
	s := newScanner(text, syntax{marks: []string{"{", "}", "(", ")", "|", ",", ";"}, comments: []string{"//"}})
	var list listing
	described := map[string]bool{}
	for s.kind != end {
		switch strings.ToLower(s.token) {
		case "network":
			for s.kind != end && !s.at("{") {
				s.next()
			}
		case "variable":
			s.next()
			s.check(list.node(s.value("a variable"), ""))
		case "probability":
			s.next()
			s.expect("(")
			child := s.value("a variable")
			if described[child] {
				s.check(fmt.Errorf("%s has two probability blocks", child))
			}
			for described[child] = true; s.until(")"); {
				if !s.accept("|") && !s.accept(",") {
					s.check(list.edge(listed{from: s.value("a parent"), to: child, directed: true}))
				}
			}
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
		if !described[id] {
			return fmt.Errorf("%s has no probability block, so its parents are unknown: the text may be cut short", id)
		}
	}
	return list.build(b)
}

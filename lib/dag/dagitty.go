package dag

import (
	"errors"
	"slices"
	"strings"
)

var (
	dagittyEdges  = []string{"<->", "@->", "<-@", "@-@", "--@", "@--", "->", "<-", "--"}
	dagittySyntax = syntax{marks: append(slices.Clone(dagittyEdges), "{", "}", "[", "]", "=", ",", ";"), comments: []string{"#"}, escapes: true}
)

// readDagitty takes weights from beta, and passes over roles and positions.
func readDagitty(b *builder, text string) error {
	s := newScanner(text, dagittySyntax)
	if strings.EqualFold(s.token, "strict") {
		s.next()
	}
	if !slices.Contains([]string{"dag", "pdag", "mag", "pag"}, strings.ToLower(s.token)) {
		s.expected("dag")
	}
	if s.next(); s.kind == word {
		s.next()
	}
	s.expect("{")
	dagittyBlock(b, s)
	return s.finish()
}

// dagittyBlock reads statements up to a closing brace, and returns the variables in them.
func dagittyBlock(b *builder, s *scanner) []string {
	var members group
	for s.until("}") {
		if s.accept(";") || s.accept(",") {
			continue
		}
		var arrows []arrow
		var left []string
		for operator := ""; ; operator = s.next() {
			var right []string
			if s.accept("{") {
				right = dagittyBlock(b, s)
			} else if name := s.value("a variable"); operator == "" && s.accept("=") {
				s.value("a setting's value")
				break
			} else {
				_, err := b.node(name)
				s.check(err)
				right = []string{name}
			}
			members.add(right...)
			if len(left) > 0 && len(right) > 0 {
				a, err := newArrow(left, operator, right)
				s.check(err)
				arrows = append(arrows, a)
			}
			if len(arrows) > MaxEdges {
				s.check(errTooManyEdges)
			}
			if left = right; s.kind != mark || !slices.Contains(dagittyEdges, s.token) {
				break
			}
		}
		s.check(b.connect(arrows, dagittyWeight(s, len(arrows) > 0)))
	}
	return members.names
}

func dagittyWeight(s *scanner, edge bool) float64 {
	weight, given := 1.0, false
	if !s.accept("[") {
		return weight
	}
	for s.until("]") {
		if s.accept(",") || s.accept(";") {
			continue
		}
		key := strings.ToLower(s.value("an attribute"))
		if !s.accept("=") {
			continue
		}
		if text := s.value("a value"); edge && (key == "beta" || key == "weight") {
			number, err := parseNumber(text)
			if s.check(err); given && number != weight {
				s.check(errors.New("an edge has two weights"))
			}
			weight, given = number, true
		}
	}
	return weight
}

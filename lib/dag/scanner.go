package dag

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// syntax is the lexical part of a format with brackets.
type syntax struct {
	marks    []string // punctuation, longer ones first
	comments []string // what starts a comment to the end of the line; with "//" comes /* */
	escapes  bool     // a backslash in quotes protects the next character
}

// scanner reads such a format a token at a time. After an error it is at the
// end, so a reader's loops stop and need check err only once.
type scanner struct {
	syntax
	text, rest string
	depth      int
	err        error

	token string // without quotes
	kind  tokenKind
}

type tokenKind int

const (
	end tokenKind = iota
	mark
	word
	quoted
)

func newScanner(text string, syntax syntax) *scanner {
	s := &scanner{syntax: syntax, text: text, rest: text}
	s.next()
	return s
}

// check stops the scanner on an error, which gains the line number.
func (s *scanner) check(err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("line %d: %w", 1+strings.Count(s.text[:len(s.text)-len(s.rest)], "\n"), err)
		s.rest, s.token, s.kind = "", "", end
	}
}

func (s *scanner) expected(what string) {
	found := fmt.Sprintf("%.40q", s.token)
	if s.kind == end {
		found = "the end, as if the text were cut short"
	}
	s.check(fmt.Errorf("expected %s, but found %s", what, found))
}

func prefixIn(s string, prefixes []string) string {
	for _, prefix := range prefixes {
		if s != "" && s[0] == prefix[0] && strings.HasPrefix(s, prefix) {
			return prefix
		}
	}
	return ""
}

func (s *scanner) skipBlanks() {
	for {
		s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
		switch {
		case prefixIn(s.rest, s.comments) != "":
			_, s.rest, _ = strings.Cut(s.rest, "\n")
		case strings.HasPrefix(s.rest, "/*") && prefixIn("//", s.comments) != "":
			_, s.rest, _ = strings.Cut(s.rest[2:], "*/")
		default:
			return
		}
	}
}

var errDeep = errors.New("brackets are nested deeper than the limit of 100 levels")

// next moves on, and returns the token that it leaves.
func (s *scanner) next() string {
	left := s.token
	s.skipBlanks()
	n := 0
	switch m := prefixIn(s.rest, s.marks); {
	case s.rest == "":
		s.token, s.kind = "", end
	case m != "":
		s.token, s.kind, n = m, mark, len(m)
		switch m {
		case "{", "[":
			s.depth++
		case "}", "]":
			s.depth--
		}
	case s.rest[0] == '"':
		for n = 1; n < len(s.rest) && s.rest[n] != '"'; n++ {
			if s.escapes && s.rest[n] == '\\' {
				n++
			}
		}
		if n++; n > len(s.rest) {
			s.check(errors.New("a quote is not closed"))
			return left
		}
		if s.token, s.kind = s.rest[1:n-1], quoted; s.escapes {
			s.token = unescape.Replace(s.token)
		}
	default:
		n = len(s.rest)
		for i, r := range s.rest {
			if unicode.IsSpace(r) || r == '"' || prefixIn(s.rest[i:], s.marks) != "" {
				n = i
				break
			}
		}
		s.token, s.kind = s.rest[:n], word
	}
	if s.rest = s.rest[n:]; s.depth > MaxNesting {
		s.check(errDeep)
	}
	return left
}

var (
	escape   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

func (s *scanner) at(m string) bool { return s.kind == mark && s.token == m }

func (s *scanner) accept(m string) bool {
	if !s.at(m) {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expect(m string) {
	if !s.accept(m) {
		s.expected(m)
	}
}

// until reports whether a list goes on, and takes its closing mark if not.
func (s *scanner) until(closing string) bool {
	if s.kind == end {
		s.expected(closing)
	}
	return s.err == nil && !s.accept(closing)
}

// value takes a word or a quoted text.
func (s *scanner) value(what string) string {
	if s.kind != word && s.kind != quoted {
		s.expected(what)
	}
	return s.next()
}

// skipTo passes over all up to the mark that closes the bracket just taken.
func (s *scanner) skipTo(opening, closing string) {
	for s.until(closing) {
		if s.accept(opening) {
			s.skipTo(opening, closing)
		} else {
			s.next()
		}
	}
}

// finish returns the error, if any, of a text that should be at its end.
func (s *scanner) finish() error {
	if s.kind != end {
		s.expected("the end of the one graph")
	}
	return s.err
}

func parseNumber(text string) (float64, error) {
	weight, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), "−", "-", 1), 64)
	if err != nil {
		return 0, fmt.Errorf("the weight %.40q is not a number: write one such as 0.6, with a decimal point", strings.TrimSpace(text))
	}
	return weight, nil
}

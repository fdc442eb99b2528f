package dag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// syntax says how the text of a format with brackets is cut into tokens.
type syntax struct {
	marks    []string // punctuation, longer ones first
	comments []string // what starts a comment to the end of the line; with "//" comes /* */
	quotes   string   // the characters that may enclose a text

	// unescape turns what is between quotes into its text. If it is set, a backslash protects a quote.
	unescape func(string) string

	angleQuotes      bool // <...> encloses a text too, as in DOT
	commentsEndWords bool // a comment needs no space before it
}

// scanner reads such a format a token at a time. After an error it is at the
// end, so a reader's loops stop and need check err only once.
type scanner struct {
	syntax
	text  string
	rest  string // what follows the current token
	depth int    // how many brackets are open
	err   error

	token      string // the current token, without its quotes
	kind       tokenKind
	startsLine bool // whether the token is the first on its line
}

type tokenKind uint8

const (
	endToken tokenKind = iota
	markToken
	wordToken
	quotedToken
	angleToken
)

var errTooDeep = errors.New("brackets are nested deeper than the limit of 100 levels")

// A name in double quotes has a backslash before each quote and backslash, in DOT and dagitty.
var (
	addBackslashes    = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	removeBackslashes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, "\\\n", "")
)

func newScanner(text string, syntax syntax) *scanner {
	s := &scanner{syntax: syntax, text: text, rest: text}
	s.next()
	return s
}

// check stops the scanner if err is not nil, and keeps the first error with its line number.
func (s *scanner) check(err error) {
	if err == nil || s.err != nil {
		return
	}
	line := 1 + strings.Count(strings.TrimRight(s.text[:len(s.text)-len(s.rest)], "\n"), "\n")
	s.err = fmt.Errorf("line %d: %w", line, err)
	s.rest = ""
	s.token = ""
	s.kind = endToken
}

// expected stops the scanner because the current token is not what the format needs.
func (s *scanner) expected(what string) {
	found := fmt.Sprintf("%.40q", s.token)
	if s.kind == endToken {
		found = "the end, as if the text were cut short"
	}
	s.check(fmt.Errorf("expected %s, but found %s", what, found))
}

// prefixIn returns the first of the prefixes that text starts with, or "".
func prefixIn(text string, prefixes []string) string {
	if text == "" {
		return ""
	}
	for _, prefix := range prefixes {
		if text[0] == prefix[0] && strings.HasPrefix(text, prefix) {
			return prefix
		}
	}
	return ""
}

func (s *scanner) startsBlockComment(text string) bool {
	return strings.HasPrefix(text, "/*") && slices.Contains(s.comments, "//")
}

func (s *scanner) skipSpaceAndComments() {
	before := s.rest
	for {
		s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
		switch {
		case prefixIn(s.rest, s.comments) != "":
			_, s.rest, _ = strings.Cut(s.rest, "\n")
		case s.startsBlockComment(s.rest):
			_, s.rest, _ = strings.Cut(s.rest[len("/*"):], "*/")
		default:
			s.startsLine = strings.Contains(before[:len(before)-len(s.rest)], "\n")
			return
		}
	}
}

// next moves to the following token, and returns the one that was current.
func (s *scanner) next() string {
	previous := s.token
	s.skipSpaceAndComments()
	mark := prefixIn(s.rest, s.marks)
	switch {
	case s.rest == "":
		s.take(endToken, 0)
	case mark != "":
		s.take(markToken, len(mark))
		s.countBracket()
	case strings.IndexByte(s.quotes, s.rest[0]) >= 0:
		s.takeQuoted()
	case s.angleQuotes && s.rest[0] == '<':
		s.takeAngleQuoted()
	default:
		s.take(wordToken, s.wordLength())
	}
	return previous
}

// take makes the next bytes the current token.
func (s *scanner) take(kind tokenKind, length int) {
	s.kind = kind
	s.token = s.rest[:length]
	s.rest = s.rest[length:]
}

func (s *scanner) countBracket() {
	switch s.token {
	case "{", "[", "(":
		s.depth++
	case "}", "]", ")":
		s.depth--
	}
	if s.depth > MaxNesting {
		s.check(errTooDeep)
	}
}

func (s *scanner) takeQuoted() {
	quote := s.rest[0]
	escaped := false
	for i := 1; i < len(s.rest); i++ {
		if s.rest[i] == '\\' && s.unescape != nil {
			escaped = true
			i++
		} else if s.rest[i] == quote {
			s.take(quotedToken, i+1)
			s.token = s.token[1:i]
			if escaped {
				s.token = s.unescape(s.token)
			}
			return
		}
	}
	s.check(errors.New("a quote is not closed"))
}

func (s *scanner) takeAngleQuoted() {
	open := 0
	for i, r := range s.rest {
		switch r {
		case '<':
			open++
		case '>':
			open--
		}
		if open == 0 {
			s.take(angleToken, i+1)
			s.token = s.token[1:i]
			return
		}
	}
	s.check(errors.New("a < is not closed; an edge is written cause -> effect"))
}

func (s *scanner) wordLength() int {
	for i, r := range s.rest {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			continue // most characters are these, and no mark starts with one
		}
		rest := s.rest[i:]
		if unicode.IsSpace(r) || r == '"' || prefixIn(rest, s.marks) != "" {
			return i
		}
		if s.commentsEndWords && (prefixIn(rest, s.comments) != "" || s.startsBlockComment(rest)) {
			return i
		}
	}
	return len(s.rest)
}

// at reports whether the current token is the given mark.
func (s *scanner) at(mark string) bool { return s.kind == markToken && s.token == mark }

// accept takes the given mark if it is the current token.
func (s *scanner) accept(mark string) bool {
	if !s.at(mark) {
		return false
	}
	s.next()
	return true
}

// expect takes the given mark, or stops the scanner.
func (s *scanner) expect(mark string) {
	if !s.accept(mark) {
		s.expected(mark)
	}
}

// acceptKeyword takes an unquoted word, in any letter case, if it is the current token.
func (s *scanner) acceptKeyword(keyword string) bool {
	if s.kind != wordToken || !strings.EqualFold(s.token, keyword) {
		return false
	}
	s.next()
	return true
}

// until reports whether a list goes on, and takes its closing mark if not.
func (s *scanner) until(closing string) bool {
	if s.kind == endToken {
		s.expected(closing)
	}
	return s.err == nil && !s.accept(closing)
}

// value takes a word or a quoted text. what describes it, for the error.
func (s *scanner) value(what string) string {
	if s.kind == endToken || s.kind == markToken {
		s.expected(what)
	}
	return s.next()
}

// skipTo passes over everything up to the mark that closes the bracket just taken.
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
	if s.kind != endToken {
		s.expected("the end of the one graph")
	}
	return s.err
}

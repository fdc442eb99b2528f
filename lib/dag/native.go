package dag

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// nativeParser reads the native format, which has one statement on each line:
//
//	# a comment
//	gender, smile -> eyes_open, mouth_open : 0.6
//	mouth_open -> eyes_open
//	"hair colour"
//
// Every name before an arrow causes every name after it. An edge with no weight
// weighs 1. A line with no arrow declares variables.
type nativeParser struct {
	builder *builder
	line    int

	// What checkNames needs once all lines are read.
	punctuated     []mention       // the unquoted names that are not plain, each once
	seenPunctuated map[string]bool // the same names
	declaredTwice  mention         // the first name that a list of several declares again
	fullStops      []mention       // the names that end both an edge and its line with a full stop
}

// mention is a name and the line that it is on.
type mention struct {
	name string
	line int
}

func readNative(b *builder, text string) error {
	p := nativeParser{builder: b, seenPunctuated: map[string]bool{}}
	for line := range strings.Lines(text) {
		p.line++
		if err := p.statement(strings.TrimSpace(line)); err != nil {
			return fmt.Errorf("line %d: %w", p.line, explainNativeError(err, line, text))
		}
	}
	return p.checkNames(text)
}

// markedEdge matches an edge with a circle, a star or nothing at its ends, such as a o-> b or a - b.
var markedEdge = regexp.MustCompile(`([^\s@]+)(?:\s+|\b)([o*@]--?[>o*@-]|[<-]--?[o*@]|-[o@]|-)\s+(\S+)`)

// explainNativeError replaces an error about the syntax of a line if the true cause is another.
func explainNativeError(err error, line, text string) error {
	edge := markedEdge.FindStringSubmatch(statementsOf(headOf(line)))
	if edge != nil && !strings.HasPrefix(edge[3], ">") {
		return directionError(edge[1], edge[2], edge[3])
	}
	if !hasArrowOutsideComments(text) && !errors.Is(err, errTooManyNodes) {
		return fmt.Errorf("%w. The text has no arrow; the formats read are %s", err, FormatsRead)
	}
	return err
}

// nativeMarks end an unquoted name. Longer ones come first, so that they match first.
var nativeMarks = []string{
	"<-->", "<->", "-->", "<--", "---", "->", "<-", "--", "→", "←", "↔", ",", ":", ";", "#", `"`,
}

// nativeMarkStarts is the first bytes of nativeMarks. In UTF-8, the three arrows start with 0xe2.
const nativeMarkStarts = "<-,:;#\"\xe2"

// nativeMarkAt returns the mark that text starts with, or "".
func nativeMarkAt(text string) string {
	if text == "" || strings.IndexByte(nativeMarkStarts, text[0]) < 0 {
		return ""
	}
	return prefixIn(text, nativeMarks)
}

func (p *nativeParser) statement(line string) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	if len(p.builder.names) > 0 && strings.Trim(line, "._") == "" {
		return notAName(line, "looks like a separator, or like lines that were left out")
	}
	left, rest, err := p.cutNames(line)
	if err != nil {
		return err
	}
	var arrows []arrow
	for {
		if err := p.declare(left); err != nil {
			return err
		}
		mark := nativeMarkAt(rest)
		if rest == "" || mark == "#" || (mark == ":" && len(arrows) > 0) {
			break
		}
		if err := checkArrowFollows(left, rest, len(arrows)); err != nil {
			return err
		}
		var right []string
		right, rest, err = p.cutNames(rest[len(mark):])
		if err != nil {
			return err
		}
		if err := checkNoWeightAmongNames(left, right, rest, line); err != nil {
			return err
		}
		a, err := newArrow(left, mark, right)
		if err != nil {
			return err
		}
		arrows = append(arrows, a)
		left = right
	}
	if len(arrows) > 0 && rest == "" && strings.HasSuffix(line, ".") {
		p.fullStops = append(p.fullStops, mention{name: left[len(left)-1], line: p.line})
	}
	weight, err := parseNativeWeight(rest)
	if err != nil {
		return err
	}
	return p.builder.connect(arrows, weight)
}

// declare adds the variables of one list, and remembers the first that an earlier list had too.
func (p *nativeParser) declare(list []string) error {
	for _, name := range list {
		known := len(p.builder.names)
		index, err := p.builder.node(name)
		if err != nil {
			return err
		}
		if index < known && len(list) > 1 && p.declaredTwice.name == "" {
			p.declaredTwice = mention{name: name, line: p.line}
		}
	}
	return nil
}

// checkArrowFollows says what is wrong if rest, the text after a list of names, does not go on to an edge.
func checkArrowFollows(list []string, rest string, arrowsBefore int) error {
	last := list[len(list)-1]
	switch nativeMarkAt(rest) {
	case ":":
		return fmt.Errorf("%s has a weight but no edge: write cause -> effect : weight, or start a comment with #",
			last)
	case ";":
		return errors.New("a semicolon could end a name or a statement: " +
			"use commas between names, and a line per statement")
	case "", `"`:
		return fmt.Errorf("%.40q follows %q: put a comma or -> between names, "+
			"quotes round a name with spaces, or # before a comment", rest, last)
	}
	if arrowsBefore > 0 && len(list) > 1 {
		return fmt.Errorf("the names %.80s stand between two arrows, which could be one chain or two statements: "+
			"use a line for each", strings.Join(list, ", "))
	}
	if arrowsBefore > MaxEdges {
		return errTooManyEdges
	}
	return nil
}

// cutNames reads a comma-separated list of names off the front of text.
func (p *nativeParser) cutNames(text string) (list []string, rest string, err error) {
	for {
		name, rest, err := p.cutName(strings.TrimSpace(text))
		if err != nil {
			return nil, "", err
		}
		list = append(list, name)
		if len(list) > MaxNodes {
			return nil, "", errTooManyNodes
		}
		rest = strings.TrimSpace(rest)
		if !strings.HasPrefix(rest, ",") {
			return list, rest, nil
		}
		text = rest[1:]
	}
}

func (p *nativeParser) cutName(text string) (name, rest string, err error) {
	if strings.HasPrefix(text, `"`) {
		inQuotes, err := strconv.QuotedPrefix(text)
		if err != nil {
			return "", "", fmt.Errorf(`the quoted name %.40s is not closed, or has a \ that is not doubled`, text)
		}
		name, err = strconv.Unquote(inQuotes)
		return name, text[len(inQuotes):], err
	}
	name = text[:unquotedLength(text)]
	if name == "" {
		return "", "", errors.New("a name is missing: write cause -> effect")
	}
	if !isPlainName(name) && !p.seenPunctuated[name] {
		p.seenPunctuated[name] = true
		p.punctuated = append(p.punctuated, mention{name: name, line: p.line})
		err = checkUnquotedName(name)
	}
	return name, text[len(name):], err
}

func unquotedLength(text string) int {
	for i, r := range text {
		if unicode.IsSpace(r) || nativeMarkAt(text[i:]) != "" {
			return i
		}
	}
	return len(text)
}

// parseNativeWeight reads what follows the last name of a line.
func parseNativeWeight(rest string) (float64, error) {
	rest, _, _ = strings.Cut(rest, "#")
	text, given := strings.CutPrefix(rest, ":")
	if !given {
		return 1, nil
	}
	return parseWeight(text)
}

package dag

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// readNative reads a statement a line:
//
//	# a comment
//	gender, smile -> eyes_open, mouth_open : 0.6
//	mouth_open -> eyes_open
//	"hair colour"
//
// Every name before an arrow causes every name after it. An edge with no weight
// weighs 1. A line with no arrow declares variables.
func readNative(b *builder, text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := parseLine(b, line); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

// marks end a bare name. Longer ones come first, so that they match first.
var marks = []string{"<->", "-->", "->", "<-", "--", "→", "←", "↔", ",", ":", ";", "#", `"`}

var typographic = strings.NewReplacer("→", "->", "←", "<-", "↔", "<->")

func markAt(s string) string {
	if s != "" && strings.IndexByte("<-,:;#\"\xe2", s[0]) >= 0 { // the arrows all start with 0xe2
		return prefixIn(s, marks)
	}
	return ""
}

func bareLength(s string) int {
	for i, r := range s {
		if unicode.IsSpace(r) || markAt(s[i:]) != "" {
			return i
		}
	}
	return len(s)
}

// cutNames reads a comma-separated list off the front of s.
func cutNames(s string) (list []string, rest string, err error) {
	for {
		s = strings.TrimSpace(s)
		raw := s[:bareLength(s)]
		name := raw
		if strings.HasPrefix(s, `"`) {
			if raw, err = strconv.QuotedPrefix(s); err != nil {
				return nil, "", fmt.Errorf(`the quoted name %.40s is not closed, or has a \ that is not doubled`, s)
			}
			name, _ = strconv.Unquote(raw)
		}
		if raw == "" {
			return nil, "", errors.New("a name is missing: write cause -> effect")
		}
		if list = append(list, name); len(list) > MaxNodes {
			return nil, "", errTooManyNodes
		}
		rest = strings.TrimSpace(s[len(raw):])
		if !strings.HasPrefix(rest, ",") {
			return list, rest, nil
		}
		s = rest[1:]
	}
}

func parseLine(b *builder, line string) error {
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' {
		return nil
	}
	var arrows []arrow
	left, rest, err := cutNames(line)
	if err != nil {
		return err
	}
	for {
		for _, name := range left {
			if _, err := b.node(name); err != nil {
				return err
			}
		}
		mark, last := markAt(rest), left[len(left)-1]
		switch {
		case rest == "" || mark == "#" || mark == ":" && len(arrows) > 0:
			weight, err := parseWeight(rest)
			if err != nil {
				return err
			}
			return b.connect(arrows, weight)
		case mark == ":":
			return fmt.Errorf("%s has a weight but no edge: write cause -> effect : weight, or start a comment with #", last)
		case mark == ";":
			return errors.New("a semicolon could end a name or a statement: use commas between names, and a line per statement")
		case mark == "" || mark == `"`:
			return fmt.Errorf("%.40q follows %q: put a comma or -> between names, quotes round a name with spaces, or # before a comment", rest, last)
		case len(arrows) > 0 && len(left) > 1:
			return fmt.Errorf("the names %.80s stand between two arrows, which could be one chain or two statements: use a line for each", strings.Join(left, ", "))
		case len(arrows) > MaxEdges:
			return errTooManyEdges
		}
		var right []string
		if right, rest, err = cutNames(rest[len(mark):]); err != nil {
			return err
		}
		a, err := newArrow(left, typographic.Replace(mark), right)
		if err != nil {
			return err
		}
		arrows = append(arrows, a)
		left = right
	}
}

// parseWeight reads what follows the last name of a line.
func parseWeight(rest string) (float64, error) {
	rest, _, _ = strings.Cut(rest, "#")
	text, given := strings.CutPrefix(rest, ":")
	if !given {
		return 1, nil
	}
	return parseNumber(text)
}

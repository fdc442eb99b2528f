package dag

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Parse reads the native format, a statement a line:
//
//	# a comment
//	gender, smile -> eyes_open, mouth_open : 0.6
//	mouth_open -> eyes_open
//	"hair colour"
//
// Every name before an arrow causes every name after it. An edge with no weight
// weighs 1. A line with no arrow declares variables.
func Parse(text string) (*Graph, error) {
	var b builder
	number := 0
	for line := range strings.Lines(newlines.Replace(text)) {
		number++
		if err := parseLine(&b, line); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return b.graph()
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// marks end a bare name. Longer ones come first, so that they match first.
var marks = []string{"<->", "-->", "->", "<-", "--", "→", "←", "↔", ",", ":", ";", "#", `"`}

func markAt(s string) string {
	if s != "" && strings.IndexByte("<-,:;#\"\xe2", s[0]) >= 0 { // the arrows all start with 0xe2
		for _, mark := range marks {
			if strings.HasPrefix(s, mark) {
				return mark
			}
		}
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
			return nil, "", errors.New("the line has more nodes than the limit of 100,000")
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
	type arrow struct{ causes, effects []string }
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
			for _, a := range arrows {
				if err == nil {
					err = b.connect(a.causes, a.effects, weight)
				}
			}
			return err
		case mark == ":":
			return fmt.Errorf("%s has a weight but no edge: write cause -> effect : weight, or start a comment with #", last)
		case mark == ";":
			return errors.New("a semicolon could end a name or a statement: use commas between names, and a line per statement")
		case mark == "" || mark == `"`:
			return fmt.Errorf("%.40q follows %q: put a comma or -> between names, quotes round a name with spaces, or # before a comment", rest, last)
		case len(arrows) > 0 && len(left) > 1:
			return fmt.Errorf("the names %.80s stand between two arrows, which could be one chain or two statements: use a line for each", strings.Join(left, ", "))
		case len(arrows) > MaxEdges:
			return errors.New("the line has more edges than the limit of 1,000,000")
		}
		var right []string
		if right, rest, err = cutNames(rest[len(mark):]); err != nil {
			return err
		}
		switch mark {
		case "<->", "↔":
			return directionError(last, "<->", right[0])
		case "--":
			return directionError(last, "--", right[0])
		case "<-", "←":
			arrows = append(arrows, arrow{right, left})
		default:
			arrows = append(arrows, arrow{left, right})
		}
		left = right
	}
}

func (b *builder) connect(causes, effects []string, weight float64) error {
	for _, from := range causes {
		for _, to := range effects {
			if err := b.edge(from, to, weight); err != nil {
				return err
			}
		}
	}
	return nil
}

func directionError(a, mark, b string) error {
	kind := "undirected"
	if mark == "<->" {
		kind = "bidirected"
	}
	return fmt.Errorf("the edge %s %s %s is %s: a causal graph needs one direction for every edge", a, mark, b, kind)
}

// parseWeight reads what follows the last name of a line.
func parseWeight(rest string) (float64, error) {
	rest, _, _ = strings.Cut(rest, "#")
	text, given := strings.CutPrefix(rest, ":")
	if !given {
		return 1, nil
	}
	text = strings.TrimSpace(text)
	weight, err := strconv.ParseFloat(strings.Replace(text, "−", "-", 1), 64)
	if err != nil {
		return 0, fmt.Errorf("the weight %.40q is not a number: write one such as 0.6, with a decimal point", text)
	}
	return weight, nil
}

// String returns g in the native format. [Parse] reads it back equal.
func (g *Graph) String() string {
	var text strings.Builder
	quoted := make([]string, g.Len())
	for i, name := range g.names {
		quoted[i] = quote(name)
	}
	text.WriteString(strings.Join(quoted, ", ") + "\n")
	for i, links := range g.parents {
		for _, link := range links {
			fmt.Fprintf(&text, "%s -> %s : %v\n", quoted[link.Parent], quoted[i], link.Weight)
		}
	}
	return text.String()
}

func quote(name string) string {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }
	if strings.ContainsFunc(name, odd) || !utf8.ValidString(name) {
		return strconv.Quote(name)
	}
	return name
}

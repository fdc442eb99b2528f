package dag

import (
	"fmt"
	"regexp"
	"strings"
)

// This file holds the checks of native names that depend on the text around them. Each finds text that
// passes as a name by itself, but that its neighbours show to be something else.

var (
	// suffixedName splits B[smoking], B(smoking) and b=2 into a name and what follows it.
	suffixedName = regexp.MustCompile(`^([^\[(=]+)(?:[\[(](.*)[\])]|=([-+−]?\d+))$`)
	// timeIndex matches the t, t-1 and -1 of a lagged variable.
	timeIndex = regexp.MustCompile(`^[tT]?([-+−]\d+)?$`)
	// relation matches y=x, a–b and p(a)p(b), where each side could be a variable.
	relation = regexp.MustCompile(`[^<>]=|\pL[–−]\pL|\)\pL*\(|\]\[`)
	decimal  = regexp.MustCompile(`^\d*\.\d+$`)
)

func (p *nativeParser) checkNames(text string) error {
	b := p.builder
	if b.edges == 0 {
		if err := p.checkListOfNames(text); err != nil {
			return err
		}
	}
	for _, m := range p.fullStops {
		if name := strings.TrimSuffix(m.name, "."); b.has(name) {
			return fmt.Errorf("line %d: %w", m.line, notAName(m.name, "could be "+name+" and a full stop"))
		}
	}
	if len(p.punctuated) == 0 {
		return nil
	}
	inAnEdge := variablesInEdges(b.parents)
	indexed := b.indexedCauses()
	for _, m := range p.punctuated {
		index, err := b.node(m.name)
		if err != nil {
			return err
		}
		meaning := ""
		parts := suffixedName.FindStringSubmatch(m.name)
		switch {
		case parts != nil && indexed[parts[1]] && isInteger(parts[2]):
			continue
		case parts != nil && b.has(parts[1]) && !timeIndex.MatchString(parts[2]+parts[3]):
			meaning = fmt.Sprintf("could be the variable %s with a label or a weight", parts[1])
		case !inAnEdge[index] && relation.MatchString(m.name):
			meaning = "is in no edge, and could be an equation or an edge itself"
		default:
			continue
		}
		return fmt.Errorf("line %d: %w", m.line, notAName(m.name, meaning))
	}
	return nil
}

// indexedCauses returns each name, such as Y, that stands before an integer in a cause's name, such as Y(0).
// A weight is written after an effect, so such an integer is an index.
func (b *builder) indexedCauses() map[string]bool {
	indexed := map[string]bool{}
	seen := make([]bool, len(b.names))
	for _, links := range b.parents {
		for _, link := range links {
			if seen[link.Parent] {
				continue
			}
			seen[link.Parent] = true
			parts := suffixedName.FindStringSubmatch(b.names[link.Parent])
			if parts != nil && isInteger(parts[2]) {
				indexed[parts[1]] = true
			}
		}
	}
	return indexed
}

// checkListOfNames refuses a text with no arrow that is more likely an edge list than a list of variables.
func (p *nativeParser) checkListOfNames(text string) error {
	const advice = "write each edge as cause -> effect, or make the first line from,to"
	if m := p.declaredTwice; m.name != "" {
		return fmt.Errorf("line %d: %s is listed again and there is no arrow, so these lines may be edges: %s",
			m.line, m.name, advice)
	}
	names := p.builder.names
	// Graph.String puts a space after each comma, and what it writes is always a list of variables.
	if len(names) > 2 && decimal.MatchString(names[2]) && strings.Contains(text, ","+names[2]) {
		return fmt.Errorf("%s could be a variable or the weight of an edge: %s", names[2], advice)
	}
	if len(names) > 1 && len(p.punctuated) == len(names) && arePairs(names) {
		return fmt.Errorf("%s and the other names could be edges, and there is no arrow: "+
			"write each edge as cause -> effect, or put each name in double quotes", names[0])
	}
	return nil
}

// checkNoWeightAmongNames refuses a -> b, 0.5 and a -> 0.5 -> b, in which a weight would become a variable.
// left and right are the names at the two sides of an arrow, and rest is what follows them on the line.
func checkNoWeightAmongNames(left, right []string, rest, line string) error {
	last := right[len(right)-1]
	endsList := len(right) > 1
	insideChain := rest != "" && rest[0] != ':' && rest[0] != '#'
	if !endsList && !insideChain {
		return nil
	}
	numeric := decimal.MatchString(last) || (endsList && isInteger(last) && !isInteger(right[0]))
	if !numeric || decimal.MatchString(left[0]) || strings.Contains(line, `"`+last+`"`) {
		return nil
	}
	return notAName(last, "could be a weight, which is written cause -> effect : weight")
}

// arePairs reports whether every name is two words joined by punctuation, and the second word of one is
// the first of another, as in a-b and b-c.
func arePairs(names []string) bool {
	firstWords := map[string]bool{}
	var secondWords []string
	for _, name := range names {
		words := strings.FieldsFunc(name, func(r rune) bool { return !isPlainName(string(r)) })
		if len(words) != 2 {
			return false
		}
		firstWords[words[0]] = true
		secondWords = append(secondWords, words[1])
	}
	for _, word := range secondWords {
		if firstWords[word] {
			return true
		}
	}
	return false
}

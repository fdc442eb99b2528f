package dag

import (
	"errors"
	"fmt"
	"strings"
)

// readTetrad reads the text that Tetrad and causal-learn print. It has no weights.
func readTetrad(b *builder, text string) error {
	var list listing
	section, number, hasEdges := "", 0, false
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if heading, rest, found := strings.Cut(line, ":"); found && (rest == "" || strings.HasPrefix(strings.ToLower(heading), "graph ")) {
			section, line = strings.ToLower(heading), strings.TrimSpace(rest)
		}
		var err error
		switch section {
		case "graph nodes":
			for name := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ';' || r == ',' }) {
				if err == nil {
					err = list.node(tetradName(name), "")
				}
			}
		case "graph edges":
			if hasEdges = true; line != "" {
				err = tetradEdge(&list, line)
			}
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if !hasEdges {
		return errors.New("the line Graph Edges: is missing, as if the text were cut short")
	}
	return list.build(b)
}

// tetradName drops the brackets that mark a latent variable.
func tetradName(name string) string {
	if name = strings.TrimSpace(name); strings.HasPrefix(name, "(") {
		return strings.TrimSuffix(name[1:], ")")
	}
	return name
}

func tetradEdge(list *listing, line string) error {
	words := strings.Fields(line)
	if len(words) > 3 && strings.HasSuffix(words[0], ".") {
		words = words[1:]
	}
	if len(words) < 3 || len(words[1]) != 3 || words[1][1] != '-' {
		return fmt.Errorf("%.60q is not an edge such as 1. a --> b", line)
	}
	a, err := newArrow([]string{tetradName(words[0])}, words[1], []string{tetradName(words[2])})
	if err != nil {
		return err
	}
	return list.edge(listed{from: a.causes[0], to: a.effects[0], directed: true})
}

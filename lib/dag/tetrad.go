package dag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// readTetrad reads the text that Tetrad and causal-learn print. It has no weights.
//
//	Graph Nodes:
//	a;b
//
//	Graph Edges:
//	1. a --> b
func readTetrad(b *builder, text string) error {
	var list listing
	section := ""
	hasEdgeSection := false
	lineNumber := 0
	for line := range strings.Lines(text) {
		lineNumber++
		line = strings.TrimSpace(line)
		heading, rest, hasColon := strings.Cut(line, ":")
		heading = strings.ToLower(heading)
		if hasColon && (rest == "" || strings.HasPrefix(heading, "graph ")) {
			section = heading
			line = strings.TrimSpace(rest)
		}
		var err error
		switch section {
		case "graph nodes":
			err = readTetradNodes(&list, line)
		case "graph edges":
			hasEdgeSection = true
			err = readTetradEdge(&list, line)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", lineNumber, err)
		}
	}
	if !hasEdgeSection {
		return errors.New("the line Graph Edges: is missing, as if the text were cut short")
	}
	return list.build(b)
}

func readTetradNodes(list *listing, line string) error {
	for name := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ';' || r == ',' }) {
		if err := list.node(tetradName(name), ""); err != nil {
			return err
		}
	}
	return nil
}

// tetradName drops the brackets that mark a latent variable.
func tetradName(name string) string {
	name = strings.TrimSpace(name)
	if strings.HasPrefix(name, "(") {
		return strings.TrimSuffix(name[1:], ")")
	}
	return name
}

func readTetradEdge(list *listing, line string) error {
	words := strings.Fields(line)
	if len(words) == 0 {
		return nil
	}
	if len(words) > 3 && strings.HasSuffix(words[0], ".") {
		words = words[1:] // the edge's number
	}
	at := slices.IndexFunc(words, func(word string) bool { return len(word) == 3 && writtenMark.MatchString(word) })
	if at < 1 || at == len(words)-1 {
		return fmt.Errorf("%.60q is not an edge such as 1. a --> b", line)
	}
	// A name may have spaces, and properties such as dd and nl may follow it. The longest declared name wins.
	const mostWordsInName = 32
	right := words[at+1:]
	right = right[:min(len(right), mostWordsInName)]
	for len(right) > 1 && !list.has(tetradName(strings.Join(right, " "))) {
		right = right[:len(right)-1]
	}
	return list.edge(listedEdge{
		from: tetradName(strings.Join(words[:at], " ")),
		to:   tetradName(strings.Join(right, " ")),
		mark: words[at],
	})
}

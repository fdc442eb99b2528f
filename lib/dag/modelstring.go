package dag

import (
	"fmt"
	"strings"
)

// readModelString reads bnlearn's [age][smoking|age][cancer|age:smoking], in which each variable is
// followed by its parents. It has no weights.
func readModelString(b *builder, text string) error {
	var list listing
	rest := strings.TrimSpace(text)
	for rest != "" {
		term, after, closed := strings.Cut(rest, "]")
		term, opened := strings.CutPrefix(term, "[")
		if !opened || !closed || strings.Contains(term, "[") {
			return fmt.Errorf("expected [variable] or [variable|parent:parent], but found %.40q", rest)
		}
		if err := readModelTerm(&list, term); err != nil {
			return err
		}
		rest = strings.TrimSpace(after)
	}
	for _, name := range list.ids {
		if len(list.edges) == 0 && strings.ContainsAny(name, " ,:") {
			return fmt.Errorf("[%.40s] could be a variable or an edge: write an edge as [effect|cause]", name)
		}
	}
	return list.build(b)
}

func readModelTerm(list *listing, term string) error {
	child, parents, hasParents := strings.Cut(term, "|")
	child = strings.TrimSpace(child)
	if err := checkUnquotedName(child); err != nil {
		return err
	}
	if err := list.node(child, ""); err != nil {
		return err
	}
	if !hasParents {
		return nil
	}
	for parent := range strings.SplitSeq(parents, ":") {
		if err := list.edge(listedEdge{from: strings.TrimSpace(parent), to: child, mark: forwardMark}); err != nil {
			return err
		}
	}
	return nil
}

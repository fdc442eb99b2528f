package dag

import (
	"fmt"
	"strings"
)

// readNetworkX reads what networkx's write_edgelist writes by default: on each line a cause, an effect
// and a Python dictionary of the edge's attributes.
//
//	age smoking {'weight': 0.5}
func readNetworkX(b *builder, text string) error {
	lineNumber := 0
	for line := range strings.Lines(text) {
		lineNumber++
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if err := readNetworkXLine(b, line); err != nil {
			return fmt.Errorf("line %d: %w", lineNumber, err)
		}
	}
	return nil
}

func readNetworkXLine(b *builder, line string) error {
	brace := strings.Index(line, "{")
	if brace < 1 {
		return fmt.Errorf("%.60q is not an edge such as a b {'weight': 0.5}", line)
	}
	// The delimiter is whatever stands before the dictionary.
	delimiter := line[brace-1 : brace]
	names := strings.Split(line[:brace-1], delimiter)
	if delimiter == " " {
		names = strings.Fields(line[:brace])
	}
	if len(names) != 2 {
		return fmt.Errorf("%.60q is not two names: if a name has spaces, write the list with delimiter=','",
			strings.TrimSpace(line[:brace]))
	}
	for _, name := range names {
		if b.has(name) {
			continue
		}
		if err := checkUnquotedName(strings.TrimSpace(name)); err != nil {
			return err
		}
	}
	data, err := parseLiteral(line[brace:])
	if err != nil || data.kind != dictLiteral {
		return fmt.Errorf("%.60q is not a dictionary such as {'weight': 0.5}", line[brace:])
	}
	e, err := edgeWithAttributes(names[0], names[1], data.attributes(), true)
	if err != nil {
		return err
	}
	return addEdge(b, e)
}

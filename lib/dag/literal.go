package dag

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file parses JSON, and the lists and dictionaries that Python and NumPy print. JSON is a part of
// that syntax, so one parser serves both. literal_graph.go finds the graph in what is parsed.

var literalSyntax = syntax{
	marks:    []string{"[", "]", "(", ")", "{", "}", ",", ":", "="},
	comments: []string{"#", "//"},
	quotes:   `"'`,
	unescape: unescapeLiteral,
}

// literal is one value.
type literal struct {
	kind  literalKind
	text  string    // of a word or a string
	items []literal // of a list or a tuple; for a dictionary, each key and then its value
}

type literalKind uint8

const (
	wordLiteral literalKind = iota // a number, True, None, or a name without quotes
	stringLiteral
	listLiteral
	tupleLiteral
	dictLiteral
)

func (v literal) isScalar() bool   { return v.kind == wordLiteral || v.kind == stringLiteral }
func (v literal) isSequence() bool { return v.kind == listLiteral || v.kind == tupleLiteral }

// isMissing reports whether v is None, null or NaN.
func (v literal) isMissing() bool { return v.kind == wordLiteral && isMissingValue(v.text) }

// field returns the value of a dictionary under the first of the keys that it has.
func (v literal) field(keys ...string) (literal, bool) {
	for _, key := range keys {
		for k := 0; v.kind == dictLiteral && k < len(v.items); k += 2 {
			if foldKey(v.items[k].text) == key {
				return v.items[k+1], true
			}
		}
	}
	return literal{}, false
}

// attributes returns the entries of a dictionary. A value that is a list or a dictionary becomes "[...]".
func (v literal) attributes() attributes {
	entries := attributes{}
	for k := 0; k < len(v.items); k += 2 {
		value := v.items[k+1]
		if !value.isScalar() {
			value.text = "[...]"
		}
		entries[foldKey(v.items[k].text)] = value.text
	}
	return entries
}

// maxLiterals bounds the memory of parsing. It leaves room for ten values in each edge of the largest graph.
const maxLiterals = 10 * MaxEdges

var errTooManyLiterals = errors.New("it has more values than the limit of 10,000,000: write a CSV edge list")

// transparentCalls are the Python functions and types whose argument is read as if it stood alone.
var transparentCalls = []string{
	"array", "matrix", "list", "tuple", "set", "float16", "float32", "float64", "int32", "int64", "str_",
	"DiGraph", "OutEdgeView", "OutEdgeDataView", "InEdgeView", "add_edges_from", "add_weighted_edges_from",
	"DAG", "BayesianNetwork", "DiscreteBayesianNetwork", "BayesianModel",
}

// undirectedCalls are those that hold undirected edges.
var undirectedCalls = []string{"Graph", "EdgeView", "EdgeDataView", "UndirectedGraph", "MarkovNetwork"}

type literalParser struct {
	*scanner
	count int
}

// parseLiteral parses a text. Several values, such as a pair on each line, are returned as one list.
func parseLiteral(text string) (literal, error) {
	if strings.Count(text, ",") > maxLiterals {
		return literal{}, errTooManyLiterals // known before any memory is spent
	}
	p := literalParser{scanner: newScanner(text, literalSyntax)}
	if p.kind == wordToken && strings.HasPrefix(strings.TrimSpace(p.rest), "=") {
		p.next() // the name in: edges = [...]
		p.next()
	}
	var values []literal
	for p.kind != endToken {
		values = append(values, p.literal())
		p.accept(",")
	}
	if len(values) == 1 {
		return values[0], p.err
	}
	return literal{kind: listLiteral, items: values}, p.err
}

func (p *literalParser) literal() literal {
	p.count++
	if p.count > maxLiterals {
		p.check(errTooManyLiterals)
	}
	switch {
	case p.accept("["):
		return literal{kind: listLiteral, items: p.items("]")}
	case p.accept("("):
		return literal{kind: tupleLiteral, items: p.items(")")}
	case p.accept("{"):
		return p.dictionaryOrSet()
	case p.kind == quotedToken:
		return literal{kind: stringLiteral, text: p.next()}
	case p.kind == wordToken && strings.HasPrefix(p.rest, "("):
		return p.call()
	case p.kind == wordToken && p.token == "...":
		p.check(errors.New("the ... stands for values that were not printed: save the matrix with numpy.savetxt"))
	}
	return literal{kind: wordLiteral, text: p.value("a value")}
}

// items reads values up to a closing bracket. Commas are optional, since NumPy prints none.
func (p *literalParser) items(closing string) []literal {
	var items []literal
	for p.until(closing) {
		items = append(items, p.literal())
		p.accept(",")
	}
	return items
}

func (p *literalParser) dictionaryOrSet() literal {
	v := literal{kind: dictLiteral}
	for p.until("}") {
		v.items = append(v.items, p.literal())
		if len(v.items) == 1 && !p.at(":") {
			p.accept(",")
			return literal{kind: listLiteral, items: append(v.items, p.items("}")...)}
		}
		p.expect(":")
		v.items = append(v.items, p.literal())
		p.accept(",")
	}
	return v
}

// call reads a call such as np.array([...], dtype=int), and returns its argument.
func (p *literalParser) call() literal {
	path := p.next()
	function := path[strings.LastIndex(path, ".")+1:]
	if slices.Contains(undirectedCalls, function) {
		p.check(fmt.Errorf("the edges of %s are undirected: %s", path, oneDirectionNeeded))
	}
	if !slices.Contains(transparentCalls, function) {
		p.check(fmt.Errorf("the call of %.40s is not understood: give the list of edges or the matrix alone", path))
	}
	p.expect("(")
	argument := p.literal()
	p.accept(",")
	if p.acceptKeyword("dtype") {
		p.expect("=")
		p.value("a type")
	}
	p.expect(")")
	return argument
}

// unescapeLiteral resolves the backslashes in a string of JSON or Python.
func unescapeLiteral(escaped string) string {
	var text string
	if json.Unmarshal([]byte(`"`+escaped+`"`), &text) == nil {
		return text
	}
	// Python's other escapes are also Go's, but for \x, which is a character in Python and a byte in Go.
	inGo := strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `'`, `"`, `\"`, `\x`, `\u00`).Replace(escaped)
	if text, err := strconv.Unquote(`"` + inGo + `"`); err == nil {
		return text
	}
	return escaped
}

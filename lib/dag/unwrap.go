package dag

import (
	"regexp"
	"strings"
)

// assignment is the start of a statement in R or Python, after any calls of library.
const assignment = `(?:library\(\w+\)\s*)*(?:[\w.]+\s*(?:<-|=)\s*)`

// wrapper is code or markup that people paste along with a graph.
type wrapper struct {
	opening *regexp.Regexp // its group is the quote that the graph follows
	closing string         // what follows the same quote at the end
}

var wrappers = []wrapper{
	// A Markdown code block.
	{opening: regexp.MustCompile("\\A\\s*(```)[ \\t]*[\\w{}]*[ \\t]*\\n")},
	// An R call: g <- dagitty('...')
	{
		opening: regexp.MustCompile(textStart + assignment + `?(?:\w+::)?(?:dagitty|model2network|grViz)\(\s*(['"])`),
		closing: ")",
	},
	// A Python string: graph = """..."""
	{opening: regexp.MustCompile(textStart + assignment + `?("""|''')`)},
	// An R string, as lavaan's models are written. In the native format, a <- "b" is an edge.
	{opening: regexp.MustCompile(textStart + assignment + `(?:(')\s|(")[ \t]*\n)`)},
	// A model string as R prints it: [1] "[a][b|a]"
	{opening: regexp.MustCompile(`\A\s*\[1\] (")`)},
}

// unwrap returns the graph inside a code block, a string or a call. Any other text is returned as it is.
// Every line keeps its number, so that errors point to the right place.
func unwrap(text string) string {
	for _, w := range wrappers {
		text = w.remove(text)
	}
	return text
}

func (w wrapper) remove(text string) string {
	groups := w.opening.FindStringSubmatch(headOf(text))
	if groups == nil {
		return text
	}
	opening := groups[0]
	quote := strings.Join(groups[1:], "") // only one group matches
	inside, closed := strings.CutSuffix(strings.TrimRight(text[len(opening):], "; \t\n"), w.closing)
	if !closed {
		return text
	}
	inside, closed = strings.CutSuffix(strings.TrimRight(inside, " \t\n"), quote)
	if !closed {
		return text
	}
	return strings.Repeat("\n", strings.Count(opening, "\n")) + strings.ReplaceAll(inside, `\`+quote, quote)
}

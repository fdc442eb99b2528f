package dag

import (
	"regexp"
	"slices"
	"strings"
)

// reader is a format and the function that reads it.
type reader struct {
	format Format
	read   func(b *builder, text string) error
}

var (
	nativeReader = reader{format: Native, read: readNative}
	csvReader    = reader{format: EdgeList, read: readCSV}
)

// Pieces of the patterns that tell formats apart.
const (
	// textStart passes over the blank lines and comments at the top of a text.
	textStart = `\A(?:\s*(?:#|//)[^\n]*\n)*\s*`
	// dotGap is any space and comments between two words of DOT.
	dotGap = `(?:\s|/\*(?s:.*?)\*/|(?://|#)[^\n]*\n)*`
	// dotGraphName is what may stand between digraph and its brace.
	dotGraphName = `(?:[-.\w[:^ascii:]]+|"(?:[^"\\]|\\.)*"|<[^\n]*>)?`
	// pythonCalls is an assignment and calls that may open Python data, as in: edges = np.array(
	pythonCalls = `(?:\w+\s*=\s*)?(?:[\w.]+\(\s*)*`
)

// signature is a pattern that the start of every text in a format matches.
type signature struct {
	pattern *regexp.Regexp
	reader  reader
}

func newSignature(format Format, read func(*builder, string) error, pattern string) signature {
	return signature{pattern: regexp.MustCompile(pattern), reader: reader{format: format, read: read}}
}

// signatures are tried in order. Those of CSV come first, because a cell may hold any text.
var signatures = []signature{
	newSignature(EdgeList, readCSV, `(?i)\A(,|(from|source|cause|"(from|source|cause)")[,;|\t]`+
		`(to|target|effect|"(to|target|effect)")[,;|\t\n])`),
	newSignature(GraphML, readGraphML, `(?s)\A\s*(<[?!].*)?<(\w+:)?graphml[\s>]`),
	newSignature(Mermaid, readMermaid, `\A\s*(---\n(?s:.*?)\n\s*---\s*)?(%%[^\n]*\n\s*)*`+
		`(flowchart|graph)([ \t]+(TB|TD|BT|RL|LR)[ \t]*(;|\n|\z)|[ \t]*\n[^\n{]*-->)`),
	newSignature(Tetrad, readTetrad, `(?mi)^\s*Graph Nodes:`),
	newSignature(DOT, readDOT, `(?i)\A`+dotGap+`(strict\b`+dotGap+`)?(di)?graph\b`+dotGap+dotGraphName+dotGap+`\{`),
	newSignature(Dagitty, readDagitty, `(?mi)^\s*(strict\s+)?(dag|pdag|mag|pag)(\s+\w+)?\s*\{`),
	newSignature(GML, readGML, `(?mi)^\s*graph\s*\[`),
	newSignature(BIF, readBIF, `(?mi)^\s*(network|variable)\s+("[^"\n]*"|[^\s{]+)\s*\{`),
	newSignature(NetworkX, readNetworkX, textStart+`[^\s{#\[(][^{\n]*[ ,;|\t]\{('[^'\n]*':[^\n]*)?\}[ \t]*(\n|\z)`),
	// A dictionary, a list of lists or dictionaries, and a list of quoted names.
	newSignature(Literal, readLiteral, textStart+pythonCalls+`\{\s*("[^"\n]*"|'[^'\n]*'|\d+)\s*:`),
	newSignature(Literal, readLiteral, textStart+pythonCalls+`[\[({]\s*(#[^\n]*\n\s*)*[\[({]`),
	newSignature(Literal, readLiteral, textStart+pythonCalls+`[\[(]\s*["']`),
}

// Patterns for texts that have no header. They are matched against [statementsOf] the text.
var (
	mermaidNodeOrLink = regexp.MustCompile(`\w\[[^\]\n]+\]\s*-->|-->\s*(\||\w+\[[^\]\n]+\])|\s&\s.*-->|-->.*\s&\s`)
	dagittyBrackets   = regexp.MustCompile(`(^|[^_^])\{|\s\[\s*\w+\s*=|\[\s*(beta|weight|pos|label)\s*=|` +
		`\[\s*(exposure|outcome|latent|unobserved|adjusted|selected)\s*[\],]`)
	bracketedRow = regexp.MustCompile(`\A\s*[\[(]\s*([^\s\[\](),]+\s*,[^\]]|[-\d.]+\s+[-\d.])`)
	modelString  = regexp.MustCompile(`\A\s*\[[^\[\],]+\]\s*(\[|\z)`)
	// subscript matches the brackets of x[1] and x[t-1], which are part of a name and no label of Mermaid.
	subscript = regexp.MustCompile(`\[[-+t\d]+\]`)
)

// quoteOrComment also matches a quote that is cut off by the end of the text, since only its head is searched.
var quoteOrComment = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*("|\\?\z)|#[^\n]*`)

// headSize is how much of a text is searched for a signature, in bytes.
const headSize = 32 << 10

func headOf(text string) string { return text[:min(len(text), headSize)] }

// detect chooses the reader for a text. The extension is that of its file, if it has one.
func detect(text, extension string) reader {
	if extension == ".csv" || extension == ".tsv" {
		return csvReader
	}
	head := headOf(text)
	for _, s := range signatures {
		if s.pattern.MatchString(head) {
			return s.reader
		}
	}
	if hasEdgeTableHeader(head) {
		return csvReader
	}
	if hasArrowOutsideComments(text) {
		return detectWithArrows(text)
	}
	return detectWithoutArrows(text, extension)
}

// statementsOf returns a text without its comments, and with every quoted name replaced by a letter.
func statementsOf(text string) string {
	return quoteOrComment.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '#' {
			return ""
		}
		return "q"
	})
}

func hasArrow(text string) bool {
	return slices.ContainsFunc([]string{"->", "<-", "--", "→", "←", "↔"}, func(arrow string) bool {
		return strings.Contains(text, arrow)
	})
}

func hasArrowOutsideComments(text string) bool {
	for line := range strings.Lines(text) {
		statement, _, _ := strings.Cut(line, "#")
		if hasArrow(statement) {
			return true
		}
	}
	return false
}

// hasEdgeTableHeader reports whether the first line names the columns of an edge list that has one for
// the kind of edge. Such a table, as ggdag writes it, holds arrows though it is not in the native format.
func hasEdgeTableHeader(text string) bool {
	line, _, hasRows := strings.Cut(strings.TrimSpace(text), "\n")
	if !hasRows || hasArrow(line) || strings.Contains(line, ", ") {
		return false
	}
	header := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",;\t \"", r) })
	columns, found := findEdgeColumns(header)
	return found && len(columns.marks) > 0
}

// detectWithArrows tells the native format from dagitty and Mermaid that were pasted without their first line.
func detectWithArrows(text string) reader {
	if !strings.ContainsAny(text, "{[|&;") {
		return nativeReader
	}
	var suspects strings.Builder
	for line := range strings.Lines(text) {
		if suspects.Len() < headSize && strings.ContainsAny(line, "{[|&;") {
			suspects.WriteString(statementsOf(headOf(line)))
		}
	}
	statements := suspects.String()
	switch {
	case mermaidNodeOrLink.MatchString(subscript.ReplaceAllString(statements, "")):
		return reader{format: Mermaid, read: readMermaid}
	case dagittyBrackets.MatchString(statements), semicolonsEndEdges(statements):
		return reader{format: Dagitty, read: readBareDagitty}
	}
	return nativeReader
}

// semicolonsEndEdges reports whether there are semicolons, and every one is the end of an edge.
// In a; b -> c the semicolon might instead separate two causes.
func semicolonsEndEdges(statements string) bool {
	for line := range strings.Lines(statements) {
		pieces := strings.Split(line, ";")
		for _, piece := range pieces {
			if len(pieces) > 1 && strings.TrimSpace(piece) != "" && !hasArrow(piece) {
				return false
			}
		}
	}
	return strings.Contains(statements, ";")
}

// detectWithoutArrows tells a list of variables from a table, and from formats that draw no arrow.
func detectWithoutArrows(text, extension string) reader {
	statements := statementsOf(headOf(text))
	switch {
	case bracketedRow.MatchString(statements):
		return reader{format: Literal, read: readLiteral}
	case modelString.MatchString(statements):
		return reader{format: ModelString, read: readModelString}
	case formulaStart.MatchString(statements):
		return reader{format: Formulas, read: readFormulas}
	case extension == ".edgelist":
		return reader{format: EdgeList, read: readEdgeListFile}
	case extension == ".dag":
		return nativeReader
	}
	linesWithCells := 0
	for line := range strings.Lines(text) {
		statement, _, _ := strings.Cut(line, "#")
		if strings.ContainsAny(strings.TrimSpace(statement), ",;\t ") {
			linesWithCells++
		}
		if linesWithCells > 1 {
			return csvReader
		}
	}
	return nativeReader
}

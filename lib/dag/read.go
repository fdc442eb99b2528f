package dag

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"cfrlab/internal/sheet"
)

// Format is a way to write a graph.
type Format string

// All of these are read. Native, Dagitty, DOT, EdgeList and Matrix are written too.
const (
	Native   Format = "native"
	Dagitty  Format = "dagitty"
	DOT      Format = "DOT"
	GML      Format = "GML"
	GraphML  Format = "GraphML"
	Tetrad   Format = "Tetrad"
	BIF      Format = "BIF"
	EdgeList Format = "edge-list CSV"
	Matrix   Format = "matrix CSV"
)

// Option changes how a graph is read.
type Option func(*builder)

// Transpose takes the columns of a matrix as the causes. In any other format it reverses every edge.
func Transpose(b *builder) { b.transpose = true }

// Parse reads a graph in any [Format], which it tells from the text. The
// graph's Note says what had to be assumed.
func Parse(text string, options ...Option) (*Graph, error) { return parse(text, "", options) }

// Read is [Parse] for a file.
func Read(path string, options ...Option) (*Graph, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	g, err := parse(string(data), strings.ToLower(filepath.Ext(path)), options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return g, nil
}

func parse(text, extension string, options []Option) (*Graph, error) {
	if len(text) > MaxFileSize {
		return nil, errors.New("it is larger than the limit of 64 MiB for a graph")
	}
	text, err := sheet.Decode(text)
	if err != nil {
		return nil, err
	}
	b := new(builder)
	for _, option := range options {
		option(b)
	}
	var read func(*builder, string) error
	b.format, read = detect(text, extension)
	var g *Graph
	if err = read(b, text); err == nil {
		g, err = b.graph()
	}
	if err != nil && b.format != Native {
		err = fmt.Errorf("read as %s: %w", b.format, err)
	}
	return g, err
}

var signatures = []struct {
	format  Format
	pattern string
	read    func(*builder, string) error
}{
	{EdgeList, `(?i)^(,|"?(from|source|cause)"?[,;\t]"?(to|target|effect)"?[,;\t\n])`, readCSV}, // whatever its names hold
	{GraphML, `(?s)^\s*(<[?!].*)?<(\w+:)?graphml[\s>]`, readGraphML},
	{Tetrad, `(?mi)^\s*Graph Nodes:`, readTetrad},
	{DOT, `(?mi)^\s*(strict\s+)?(di)?graph(\s+\w+|\s*"[^"\n]*")?\s*\{`, readDOT},
	{Dagitty, `(?mi)^\s*(strict\s+)?(dag|pdag|mag|pag)(\s+\w+)?\s*\{`, readDagitty},
	{GML, `(?mi)^\s*graph\s*\[`, readGML},
	{BIF, `(?mi)^\s*(network|variable)\s+("[^"\n]*"|[^\s{]+)\s*\{`, readBIF},
}

func detect(text, extension string) (Format, func(*builder, string) error) {
	head := text[:min(len(text), 1<<15)]
	if extension == ".csv" || extension == ".tsv" {
		return EdgeList, readCSV
	}
	for _, s := range signatures {
		if regexp.MustCompile(s.pattern).MatchString(head) {
			return s.format, s.read
		}
	}
	// Several lines with no arrow are a table, unless they only declare variables.
	lines := 0
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		for _, arrow := range []string{"->", "<-", "--", "→", "←", "↔"} {
			if strings.Contains(line, arrow) {
				return Native, readNative
			}
		}
		if strings.ContainsAny(strings.TrimSpace(line), ",;\t ") {
			lines++
		}
	}
	if lines < 2 || extension == ".dag" {
		return Native, readNative
	}
	return EdgeList, readCSV
}

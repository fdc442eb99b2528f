package dag

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"cfrlab/internal/sheet"
)

// Format is a way to write a graph.
type Format string

// All of these are read. Native, Dagitty, DOT, EdgeList and Matrix are written too.
const (
	Native      Format = "native"
	Dagitty     Format = "dagitty"
	DOT         Format = "DOT"
	GML         Format = "GML"
	GraphML     Format = "GraphML"
	Tetrad      Format = "Tetrad"
	BIF         Format = "BIF"
	EdgeList    Format = "edge-list CSV"
	Matrix      Format = "matrix CSV"
	Mermaid     Format = "Mermaid"
	ModelString Format = "bnlearn model string"
	Formulas    Format = "R formulas"
	NetworkX    Format = "networkx edge list"
	Literal     Format = "JSON or Python data"
)

// FormatsRead lists the formats that [Parse] reads, for help texts and errors.
const FormatsRead = "native (a -> b), dagitty, DOT, Mermaid, GML, GraphML, Tetrad or causal-learn text, BIF, " +
	"bnlearn model strings, R formulas, node-link JSON, Python lists of pairs, and edge lists or matrices as text"

// Option changes how a graph is read.
type Option func(*builder)

// Transpose takes the columns of a matrix as the causes. In any other format it reverses every edge.
func Transpose(b *builder) { b.transpose = true }

// LabelsAsWeights takes the number in an edge's label as its weight, as LiNGAM's DOT files need.
// A graph with a number on every edge and no weights is read only with this option or [IgnoreLabels].
func LabelsAsWeights(b *builder) { b.labels.use = labelsAreWeights }

// IgnoreLabels says that the numbers in the edges' labels are not weights.
func IgnoreLabels(b *builder) { b.labels.use = labelsAreIgnored }

// Parse reads a graph in any [Format], which it tells from the text. The
// graph's Note says what had to be assumed.
func Parse(text string, options ...Option) (*Graph, error) { return parse(text, "", options) }

// Read is [Parse] for a file.
func Read(path string, options ...Option) (*Graph, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	g, err := parse(string(data), strings.ToLower(filepath.Ext(path)), options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return g, nil
}

// readFile reads a file or a pipe, up to just past [MaxFileSize].
func readFile(path string) ([]byte, error) {
	// Without O_NONBLOCK, opening a named pipe waits until something writes to it, which may be for ever.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if err := syscall.SetNonblock(int(file.Fd()), false); err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err == nil && len(data) == 0 && info.Mode()&os.ModeNamedPipe != 0 {
		return nil, fmt.Errorf("%s is a pipe that nothing writes to: save the graph in a file", path)
	}
	return data, err
}

func parse(file, extension string, options []Option) (*Graph, error) {
	if len(file) > MaxFileSize {
		return nil, errors.New("it is larger than the limit of 64 MiB for a graph")
	}
	if err := refuseBinaryFormats(file); err != nil {
		return nil, err
	}
	text, err := sheet.Decode(file)
	if err != nil {
		return nil, err
	}
	text = unwrap(strings.ReplaceAll(text, "\u00a0", " ")) // text copied from a web page has no-break spaces
	if err := refuseTextFormats(text); err != nil {
		return nil, err
	}
	reader := detect(text, extension)
	b := &builder{format: reader.format}
	for _, option := range options {
		option(b)
	}
	var g *Graph
	err = reader.read(b, text)
	if err == nil {
		g, err = b.graph()
	}
	if err != nil && b.format != Native {
		return nil, fmt.Errorf("read as %s: %w", b.format, err)
	}
	return g, err
}

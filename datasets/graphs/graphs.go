// Package graphs holds the causal graphs of the two papers.
package graphs

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/lib/dag"
)

//go:embed *.dag
var files embed.FS

// Names lists the built-in graphs.
func Names() []string { return []string{"pendulum", "celeba-smile", "celeba-beard"} }

// Builtin returns a built-in graph.
func Builtin(name string, options ...dag.Option) (*dag.Graph, error) {
	i, err := names.Find("graph", name, Names())
	if err != nil {
		return nil, err
	}
	text, err := fs.ReadFile(files, Names()[i]+".dag")
	if err != nil {
		return nil, err
	}
	g, err := dag.Parse(string(text), options...)
	if err != nil {
		return nil, err
	}
	g.Note = strings.TrimSpace(g.Note + " The papers print no weights: these were fitted to their tables, and others fit too.")
	return g, nil
}

// Open returns the graph in a file or, if there is no such file, the built-in one of that name.
func Open(nameOrPath string, options ...dag.Option) (*dag.Graph, error) {
	if info, err := os.Stat(nameOrPath); !errors.Is(err, fs.ErrNotExist) && (err != nil || !info.IsDir()) {
		return dag.Read(nameOrPath, options...)
	}
	g, err := Builtin(nameOrPath, options...)
	if err != nil {
		return nil, fmt.Errorf("%q is neither a file nor a built-in graph (%s)", nameOrPath, names.List(Names()))
	}
	return g, nil
}

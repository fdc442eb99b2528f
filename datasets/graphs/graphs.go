// Package graphs holds the causal graphs of the two papers, which commands and cells can use by name.
// Each graph is a .dag file in this folder. The code is all in graphs.go.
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

const weightsNote = "The papers print no weights: these were fitted to their tables, and others fit too."

// Builtin returns the built-in graph of the given name.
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
	g.Note = strings.TrimSpace(g.Note + " " + weightsNote)
	return g, nil
}

// Open returns the graph in a file or, if there is no such file, the built-in one of that name.
func Open(nameOrPath string, options ...dag.Option) (*dag.Graph, error) {
	info, err := os.Stat(nameOrPath)
	isMissing := errors.Is(err, fs.ErrNotExist)
	isFolder := err == nil && info.IsDir() // a data set's folder may have a built-in graph's name
	if !isMissing && !isFolder {
		return dag.Read(nameOrPath, options...)
	}
	g, err := Builtin(nameOrPath, options...)
	if err != nil {
		return nil, fmt.Errorf("%q is neither a file nor a built-in graph (%s)", nameOrPath, names.List(Names()))
	}
	return g, nil
}

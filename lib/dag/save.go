package dag

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"cfrlab/lib/guard"
)

// FormatOf returns the format that a file's extension stands for.
func FormatOf(path string) (Format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".dag":
		return Native, nil
	case ".dagitty":
		return Dagitty, nil
	case ".dot", ".gv":
		return DOT, nil
	case ".csv":
		return EdgeList, nil
	}
	return "", fmt.Errorf("cannot tell a format from the name %s: end it in .dag, .dagitty, .dot or .csv", path)
}

// Write saves g in the format of the file's extension. It refuses to replace
// a file unless an earlier Write made it and nobody has changed it since.
func (g *Graph) Write(path string) error {
	err := g.Save(context.Background(), path)
	return guard.WithRemedy(err, "call Save(guard.Force(ctx), path) in place of Write(path)")
}

// Save is [Graph.Write] under a context, which may be one from [guard.Force].
func (g *Graph) Save(ctx context.Context, path string) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	return g.SaveAs(ctx, path, format)
}

// SaveAs is [Graph.Save] in the given format.
func (g *Graph) SaveAs(ctx context.Context, path string, format Format) error {
	text, err := g.Text(format)
	if err != nil {
		return err
	}
	return guard.New(ctx, "graph").Write(guard.File{Path: path, Data: []byte(text)})
}

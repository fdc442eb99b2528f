package dag

import (
	"fmt"
	"path/filepath"
	"strings"

	"cfrlab/internal/safefile"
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

// Write saves g in the format of the file's extension.
func (g *Graph) Write(path string) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	return g.WriteAs(path, format)
}

// WriteAs saves g in the given format.
func (g *Graph) WriteAs(path string, format Format) error {
	text, err := g.Text(format)
	if err != nil {
		return err
	}
	return safefile.Write(path, []byte(text))
}

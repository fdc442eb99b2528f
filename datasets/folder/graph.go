package folder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/advice"

	"cfrlab/datasets/internal/source"
	"cfrlab/internal/names"
	"cfrlab/lib/dag"
)

// graphSetting is how the reader of a message chooses a graph.
var graphSetting = advice.Setting("--graph", "folder.Options.Graphs")

// graphExtensions are those under which a file named graph is taken for the folder's graph.
var graphExtensions = []string{"dagitty", "dot", "gv", "gml", "graphml", "bif", "txt", "csv", "json", "mmd"}

var errNoGraph = errors.New("no graph")

// readOwnGraph reads the graph that is saved in dir.
func readOwnGraph(dir string) (g *dag.Graph, path string, err error) {
	if path, err = findGraph(dir); err != nil {
		return nil, "", err
	}
	if _, err := source.Stat(path); err != nil {
		return nil, path, err
	}
	g, err = dag.Read(path)
	return g, path, err
}

// findGraph returns graph.dag, or else the one file that is named graph or ends in .dag.
func findGraph(dir string) (string, error) {
	if path := source.Find(dir, "graph.dag"); path != "" {
		return path, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var found []string
	for _, entry := range entries {
		stem, extension, _ := strings.Cut(strings.ToLower(entry.Name()), ".")
		if stem != "" && extension == "dag" || stem == "graph" && slices.Contains(graphExtensions, extension) {
			found = append(found, entry.Name())
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%s has %w, which chooses the columns of its labels: "+
			"save one there as graph.dag, or name one with %s", dir, errNoGraph, graphSetting)
	case 1:
		return filepath.Join(dir, found[0]), nil
	}
	return "", fmt.Errorf("%s has several graphs (%s): name one with %s", dir, names.List(found), graphSetting)
}

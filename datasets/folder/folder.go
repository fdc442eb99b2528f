package folder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// DefaultFree is the number of latents for what a user's images show beyond their labels.
const DefaultFree = 16

// Holds reports whether dir has a labels.csv.
func Holds(dir string) bool { return labelsIn(dir) != "" }

func labelsIn(dir string) string { return Find(dir, "labels.csv", "labels.tsv") }

// Open reads the images in dir that its labels.csv lists. The graph's variables are the columns that count.
func Open(ctx context.Context, dir string, o Options) (*Set, error) {
	var own *dag.Graph
	graphPath, unread := ownGraph(dir)
	if unread == nil {
		own, unread = dag.Read(graphPath)
	}
	g, err := o.Graph(own)
	if g == nil || err != nil {
		return nil, errors.Join(err, unread)
	}
	settings, err := readSettings(dir)
	if err != nil {
		return nil, err
	}
	whole, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	info := dataset.Info{Name: filepath.Base(whole), Free: *settings.Free, W: settings.Size[0], H: settings.Size[1]}
	if err := Locate(&info, dir, labelsIn(dir), Find(dir, dataset.SettingsFile), graphPath); err != nil {
		return nil, err
	}
	variables := g.Names()
	if g != own { // the set is then the same under every graph of these variables
		variables = slices.Sorted(slices.Values(variables))
	}
	items, err := readLabels(dir, variables, o, &info)
	if err != nil {
		return nil, err
	}
	for _, given := range settings.Variables {
		if v, err := names.Find("variable", given.Name, info.Names()); err == nil {
			given.Name = info.Variables[v].Name
			info.Variables[v] = given
		}
	}
	if info.Graph, err = g.Over(info.Names()); err != nil {
		return nil, err
	}
	return New(ctx, dir, info, items, o.Side)
}

// ownGraph finds graph.dag, or else the one file that is named graph or ends in .dag.
func ownGraph(dir string) (string, error) {
	if path := Find(dir, "graph.dag"); path != "" {
		return path, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var found []string
	for _, entry := range entries {
		stem, extension, _ := strings.Cut(strings.ToLower(entry.Name()), ".")
		if stem != "" && extension == "dag" || stem == "graph" && slices.Contains([]string{"dagitty", "dot", "gv", "gml", "graphml", "bif", "txt", "csv"}, extension) {
			found = append(found, entry.Name())
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%s has no graph, which chooses the columns of its labels: save one there as graph.dag, or name one with --graph", dir)
	case 1:
		return filepath.Join(dir, found[0]), nil
	}
	return "", fmt.Errorf("%s has several graphs (%s): name one with --graph", dir, names.List(found))
}

func readSettings(dir string) (s dataset.Settings, err error) {
	if path := Find(dir, dataset.SettingsFile); path != "" {
		text, err := ReadText(path)
		if err != nil {
			return s, err
		}
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		switch err = decoder.Decode(&s); {
		case s.Format > 1:
			err = fmt.Errorf("it is in format %d, of a newer cfrlab: upgrade this one", s.Format)
		case err != nil:
		case s.Size != [2]int{} && (min(s.Size[0], s.Size[1]) < 1 || max(s.Size[0], s.Size[1]) > MaxSide):
			err = fmt.Errorf("the size must be a width and a height from 1 to %d", MaxSide)
		case slices.ContainsFunc(s.Variables, func(v dataset.Variable) bool { return v.Scale <= 0 }):
			err = errors.New("each variable needs a scale above 0")
		}
		if err != nil {
			return s, fmt.Errorf("%s: %w", path, err)
		}
	}
	if s.Free == nil {
		s.Free = new(DefaultFree)
	}
	return s, nil
}

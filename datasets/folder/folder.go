// Package folder reads a data set of your own: a folder of images, a table of labels and a graph.
// Its [Set] also serves the published sets that come as image files.
//
// Start with [Open] in folder.go. rows.go matches the table's rows to the images, and set.go reads the images.
package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/datasets/internal/labels"
	"cfrlab/datasets/internal/source"
	"cfrlab/lib/dataset"
)

// DefaultFree is the number of latents for what a user's images show beyond their labels.
const DefaultFree = 16

// tableNames lists the names that a table of labels may have, in order of preference.
var tableNames = []string{"labels.csv", "labels.tsv", "metadata.csv", "metadata.jsonl"}

// Holds reports whether dir has a table of labels, such as labels.csv.
func Holds(dir string) bool { return len(findTables(dir)) > 0 }

// findTables returns the table in dir. If there is none, it returns those in the subfolders that are
// named for a split, such as train/metadata.csv, which is Hugging Face's layout.
func findTables(dir string) (paths []string) {
	if path := source.Find(dir, tableNames...); path != "" {
		return []string{path}
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed holds nothing that can be read
	for _, entry := range entries {
		if _, isSplit := splitWords[strings.ToLower(entry.Name())]; !isSplit {
			continue
		}
		if path := source.Find(filepath.Join(dir, entry.Name()), tableNames...); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// Open reads the images in dir that its table of labels lists. The graph's variables are the columns that count.
// The Notes of the set's Info say how the table was read.
func Open(ctx context.Context, dir string, o Options) (*Set, error) {
	tables := findTables(dir)
	if len(tables) == 0 {
		return nil, fmt.Errorf("%s has no table of labels: save one there as labels.csv", dir)
	}
	own, graphPath, unread := readOwnGraph(dir)
	g, err := o.Graph(own)
	if g == nil || err != nil {
		return nil, errors.Join(err, unread)
	}
	given, err := readSettings(dir)
	if err != nil {
		return nil, err
	}
	info := dataset.Info{Free: given.Free, W: given.Size[0], H: given.Size[1], RenderedOrder: given.renderedOrder()}
	if err := source.Record(&info, dir, slices.Concat(tables, []string{given.path, graphPath})...); err != nil {
		return nil, err
	}
	info.Name = filepath.Base(info.Dir)

	variables := g.Names()
	if g != own { // the set is then the same under every graph of these variables
		variables = slices.Sorted(slices.Values(variables))
	}
	if info.Graph, err = g.Over(variables); err != nil {
		return nil, err
	}
	r := newReader(dir, variables, given, &info)
	r.declaredSubject = cmp.Or(o.Subject, given.Subject)
	items, err := r.read(ctx, tables, o.SkipMissing)
	if err != nil {
		return nil, err
	}
	s, err := newSet(ctx, Listing{
		Dir: dir, Info: info, Items: items, SplitOrigin: r.splitOrigin, Side: o.Side, rendered: given.Rendered,
	})
	if err != nil {
		return nil, err
	}
	variablesNote := ""
	if s.info.Variables, variablesNote, err = labels.Describe(r.columns, s.items); err != nil {
		return nil, fmt.Errorf("%s: %w", info.Name, err)
	}
	s.info.Notes = append(s.info.Notes, variablesNote)
	s.info.Key = dataset.ContentKey(s)
	return s, nil
}

// Package folder reads a data set of your own: a folder of images, a table of labels and a graph.
// Its [Set] also serves the published sets that come as image files.
//
// Start with [Open] in folder.go. reader.go chooses the variables, rows.go matches the table's rows to the images,
// and set.go reads the images. classes.go reads a folder with no table, and table.go a table with no images.
package folder

import (
	"context"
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

var (
	// metadataNames are those of Hugging Face's tables.
	metadataNames = []string{"metadata.csv", "metadata.jsonl"}
	// tableNames lists the names that a table of labels may have, in order of preference.
	tableNames = append([]string{"labels.csv", "labels.tsv"}, metadataNames...)
)

func isMetadata(path string) bool {
	return slices.Contains(metadataNames, strings.ToLower(filepath.Base(path)))
}

// Holds reports whether dir has a table of labels, such as labels.csv.
func Holds(dir string) bool { return len(findTables(dir)) > 0 }

// findTables returns the table in dir, or those of its splits. If there are none, it looks in the subfolder data.
func findTables(dir string) []string {
	paths := tablesIn(dir)
	if data := source.Find(dir, "data"); len(paths) == 0 && data != "" {
		return tablesIn(data)
	}
	return paths
}

// tablesIn returns the table in dir. If there is none, it returns those in the subfolders that are
// named for a split, such as train/metadata.csv, which is Hugging Face's layout.
func tablesIn(dir string) (paths []string) {
	if path := source.Find(dir, tableNames...); path != "" {
		return []string{path}
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed holds nothing that can be read
	for _, entry := range entries {
		split, certain := splitOfFolder(entry.Name())
		if split == "" || !certain && !isSplitWord(entry.Name()) {
			continue
		}
		if path := source.Find(filepath.Join(dir, entry.Name()), tableNames...); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// Open reads the images in dir that its table of labels lists. The graph's variables are the columns that count.
// With no table, it reads a subfolder for each class. The Notes of the set's Info say how the folder was read.
func Open(ctx context.Context, dir string, o Options) (*Set, error) {
	r, err := newReader(dir, findTables(dir), o)
	if err != nil {
		return nil, err
	}
	items, err := r.readFolder(ctx)
	if err != nil {
		return nil, err
	}
	s, err := newSet(ctx, Listing{
		Dir: dir, Info: r.info, Items: items, SplitOrigin: r.splitOrigin, Side: o.Side, rendered: r.settings.Rendered,
	})
	if err != nil {
		return nil, err
	}
	if err := labels.Describe(r.columns, s.items, &s.info); err != nil {
		return nil, err
	}
	s.info.Key = dataset.ContentKey(s)
	return s, nil
}

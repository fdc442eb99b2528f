package folder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"cfrlab/internal/advice"

	"cfrlab/datasets/internal/labels"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// ErrNoImages matches the error of [Open] for a table that names no image in its folder. [OpenTable] reads one.
var ErrNoImages = errors.New(advice.Setting(
	"only graph test and ers --weights fitted take a table with no images",
	"a table with no images is read by datasets.LoadLabels or folder.OpenTable"))

// Table is labels with no images. It serves to test a graph and to fit its weights, and not to train a model.
type Table struct {
	info  dataset.Info
	items []dataset.Item
}

// Info describes the table. Its NoImages is true.
func (t *Table) Info() dataset.Info { return t.info }

// Len is the number of rows.
func (t *Table) Len() int { return len(t.items) }

// Item describes row i.
func (t *Table) Item(i int) dataset.Item { return t.items[i] }

// Image always fails.
func (t *Table) Image(int) (*picture.Image, error) {
	return nil, fmt.Errorf("%s is a table of labels: %w", t.info.Name, ErrNoImages)
}

// OpenTable reads labels as [Open] does, and no images. path is a file of CSV, TSV or JSON Lines, or a folder with
// a table. The dataset.json beside the table applies.
//
// The Graphs of the options choose the variables. With none, the graph beside the table does, or else every
// column that can be a variable is one. Every row is for training, unless the table gives it another split.
func OpenTable(ctx context.Context, path string, o Options) (*Table, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	dir, tables := filepath.Dir(path), []string{path}
	if stat.IsDir() {
		dir = path
		tables = findTables(dir)
	}
	if len(tables) == 0 {
		return nil, fmt.Errorf("%s has no table of labels: save one there as labels.csv", dir)
	}
	r, err := newReader(dir, tables, o)
	if err != nil {
		return nil, err
	}
	r.info.NoImages = true
	r.info.Validates = true // so that no rows are set aside for validation
	r.info.Free = 0
	if !stat.IsDir() {
		r.info.Name = filepath.Base(path)
	}
	if err := r.chooseVariables(ctx); err != nil {
		return nil, err
	}
	items, err := r.readTables(ctx)
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("%s has no row with every label", path)
	}
	r.settleTrainingRows(items)
	t := &Table{info: r.info, items: items}
	if err := labels.Describe(r.columns, items, &t.info); err != nil {
		return nil, err
	}
	t.info.Key = dataset.ContentKey(t)
	return t, nil
}

// settleTrainingRows notes how many rows are for training. If the table marks none so, all of them are.
func (r *reader) settleTrainingRows(items []dataset.Item) {
	isHeldOut := func(item dataset.Item) bool { return item.Test || item.Validation }
	training := len(slices.DeleteFunc(slices.Clone(items), isHeldOut))
	if 0 < training && training < len(items) {
		r.note("No images are read. The split is from %s. Rows: %d for training, and %d held out.",
			r.splitOrigin, training, len(items)-training)
		return
	}
	for i := range items {
		mark(&items[i], dataset.Train)
	}
	r.note("No images are read, and all %d rows are used.", len(items))
}

package datasets

import (
	"context"
	"errors"

	"cfrlab/datasets/folder"
	"cfrlab/lib/dataset"
)

// LoadLabels is [Load] for work that reads no image, such as a test of a graph. It also takes a table alone:
// a file of CSV, TSV or JSON Lines, or a folder with a table and no images. See [folder.OpenTable].
func LoadLabels(ctx context.Context, name string, options Options) (dataset.Set, error) {
	set, err := Load(ctx, name, options)
	if !errors.Is(err, folder.ErrNoImages) {
		return set, err
	}
	table, err := folder.OpenTable(ctx, name, options.Folder)
	if err != nil {
		return nil, err
	}
	reportNotes(ctx, table)
	return table, nil
}

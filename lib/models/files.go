package models

import (
	"context"
	"path/filepath"
	"slices"

	"cfrlab/internal/parallel"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// CounterfactualFiles writes the counterfactual of each file to out/<stem>.png.
// Take the files from [picture.ListFor].
func (m *Model) CounterfactualFiles(ctx context.Context, files []picture.File, out string, do dataset.Do) error {
	info := m.Config.Data.Info()
	task := progress.Start(ctx, "drawing counterfactuals", 0, len(files))
	for chunk := range slices.Chunk(files, neural.BatchSize) {
		images, err := picture.ReadFitted(ctx, chunk, info.W, info.H)
		if err != nil {
			return err
		}
		if images, err = m.Counterfactual(ctx, images, do); err != nil {
			return err
		}
		err = parallel.For(ctx, len(chunk), func(i int) error {
			defer task.Step()
			return images[i].Write(filepath.Join(out, chunk[i].Stem()+".png"))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

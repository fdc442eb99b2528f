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

// CounterfactualFiles writes the counterfactual of each file to out/<stem>.png; under
// several interventions, side by side. Take the files from [picture.ListFor].
func (m *Model) CounterfactualFiles(ctx context.Context, files []picture.File, out string, dos ...dataset.Do) error {
	info := m.Config.Data.Info()
	task := progress.Start(ctx, "drawing counterfactuals", 0, len(files))
	for chunk := range slices.Chunk(files, neural.BatchSize) {
		images, err := picture.ReadFitted(ctx, chunk, info.Frame, info.W, info.H)
		if err != nil {
			return err
		}
		strips, err := m.strips(ctx, images, dos)
		if err != nil {
			return err
		}
		err = parallel.For(ctx, len(chunk), func(i int) error {
			defer task.Step()
			return picture.Strip(strips[i]).Write(filepath.Join(out, chunk[i].Stem()+".png"))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// strips encodes a batch of images once, and returns each one's counterfactuals under all the interventions.
func (m *Model) strips(ctx context.Context, images []*picture.Image, dos []dataset.Do) ([][]*picture.Image, error) {
	info := m.Config.Data.Info()
	batch := neural.Pack(images, neural.BatchSize, info.W, info.H)
	defer neural.Free(batch)
	noise, err := m.Encode(ctx, batch)
	defer noise.Free()
	if err != nil {
		return nil, err
	}
	strips := make([][]*picture.Image, len(images))
	for k := range max(1, len(dos)) {
		drawn, err := m.pictures(ctx, noise, len(images), dos[k:min(k+1, len(dos))])
		if err != nil {
			return nil, err
		}
		for i, image := range drawn {
			strips[i] = append(strips[i], image)
		}
	}
	return strips, nil
}

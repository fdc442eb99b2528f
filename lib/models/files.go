package models

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"cfrlab/internal/parallel"
	"cfrlab/lib/dataset"
	"cfrlab/lib/guard"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// CheckOutputs returns the error that [Model.CounterfactualFiles] would give for its outputs, without training.
func (c Config) CheckOutputs(ctx context.Context, files []picture.File, out string) error {
	_, err := c.guardOutputs(ctx, files, out)
	return err
}

// guardOutputs protects the files and the data set, and checks that every output may be written.
func (c Config) guardOutputs(ctx context.Context, files []picture.File, out string) (*guard.Guard, error) {
	if holdsFilesOf(c.Data, out) {
		return nil, fmt.Errorf("%s holds files of the data set, which new images could change: name another", out)
	}
	ctx = guard.WithInputs(dataset.WithInputs(ctx, c.Data), picture.Paths(files)...)
	outputs := guard.New(ctx, picture.CounterfactualWork)
	err := parallel.For(ctx, len(files), func(i int) error { return outputs.Check(outputPath(out, files[i])) })
	return outputs, err
}

// holdsFilesOf reports whether any file of the set lies directly in the folder dir.
func holdsFilesOf(set dataset.Set, dir string) bool {
	target, err := os.Stat(dir)
	files := set.Info().Files
	if err != nil || files == nil {
		return false
	}
	folders := map[string]bool{}
	for _, path := range files() {
		folders[filepath.Dir(path)] = true
	}
	for folder := range folders {
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, target) {
			return true
		}
	}
	return false
}

func outputPath(out string, file picture.File) string { return filepath.Join(out, file.Stem()+".png") }

// CounterfactualFiles writes the counterfactual of each file to out/<stem>.png; under
// several interventions, side by side. Take the files from [picture.ListFor].
// It writes nothing if [guard] refuses any of the outputs.
func (m *Model) CounterfactualFiles(ctx context.Context, files []picture.File, out string, dos ...dataset.Do) error {
	outputs, err := m.Config.guardOutputs(ctx, files, out)
	if err != nil {
		return err
	}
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
			return outputs.Write(guard.File{Path: outputPath(out, chunk[i]), Data: picture.Strip(strips[i]).PNG()})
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

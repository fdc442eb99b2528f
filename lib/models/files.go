package models

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"cfrlab/internal/engine"
	"cfrlab/internal/parallel"
	"cfrlab/lib/dataset"
	"cfrlab/lib/guard"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// CheckOutputs returns the error that [CounterfactualFiles] would give for its outputs, before any work.
func CheckOutputs(ctx context.Context, set dataset.Set, files []picture.File, out string) error {
	_, err := guardOutputs(ctx, set, files, out)
	return err
}

// guardOutputs protects the files and the data set, and checks that every output may be written.
func guardOutputs(ctx context.Context, set dataset.Set, files []picture.File, out string) (*guard.Guard, error) {
	if holdsFilesOf(set, out) {
		return nil, fmt.Errorf("%s holds files of the data set, which new images could change: name another", out)
	}
	ctx = guard.WithInputs(dataset.WithInputs(ctx, set), picture.Paths(files)...)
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

// CounterfactualFiles writes a model's counterfactual of each file to out/<stem>.png; under several interventions,
// side by side. The files are cropped and resized as the images of set are. Take them from [picture.ListFor].
// It writes nothing if [guard] refuses any of the outputs.
func CounterfactualFiles(
	ctx context.Context, g Generator, set dataset.Set, files []picture.File, out string, dos ...dataset.Do,
) error {
	outputs, err := guardOutputs(ctx, set, files, out)
	if err != nil {
		return err
	}
	return DrawFiles(ctx, g, set, files, dos, func(file picture.File, drawn *picture.Image) error {
		return outputs.Write(guard.File{Path: outputPath(out, file), Data: drawn.PNG()})
	})
}

// DrawFiles is [CounterfactualFiles] with each result handed to use, which is called concurrently.
func DrawFiles(
	ctx context.Context, g Generator, set dataset.Set, files []picture.File, dos []dataset.Do,
	use func(file picture.File, drawn *picture.Image) error,
) error {
	info := set.Info()
	task := progress.Start(ctx, "drawing counterfactuals", 0, len(files))
	for chunk := range slices.Chunk(files, engine.BatchSize) {
		images, err := picture.ReadFitted(ctx, chunk, info.Frame, info.W, info.H)
		if err != nil {
			return err
		}
		for i, file := range chunk {
			images[i].Name = file.Name
		}
		strips, err := strips(ctx, g, images, dos)
		if err != nil {
			return err
		}
		err = parallel.For(ctx, len(chunk), func(i int) error {
			defer task.Step()
			return use(chunk[i], picture.Strip(strips[i]))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// strips encodes a batch of images once, and returns each one's counterfactuals under all the interventions.
func strips(ctx context.Context, g Generator, images []*picture.Image, dos []dataset.Do) ([][]*picture.Image, error) {
	batch := engine.Pack(images, engine.BatchSize, images[0].W, images[0].H)
	defer engine.Free(batch)
	byIntervention, err := namedPictures(ctx, g, batch, namesOfImages(images), dos)
	if err != nil {
		return nil, err
	}
	byImage := make([][]*picture.Image, len(images))
	for _, drawn := range byIntervention {
		for i, image := range drawn {
			byImage[i] = append(byImage[i], image)
		}
	}
	return byImage, nil
}

package dataset

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"cfrlab/internal/parallel"
	"cfrlab/internal/sheet"
	"cfrlab/lib/guard"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// graphComment is the first line of an exported graph.
const graphComment = "# Written by cfrlab with these images.\n"

// WithInputs returns a context under which no file of the set is replaced: see [guard.WithInputs].
func WithInputs(ctx context.Context, set Set) context.Context {
	files := set.Info().Files
	if files == nil {
		return ctx
	}
	return guard.WithInputs(ctx, files()...)
}

// Export writes every image into dir as a PNG file. It then writes graph.dag, the [Settings] and labels.csv,
// whose columns are the file, its split and each variable in raw units.
// It writes nothing if [guard] refuses any of these files.
func Export(ctx context.Context, set Set, dir string) error {
	info := set.Info()
	dir = filepath.Clean(dir) // as it is in the paths of the files, where "" is the working folder
	if info.Dir != "" && (within(dir, info.Dir) || within(info.Dir, dir)) {
		return fmt.Errorf("%s and %s overlap: name another folder, so that no image is overwritten", info.Dir, dir)
	}
	names := exportNames(set)
	settings, err := exportSettings(info)
	if err != nil {
		return err
	}
	labels := guard.File{Path: filepath.Join(dir, "labels.csv"), Data: exportLabels(set, names)}
	texts := []guard.File{
		{Path: filepath.Join(dir, "graph.dag"), Data: []byte(graphComment + info.Graph.String())},
		{Path: filepath.Join(dir, SettingsFile), Data: settings},
		labels,
	}
	png := func(i int) ([]byte, error) {
		image, err := set.Image(i)
		if err != nil {
			return nil, err
		}
		return image.PNG(), nil
	}

	outputs := guard.New(WithInputs(ctx, set), "data")
	for _, text := range texts {
		if err := outputs.CheckContent(text.Path, func() ([]byte, error) { return text.Data, nil }); err != nil {
			return err
		}
	}
	err = parallel.For(ctx, set.Len(), func(i int) error {
		return outputs.CheckContent(filepath.Join(dir, names[i]), func() ([]byte, error) { return png(i) })
	})
	if err != nil {
		return err
	}

	// An export that is interrupted must not leave new images under an earlier export's labels.
	if old, err := os.ReadFile(labels.Path); err == nil && !bytes.Equal(old, labels.Data) {
		if err := os.Remove(labels.Path); err != nil {
			return err
		}
	}
	task := progress.Start(ctx, "writing "+info.Name, 0, set.Len())
	err = parallel.For(ctx, set.Len(), func(i int) error {
		data, err := png(i)
		if err != nil {
			return err
		}
		defer task.Step()
		return outputs.Write(guard.File{Path: filepath.Join(dir, names[i]), Data: data})
	})
	if err != nil {
		return err
	}
	return outputs.Write(texts...)
}

// exportNames names each image's file. a.jpg becomes a.png, or a.jpg.png if a.png is taken.
func exportNames(set Set) []string {
	names := make([]string, set.Len())
	taken := map[string]bool{}
	for i := range names {
		file := picture.File{Name: set.Item(i).Name}
		names[i] = file.Stem() + ".png"
		if taken[names[i]] {
			names[i] = file.Name + ".png"
		}
		taken[names[i]] = true
	}
	return names
}

func exportSettings(info Info) ([]byte, error) {
	settings := Settings{Format: 1, Size: [2]int{info.W, info.H}, Free: &info.Free, Variables: info.Variables}
	text, err := json.MarshalIndent(settings, "", "  ")
	return append(text, '\n'), err
}

func exportLabels(set Set, names []string) []byte {
	info := set.Info()
	header := []string{"file", "split"}
	for _, name := range info.Names() {
		header = append(header, sheet.Text(name))
	}
	rows := [][]string{header}
	for i, name := range names {
		item := set.Item(i)
		split := Train
		if item.Test {
			split = Test
		} else if info.Validates && item.Validation {
			split = Validation
		}
		row := []string{sheet.Text(name), string(split)}
		for _, label := range item.Labels {
			row = append(row, sheet.Number(label))
		}
		rows = append(rows, row)
	}
	return sheet.Encode(rows)
}

// within reports whether inner, which need not exist, is the folder outer or lies in it.
func within(inner, outer string) bool {
	target, err := os.Stat(outer)
	if err != nil {
		return false
	}
	for _, dir := range guard.Folders(inner) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, target) {
			return true
		}
	}
	return false
}

package dataset

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"cfrlab/internal/names"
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
// whose columns are the file, its split, its subject if the set has any, and each variable.
// A number is in raw units, and a category is its word.
// It writes nothing if [guard] refuses any of these files.
func Export(ctx context.Context, set Set, dir string) error {
	info := set.Info()
	dir = filepath.Clean(dir) // as it is in the paths of the files, where "" is the working folder
	if info.Dir != "" && (within(dir, info.Dir) || within(info.Dir, dir)) {
		return fmt.Errorf("%s and %s overlap: name another folder, so that no image is overwritten", info.Dir, dir)
	}
	files := exportNames(set)
	labels := guard.File{Path: filepath.Join(dir, "labels.csv"), Data: exportLabels(set, files)}
	graph := guard.File{Path: filepath.Join(dir, "graph.dag"), Data: []byte(graphComment + info.Graph.String())}
	settings := guard.File{Path: filepath.Join(dir, SettingsFile)}
	digests := make([]string, set.Len()) // png fills these in
	png := func(i int) ([]byte, error) {
		image, err := set.Image(i)
		if err != nil {
			return nil, err
		}
		data := image.PNG()
		digest := sha256.Sum256(data)
		digests[i] = string(digest[:])
		return data, nil
	}

	outputs := guard.New(WithInputs(ctx, set), "data")
	for _, text := range []guard.File{graph, labels} {
		if err := outputs.CheckContent(text.Path, func() ([]byte, error) { return text.Data, nil }); err != nil {
			return err
		}
	}
	// The settings depend on every image, so they are made this early only if the guard has to compare them.
	err := outputs.CheckContent(settings.Path, func() ([]byte, error) {
		err := parallel.For(ctx, set.Len(), func(i int) error {
			_, err := png(i)
			return err
		})
		if err != nil {
			return nil, err
		}
		return exportSettings(set, digests)
	})
	if err != nil {
		return err
	}
	err = parallel.For(ctx, set.Len(), func(i int) error {
		return outputs.CheckContent(filepath.Join(dir, files[i]), func() ([]byte, error) { return png(i) })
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
		return outputs.Write(guard.File{Path: filepath.Join(dir, files[i]), Data: data})
	})
	if err != nil {
		return err
	}
	if settings.Data, err = exportSettings(set, digests); err != nil {
		return err
	}
	return outputs.Write(graph, settings, labels)
}

// exportNames names each image's file. a.jpg becomes a.png, or a.jpg.png if a.png is taken.
func exportNames(set Set) []string {
	files := make([]string, set.Len())
	taken := map[string]bool{}
	for i := range files {
		file := picture.File{Name: set.Item(i).Name}
		files[i] = file.Stem() + ".png"
		if taken[files[i]] {
			files[i] = file.Name + ".png"
		}
		taken[files[i]] = true
	}
	return files
}

func exportSettings(set Set, digests []string) ([]byte, error) {
	info := set.Info()
	settings := Settings{Format: 1, Size: [2]int{info.W, info.H}, Free: &info.Free, Variables: info.Variables}
	settings.Subject = subjectHeader(set)
	if _, rendered := set.(Simulator); rendered {
		settings.Rendered = RenderedChecksum(digests)
	}
	text, err := json.MarshalIndent(settings, "", "  ")
	return append(text, '\n'), err
}

// subjectHeader names the column of subjects so that no variable has its name. It is "" for a set with no subjects.
func subjectHeader(set Set) string {
	if !HasSubjects(set) {
		return ""
	}
	header := "subject"
	for slices.ContainsFunc(set.Info().Names(), func(name string) bool { return names.Fold(name) == header }) {
		header += "_id"
	}
	return header
}

func exportLabels(set Set, files []string) []byte {
	info := set.Info()
	header := []string{"file", "split"}
	subject := subjectHeader(set)
	if subject != "" {
		header = append(header, subject)
	}
	for _, name := range info.Names() {
		header = append(header, sheet.Text(name))
	}
	rows := [][]string{header}
	for i, name := range files {
		item := set.Item(i)
		split := Train
		if item.Test {
			split = Test
		} else if info.Validates && item.Validation {
			split = Validation
		}
		row := []string{sheet.Text(name), string(split)}
		if subject != "" {
			row = append(row, sheet.Text(item.Subject))
		}
		for v, label := range item.Labels {
			cell := sheet.Number(label)
			if word, found := info.Variables[v].Word(label); found && info.Variables[v].IsCategory() {
				cell = sheet.Text(word)
			}
			row = append(row, cell)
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

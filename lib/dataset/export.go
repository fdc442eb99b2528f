package dataset

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"cfrlab/internal/parallel"
	"cfrlab/internal/safefile"
	"cfrlab/internal/sheet"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// Export writes every image into dir as a PNG, the graph as graph.dag, the [Settings], and last
// labels.csv: the file, its split and a column per variable in raw units.
func Export(ctx context.Context, set Set, dir string) error {
	// The graph comes first, and marks the folder as one that a later export may replace.
	const mark = "# Written by cfrlab with these images.\n"
	info, graph, labels := set.Info(), filepath.Join(dir, "graph.dag"), filepath.Join(dir, "labels.csv")
	if old, _ := os.ReadFile(graph); !strings.HasPrefix(string(old), mark) {
		for _, path := range []string{graph, labels, filepath.Join(dir, SettingsFile)} {
			if _, err := os.Lstat(path); err == nil {
				return fmt.Errorf("%s is there already, and cfrlab did not write it: name another folder", path)
			}
		}
	}
	if err := safefile.Write(graph, []byte(mark+info.Graph.String())); err != nil {
		return err
	}
	settings, err := json.MarshalIndent(Settings{1, [2]int{info.W, info.H}, &info.Free, info.Variables}, "", "  ")
	if err == nil {
		err = safefile.Write(filepath.Join(dir, SettingsFile), append(settings, '\n'))
	}
	if err != nil {
		return err
	}
	rows, taken := make([][]string, 1+set.Len()), map[string]bool{}
	files := make([]string, set.Len())
	for i := range files {
		// a.jpg becomes a.png, unless that name is another image's.
		if files[i] = (picture.File{Name: set.Item(i).Name}).Stem() + ".png"; taken[files[i]] {
			files[i] = set.Item(i).Name + ".png"
		}
		taken[files[i]] = true
	}
	rows[0] = []string{"file", "split"}
	for _, name := range info.Names() {
		rows[0] = append(rows[0], sheet.Text(name))
	}
	task := progress.Start(ctx, "writing "+info.Name, 0, set.Len())
	err = parallel.For(ctx, set.Len(), func(i int) error {
		item, split := set.Item(i), Train
		if item.Test {
			split = Test
		} else if info.Validates && item.Validation {
			split = Validation
		}
		rows[1+i] = []string{sheet.Text(files[i]), string(split)}
		for _, label := range item.Labels {
			rows[1+i] = append(rows[1+i], sheet.Number(label))
		}
		image, err := set.Image(i)
		if err != nil {
			return err
		}
		defer task.Step()
		return image.Write(filepath.Join(dir, files[i]))
	})
	if err != nil {
		return err
	}
	return safefile.Write(labels, sheet.Encode(rows))
}

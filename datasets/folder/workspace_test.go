package folder_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/datasets/folder"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// workspace is a folder that a test fills.
type workspace struct {
	testing.TB
	dir string
}

func newWorkspace(t testing.TB, graph string) workspace {
	w := workspace{TB: t, dir: t.TempDir()}
	w.write("graph.dag", graph)
	return w
}

func (w workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w workspace) write(name, content string) {
	testkit.OK(w, os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	testkit.OK(w, os.WriteFile(w.path(name), []byte(content), 0o666))
}

// imageOf returns a PNG file of 8×6 pixels whose content follows from a text.
func imageOf(text string) string {
	m := picture.White(8, 6)
	sum := sha256.Sum256([]byte(text))
	copy(m.Pix, sum[:])
	return string(m.PNG())
}

// images writes a different image under each name.
func (w workspace) images(names ...string) {
	for _, name := range names {
		w.write(name, imageOf(name))
	}
}

func (w workspace) open(labels string, o folder.Options) (*folder.Set, error) {
	w.write("Labels.CSV", labels)
	return folder.Open(w.Context(), w.dir, o)
}

func (w workspace) mustOpen(labels string) *folder.Set {
	w.Helper()
	set, err := w.open(labels, folder.Options{})
	testkit.OK(w, err)
	return set
}

func (w workspace) refuses(labels string, phrases ...string) {
	w.Helper()
	_, err := w.open(labels, folder.Options{})
	testkit.Fails(w, err, phrases...)
}

// numbered returns format with each number from 0 to n-1.
func numbered(format string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}

// table returns a header and n rows.
func table(header string, n int, row func(i int) string) string {
	lines := []string{header}
	for i := range n {
		lines = append(lines, row(i))
	}
	return strings.Join(lines, "\n") + "\n"
}

func notes(set dataset.Set) string { return strings.Join(set.Info().Notes, "\n") }

func itemNamed(t testing.TB, set dataset.Set, name string) dataset.Item {
	t.Helper()
	for i := range set.Len() {
		if set.Item(i).Name == name {
			return set.Item(i)
		}
	}
	t.Fatalf("the set has no %s", name)
	return dataset.Item{}
}

// splits returns the split of each image, by its name.
func splits(set dataset.Set) map[string]dataset.Split {
	of := map[string]dataset.Split{}
	for _, split := range []dataset.Split{dataset.Train, dataset.Validation, dataset.Test} {
		for _, i := range dataset.Select(set, split, 0) {
			of[set.Item(i).Name] = split
		}
	}
	return of
}

package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
	"cfrlab/internal/store"
	"cfrlab/internal/version"
)

// Checkout returns the clone of cfrlab that the working folder is in, or "".
func Checkout() string {
	dir, err := os.Getwd()
	if err != nil {
		return ""
	}
	for !holdsModule(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// commit names the library's source, as [version.Commit] does that of a binary.
func (l *Lab) commit() string {
	if !l.inCheckout {
		return version.Commit()
	}
	cmd := exec.Command("git", "describe", "--always", "--abbrev=40", "--exclude=*", "--dirty=+changes")
	cmd.Dir = l.source
	commit, _ := cmd.Output() // empty for a copy that git does not track
	return strings.TrimSpace(string(commit))
}

// holdsModule reports whether dir has cfrlab's go.mod.
func holdsModule(dir string) bool {
	text, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	words := strings.Fields(string(text))
	return len(words) > 1 && words[0] == "module" && words[1] == "cfrlab"
}

// unpack returns a folder that holds the embedded source. Each version of the source has its own.
func unpack(ctx context.Context, source fs.FS) (string, error) {
	part := setup.Part{
		Name:    "source",
		Title:   "the library's source",
		Install: func(_ context.Context, dir string) error { return os.CopyFS(dir, source) },
	}
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(source, path)
		part.Pin += path + store.Hash(content)
		part.Files = append(part.Files, path)
		return err
	})
	if err != nil {
		return "", err
	}
	return part.Ensure(ctx)
}

// Course lists the notebooks that come with the library.
func (l *Lab) Course() ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(l.source, "notebooks"))
	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".ipynb" {
			paths = append(paths, filepath.Join(l.source, "notebooks", entry.Name()))
		}
	}
	return paths, err
}

// copyCourse adds to dir the notebooks that it lacks. It never replaces one.
func (l *Lab) copyCourse(dir string) error {
	course, err := l.Course()
	if err != nil {
		return err
	}
	for _, path := range course {
		target := filepath.Join(dir, filepath.Base(path))
		if _, err := os.Lstat(target); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		content, err := os.ReadFile(path)
		if err == nil {
			err = safefile.Write(target, content)
		}
		if err != nil {
			return fmt.Errorf("cannot copy the course: %w", err)
		}
	}
	return nil
}

// Package source finds and opens the files that a data set is read from. It is all in source.go.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/sheet"
	"cfrlab/lib/dataset"
)

const maxTextBytes = 256 << 20

// Find returns the first of the paths below dir that is there, in any letter case, or "".
func Find(dir string, paths ...string) string {
	entries, _ := os.ReadDir(dir) // what cannot be listed holds nothing that can be read
	for _, wanted := range paths {
		first, rest, deeper := strings.Cut(wanted, "/")
		for _, entry := range entries {
			if !strings.EqualFold(entry.Name(), first) {
				continue
			}
			found := filepath.Join(dir, entry.Name())
			if deeper {
				found = Find(found, rest)
			}
			if found != "" {
				return found
			}
		}
	}
	return ""
}

// Stat refuses all but an ordinary file, or a link to one. Opening a pipe would wait for ever.
func Stat(path string) (os.FileInfo, error) {
	stat, err := os.Stat(path)
	if err == nil && !stat.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a folder, a pipe or a device: it must be an ordinary file", path)
	}
	return stat, err
}

// ReadText passes a text file to read, and puts the file's name before any error. It refuses a file past 256 MiB.
func ReadText(path string, read func(io.Reader) error) error {
	stat, err := Stat(path)
	if err != nil {
		return err
	}
	if stat.Size() > maxTextBytes {
		return fmt.Errorf("%s is past the limit of %d MiB for a table of labels", path, maxTextBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := read(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// EachLine passes each line of a text file to visit, with its number. The bytes are valid only during the call.
func EachLine(ctx context.Context, path string, visit func(number int, line []byte) error) error {
	return ReadText(path, func(file io.Reader) error {
		lines := sheet.NewLines(file)
		for number := 1; ctx.Err() == nil; number++ {
			line, err := lines.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			if err := visit(number, line); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// Record sets the Dir and the Files of info. Paths that are empty are left out.
func Record(info *dataset.Info, dir string, paths ...string) error {
	var files []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		file, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	info.Dir = dir
	info.Files = func() []string { return slices.Clone(files) }
	return nil
}

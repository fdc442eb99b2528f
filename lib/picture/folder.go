package picture

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/parallel"
)

// File is an image file that [List] found.
type File struct {
	Path string // where to read it
	Name string // its identity: the path below the listed folder, with slashes
}

// Stem is the name without its extension.
func (f File) Stem() string { return strings.TrimSuffix(f.Name, path.Ext(f.Name)) }

var extensions = []string{".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp"}

// List returns the file at root, or the images in the folder root and its
// subfolders, in order of name. Hidden files and other kinds of file are passed
// over. It reads each header, so that most broken files are found before any work.
func List(root string) ([]File, error) {
	return list(root, nil)
}

// ListExcept is [List] without the images in the folder other, which may lie
// anywhere below root. If other is root itself, or lies outside it, nothing is left out.
func ListExcept(root, other string) ([]File, error) {
	skip, _ := os.Stat(other) // a folder that is not there holds nothing to leave out
	return list(root, skip)
}

// Names is [List] without a look inside any file.
func Names(root string) ([]File, error) { return walk(root, nil) }

func list(root string, skip fs.FileInfo) ([]File, error) {
	files, err := walk(root, skip)
	for i := 0; i < len(files) && err == nil; i++ {
		_, _, err = Size(files[i].Path)
	}
	return files, err
}

func walk(root string, skip fs.FileInfo) ([]File, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []File{{root, filepath.Base(root)}}, nil
	}
	var files []File
	var descend func(dir string, above []fs.FileInfo) error
	descend = func(dir string, above []fs.FileInfo) error {
		entries, err := os.ReadDir(filepath.Join(root, dir))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			file := File{filepath.Join(root, dir, entry.Name()), path.Join(dir, entry.Name())}
			if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX" {
				continue
			}
			// Data sets are often linked in, so follow links, but not round a loop.
			if !entry.Type().IsRegular() {
				if info, err := os.Stat(file.Path); err == nil && info.IsDir() {
					if !slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
						err = descend(file.Name, append(above, info))
					}
					if err != nil {
						return err
					}
					continue
				}
			}
			if slices.Contains(extensions, strings.ToLower(path.Ext(file.Name))) {
				files = append(files, file)
			}
		}
		return nil
	}
	if err := descend("", []fs.FileInfo{info, skip}); err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no image (%s)", root, strings.Join(extensions, " "))
	}
	return files, nil
}

// ReadFitted reads files, crops each with frame if that is set, and [Image.Fit]s it to w×h.
func ReadFitted(ctx context.Context, files []File, frame func(*Image) *Image, w, h int) ([]*Image, error) {
	return parallel.Map(ctx, len(files), func(i int) (*Image, error) {
		m, err := Read(files[i].Path)
		if err != nil {
			return nil, err
		}
		if frame != nil {
			m = frame(m)
		}
		return m.Fit(w, h), nil
	})
}

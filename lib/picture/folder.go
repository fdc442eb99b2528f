package picture

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/parallel"
)

// ErrNoImage matches the error for a folder that has no image to list.
var ErrNoImage = errors.New("no image (PNG, JPEG, GIF, BMP, TIFF, WebP, PBM, PGM or PPM)")

// File is an image file that [List] found.
type File struct {
	Path string // where to read it
	Name string // its identity: the path below the listed folder, with slashes
}

// Stem is the name without its extension.
func (f File) Stem() string { return strings.TrimSuffix(f.Name, path.Ext(f.Name)) }

// List returns the file at root, or the images in the folder root and its subfolders, in order of name.
// Hidden files and files that are not images are passed over. It reads each header, so that most broken files, and
// all images in a format that [Read] lacks, are reported before any work.
func List(root string) ([]File, error) {
	return list(root, nil)
}

// ListExcept is [List] without the images in the folder other, which may lie
// anywhere below root. If other is root itself, or lies outside it, nothing is left out.
//
// A root with other below it is one that holds its own outputs. So the [Derived] images in its other subfolders
// are left out too, unless there are no others.
func ListExcept(root, other string) ([]File, error) {
	skip, _ := os.Stat(other) // a folder that is not there holds nothing to leave out
	files, err := list(root, skip)
	if err != nil || other == "" || !liesBelow(other, root) {
		return files, err
	}
	return withoutEarlierOutputs(files), nil
}

// Names is [List] without the check of each header. It includes images in a format that [Read] refuses.
func Names(root string) ([]File, error) { return walk(root, nil) }

// list is [List] without the subfolder skip, which may be nil.
func list(root string, skip fs.FileInfo) ([]File, error) {
	files, err := walk(root, skip)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if _, _, err := Size(file.Path); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func walk(root string, skip fs.FileInfo) ([]File, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []File{{Path: root, Name: filepath.Base(root)}}, nil
	}
	w := walker{root: root}
	if err := w.addFolder("", []fs.FileInfo{info, skip}); err != nil {
		return nil, err
	}
	if len(w.files) == 0 {
		return nil, fmt.Errorf("%s holds %w", root, ErrNoImage)
	}
	return w.withoutConvertedOriginals(), nil
}

// walker collects the image files below a folder.
type walker struct {
	root       string
	files      []File
	unreadable []int // the indices of the files whose format has no decoder
}

// addFolder adds the images in and below dir, a path from the root. Data sets are often linked in, so it follows
// links. It stays out of the excluded folders: those above dir, which would be a loop, and the one to skip.
func (w *walker) addFolder(dir string, excluded []fs.FileInfo) error {
	entries, err := os.ReadDir(filepath.Join(w.root, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX" {
			continue
		}
		file := File{Path: filepath.Join(w.root, dir, entry.Name()), Name: path.Join(dir, entry.Name())}
		folder := folderInfo(file.Path, entry)
		if folder == nil {
			w.addIfImage(file)
			continue
		}
		if slices.ContainsFunc(excluded, func(other fs.FileInfo) bool { return os.SameFile(other, folder) }) {
			continue
		}
		if err := w.addFolder(file.Name, append(excluded, folder)); err != nil {
			return err
		}
	}
	return nil
}

// folderInfo describes the folder that an entry is, or links to. It is nil for anything else.
func folderInfo(path string, entry fs.DirEntry) fs.FileInfo {
	if entry.Type().IsRegular() {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return info
	}
	return nil
}

func (w *walker) addIfImage(file File) {
	format := formatByName(file.Name)
	// Medical scanners name their files like IM0001 or 1.2.840.7, so only the content can tell.
	if format == nil && strings.Trim(path.Ext(file.Name), ".0123456789") == "" {
		format = sniff(file.Path)
	}
	if format == nil {
		return
	}
	if format.decode == nil {
		w.unreadable = append(w.unreadable, len(w.files))
	}
	w.files = append(w.files, file)
}

// sniff returns the format of a file by its content, or nil if it is not an image.
func sniff(path string) *format {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	found := formatByContent(file)
	if found == netpbm {
		// Its signatures are so short that a note may start with one.
		if _, err := netpbmConfig(file); err != nil {
			return nil
		}
	}
	return found
}

// withoutConvertedOriginals leaves out each unreadable file that has a readable copy, as a.heic has in a.png.
func (w *walker) withoutConvertedOriginals() []File {
	if len(w.unreadable) == 0 {
		return w.files
	}
	isUnreadable := func(i int) bool {
		_, found := slices.BinarySearch(w.unreadable, i)
		return found
	}
	readableStems := map[string]bool{}
	for i, file := range w.files {
		if !isUnreadable(i) {
			readableStems[file.Stem()] = true
		}
	}
	var kept []File
	for i, file := range w.files {
		converted := readableStems[file.Stem()] || readableStems[file.Name]
		if !isUnreadable(i) || !converted {
			kept = append(kept, file)
		}
	}
	return kept
}

// ReadFitted reads files in parallel. It crops each with frame, unless that is nil, and calls [Image.Fit] on it.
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

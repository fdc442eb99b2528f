package folder

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"cfrlab/internal/sheet"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// Find returns the first of the paths below dir that is there, in any letter case, or "".
func Find(dir string, paths ...string) string {
	for _, wanted := range paths {
		first, rest, deeper := strings.Cut(wanted, "/")
		entries, _ := os.ReadDir(dir) // what cannot be listed holds nothing that can be read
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

// Locate records in info the folder that a set is read from, and the files that it reads. Empty paths are left out.
// [New] adds the images.
func Locate(info *dataset.Info, dir string, paths ...string) error {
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
	info.Dir = dir
	info.Files = func() []string { return slices.Clone(files) }
	return err
}

// ReadText returns a text file, and refuses one past 256 MiB.
func ReadText(path string) (string, error) {
	const limit = 256 << 20
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	if stat, err := file.Stat(); err != nil || stat.Size() > limit {
		return "", cmp.Or(err, fmt.Errorf("%s is past the limit of 256 MiB for a table of labels", path))
	}
	data, err := io.ReadAll(io.LimitReader(file, limit))
	if err != nil {
		return "", err
	}
	text, err := sheet.Decode(string(data))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// index finds the image that a cell names.
type index struct {
	files []picture.File
	// byBase lists the files by their folded name, with and without its extension.
	byBase map[string][]int32
}

// fold also joins accents to their letters, which macOS stores apart.
func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func newIndex(dir string) (*index, error) {
	files, err := picture.Names(dir)
	x := &index{files, map[string][]int32{}}
	for i, file := range files {
		for _, name := range []string{file.Name, file.Stem()} {
			base := fold(path.Base(name))
			x.byBase[base] = append(x.byBase[base], int32(i))
		}
	}
	return x, err
}

var absolute = regexp.MustCompile(`^([A-Za-z]:)?/`)

// find returns the files that a cell may mean: by their path below the folder, in any letter case, without
// their extension or the folders that they start with, or by an absolute path from before the folder was moved.
func (x *index) find(cell string) (best []int32) {
	cell = path.Clean(strings.ReplaceAll(cell, `\`, "/"))
	folded, top := fold(cell), 1
	for _, i := range x.byBase[path.Base(folded)] {
		name, stem, score := fold(x.files[i].Name), fold(x.files[i].Stem()), 0
		switch {
		case x.files[i].Name == cell:
			return []int32{i}
		case name == folded || stem == folded:
			score = 2
		case strings.HasSuffix(name, "/"+folded) || strings.HasSuffix(stem, "/"+folded):
			score = 1
		case absolute.MatchString(cell) && strings.HasSuffix(folded, "/"+name):
			score = len(name)
		}
		if score > top {
			best, top = nil, score
		}
		if score == top {
			best = append(best, i)
		}
	}
	return best
}

package folder

import (
	"path"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"cfrlab/lib/picture"
)

// noImage is the number of an image that is not there.
const noImage = -1

// match is the images that a cell may mean. image is noImage if there is none, and other is unless there are several.
type match struct {
	image, other int32
	wholePath    bool // the cell is the whole path below the folder, and not only its end
}

var noMatch = match{image: noImage, other: noImage}

func (m match) unique() bool { return m.image != noImage && m.other == noImage }

// index finds the image that a cell names, in a time that does not grow with the number of images.
type index struct {
	files   []picture.File
	derived []bool // for each file: see [picture.Derived]
	// byEnding holds each file under every ending of its folded path, with and without the extension:
	// a/b.png under a/b.png, a/b, b.png and b.
	byEnding map[string]match
	// byName holds, under their exact paths, the files whose folded paths are the same as another's.
	byName map[string]int32
}

// foldPath ignores letter case, and joins accents to their letters, which macOS stores apart.
func foldPath(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func newIndex(files []picture.File) *index {
	x := &index{files: files, byEnding: make(map[string]match, 2*len(files)), byName: map[string]int32{}}
	x.derived = picture.Derived(files)
	for i, file := range files {
		name := foldPath(file.Name)
		for _, ending := range []string{name, strings.TrimSuffix(name, path.Ext(name))} {
			x.add(ending, int32(i), true)
			for strings.Contains(ending, "/") {
				_, ending, _ = strings.Cut(ending, "/")
				x.add(ending, int32(i), false)
			}
		}
	}
	return x
}

// add records that an ending names an image. A whole path takes precedence over the end of a longer one.
// After that, an original takes precedence over the corrupted images and counterfactuals of its name.
func (x *index) add(ending string, image int32, wholePath bool) {
	m, found := x.byEnding[ending]
	switch {
	case !found || wholePath && !m.wholePath:
		x.byEnding[ending] = match{image: image, other: noImage, wholePath: wholePath}
	case wholePath != m.wholePath || image == m.image: // a file with no extension is added twice
	case x.derived[image] != x.derived[m.image]:
		if !x.derived[image] {
			x.byEnding[ending] = match{image: image, other: noImage, wholePath: wholePath}
		}
	default:
		m.other = image
		x.byEnding[ending] = m
		if wholePath {
			x.byName[x.files[m.image].Name] = m.image
			x.byName[x.files[image].Name] = image
		}
	}
}

var absolutePath = regexp.MustCompile(`^([A-Za-z]:)?/`)

func cleanPath(cell string) string { return path.Clean(strings.ReplaceAll(cell, `\`, "/")) }

// find returns the images that a cell may mean. A cell gives the path below the folder or the end of it, in any
// letter case, and with or without the extension. It may also be an absolute path from before the folder was moved.
func (x *index) find(cell string) match {
	cell = cleanPath(cell)
	if image, found := x.byName[cell]; found {
		return match{image: image, other: noImage, wholePath: true}
	}
	if m, found := x.byEnding[foldPath(cell)]; found {
		return m
	}
	if absolutePath.MatchString(cell) {
		m, _ := x.findBelowPrefix(cell)
		return m
	}
	return noMatch
}

// findBelowPrefix drops the fewest leading folders of a clean path that leave the whole path of an image.
func (x *index) findBelowPrefix(cell string) (m match, prefix string) {
	for rest := cell; strings.Contains(rest, "/"); {
		_, rest, _ = strings.Cut(rest, "/")
		if m = x.byEnding[foldPath(rest)]; !m.wholePath {
			continue
		}
		if image, found := x.byName[rest]; found {
			m = match{image: image, other: noImage, wholePath: true}
		}
		return m, strings.TrimSuffix(cell, rest)
	}
	return noMatch, ""
}

// commonPrefix returns the folders, such as CheXpert-v1.0/, that all the cells start with and no image does.
func (x *index) commonPrefix(cells []string) string {
	prefix := ""
	for _, cell := range cells {
		if x.find(cell).image != noImage {
			return ""
		}
		if prefix == "" {
			_, prefix = x.findBelowPrefix(cleanPath(cell))
		}
	}
	for _, cell := range cells {
		if !strings.HasPrefix(cleanPath(cell), prefix) {
			return ""
		}
	}
	return prefix
}

package folder

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/advice"

	"cfrlab/datasets/internal/labels"
	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// classVariable names the variable of a set with one folder for each class, unless a graph names it.
const classVariable = "label"

// ErrNoLabels matches the error of [Open] for a folder that has neither a table nor a subfolder for each class.
var ErrNoLabels = errors.New("no labels were found")

// classImage is an image whose folders give its class and its split.
type classImage struct {
	name     string
	class    string
	splitDir string // the folders of its path without the class, which may name a split
}

// listClasses returns the images of a folder that has a subfolder for each class, as in train/cat/1.png.
func (r *reader) listClasses() ([]classImage, error) {
	files, err := picture.Names(r.dir)
	if errors.Is(err, picture.ErrNoImage) {
		return nil, ErrNoLabels
	}
	if err != nil {
		return nil, err
	}
	images, strays := keepUsualDepth(classesByPath(files))
	var classes labels.Spellings
	for _, image := range images {
		classes.Add(image.class)
	}
	switch count := len(classes.Words()); {
	case count < 2:
		return nil, ErrNoLabels
	case count > dataset.MaxCategories:
		return nil, fmt.Errorf("%s has a folder for each of %d classes, and the limit for a category is %d. "+
			"Use fewer, or give other labels in a labels.csv", r.dir, count, dataset.MaxCategories)
	}
	r.note("There is no table, so the name of each image's folder is its class.")
	return images, r.reportStrays(strays, images[0].name)
}

// classesByPath reads the class of each image from its path. It leaves out the images that cfrlab made from others.
// The class is the innermost folder, or the one above if the innermost ones are all splits, as in cat/train/1.png.
func classesByPath(files []picture.File) (images []classImage) {
	derived := picture.Derived(files)
	innerAreSplits := true
	for i, file := range files {
		if derived[i] {
			continue
		}
		images = append(images, classImage{name: file.Name})
		if dir := path.Dir(file.Name); dir != "." && !isSplitWord(path.Base(dir)) {
			innerAreSplits = false
		}
	}
	for i, image := range images {
		above, inner := path.Split(path.Dir(image.name))
		switch {
		case innerAreSplits && above != "":
			images[i].class = path.Base(above)
			images[i].splitDir = inner
		case !innerAreSplits && inner != ".":
			images[i].class = inner
			images[i].splitDir = above
		}
	}
	return images
}

// keepUsualDepth returns the images that have a class and lie as deep as most do, and the names of the others.
// A folder named for a split, such as a test/ of unlabelled images, has no say in the depth.
func keepUsualDepth(all []classImage) (images []classImage, strays []string) {
	depthOf := func(image classImage) int { return strings.Count(image.name, "/") }
	counts := map[int]int{}
	for _, image := range all {
		if image.class != "" && !isSplitWord(image.class) {
			counts[depthOf(image)]++
		}
	}
	usual := 0
	for _, depth := range slices.Sorted(maps.Keys(counts)) {
		if counts[depth] > counts[usual] {
			usual = depth
		}
	}
	for _, image := range all {
		if image.class != "" && depthOf(image) == usual {
			images = append(images, image)
		} else {
			strays = append(strays, image.name)
		}
	}
	return images, strays
}

// reportStrays notes the images that have no class. Those in a subfolder are an error, unless they are to be skipped.
func (r *reader) reportStrays(strays []string, usual string) error {
	if len(strays) == 0 {
		return nil
	}
	inSubfolder := slices.IndexFunc(strays, func(name string) bool { return strings.Contains(name, "/") })
	if inSubfolder >= 0 && !r.options.SkipMissing {
		return fmt.Errorf("%s has no table, so folders give the classes, as for %s. Images at another depth "+
			"have no class: %d, such as %s. Move them, or leave them out with %s",
			r.dir, usual, len(strays), strays[inSubfolder],
			advice.Setting("--skip-missing", "folder.Options.SkipMissing"))
	}
	r.note("Images outside the folders of the classes, which are not used: %d, such as %s.", len(strays), strays[0])
	return nil
}

// readClasses returns an item for each image, whose one label is its class.
func (r *reader) readClasses(images []classImage) ([]dataset.Item, error) {
	variables := r.info.Graph.Names()
	if len(variables) != 1 {
		return nil, fmt.Errorf("%s has no table, so its one variable is the name of each image's folder, "+
			"but the graph has %s: give those labels in a labels.csv", r.dir, names.List(variables))
	}
	if err := (Options{Subject: r.declaredSubject()}).RefuseSubject(r.dir); err != nil {
		return nil, err
	}
	for _, declared := range r.settings.Variables {
		if names.Fold(declared.Name) != names.Fold(variables[0]) {
			return nil, fmt.Errorf("%s names %q, but the one variable is %q",
				r.settings.path, declared.Name, variables[0])
		}
	}
	column := r.newColumn(variables[0], func(row int) string { return filepath.Join(r.dir, images[row].name) })
	if column.Declared.Kind == "" && column.Declared.Binary == nil {
		column.Declared.Kind = labels.KindCategory
	}
	column.Separator = ',' // so that a point in a number is a decimal point
	splitDirs := make([]string, len(images))
	for i, image := range images {
		column.Cells = append(column.Cells, labels.Keep(image.class))
		splitDirs[i] = image.splitDir
	}
	r.columns = []*labels.Column{column}
	if err := labels.Read(r.columns, r.settings.Decimal); err != nil {
		return nil, err
	}
	items := make([]dataset.Item, len(images))
	for i, image := range images {
		if math.IsNaN(column.Values[i]) {
			return nil, fmt.Errorf("%s: the name of its folder says that its class is not known: "+
				"rename the folder, or move it away", column.Where(i))
		}
		items[i] = dataset.Item{Name: image.name, Labels: []float64{column.Values[i]}}
	}
	r.splitByFolders(items, splitDirs, make([]bool, len(items)))
	return items, nil
}

package picture

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"cfrlab/lib/guard"
)

// The works, in the sense of [guard.New], that derive an image file from each input file.
const (
	CorruptWork        = "corrupt"
	CounterfactualWork = "counterfactual"
)

// Write saves m as a PNG file, creating its folder. It refuses to replace
// a file unless an earlier Write made it and nobody has changed it since.
func (m *Image) Write(path string) error {
	err := m.Save(context.Background(), path)
	return guard.WithRemedy(err, "call Save(guard.Force(ctx), path) in place of Write(path)")
}

// Save is [Image.Write] under a context, which may be one from [guard.Force].
func (m *Image) Save(ctx context.Context, path string) error {
	return guard.New(ctx, "image").Write(guard.File{Path: path, Data: m.PNG()})
}

// Paths returns the path of each file.
func Paths(files []File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// ListFor is [List] for work that writes <stem>.png under the folder out. It refuses two inputs of one stem.
//
// If out lies inside root, the outputs of earlier runs are left out of the list. Any other image in out is an
// error, because it would be either overwritten or dropped from the inputs.
func ListFor(root, out string) ([]File, error) {
	out = filepath.Clean(out) // as it is in the paths of the outputs, where "" is the working folder
	inputDir := root
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		inputDir = filepath.Dir(root)
	}
	if sameFile(inputDir, out) {
		return nil, fmt.Errorf("the output folder %s holds the input: name another, so that no image is lost", out)
	}
	if err := checkOnlyOutputs(root, out); err != nil {
		return nil, err
	}
	files, err := ListExcept(root, out)
	if err != nil {
		return nil, err
	}
	byStem := make(map[string]File, len(files))
	for _, file := range files {
		if other, taken := byStem[file.Stem()]; taken {
			return nil, fmt.Errorf("%s and %s would both be written as %s.png: rename one",
				other.Path, file.Path, file.Stem())
		}
		byStem[file.Stem()] = file
	}
	return files, nil
}

// checkOnlyOutputs returns an error if out lies inside root, and holds an image that no earlier run wrote.
func checkOnlyOutputs(root, out string) error {
	files, err := Names(root)
	if err != nil {
		return err
	}
	isOut := map[string]bool{} // by the name of a folder below root
	derived := Derived(files)
	for i, file := range files {
		for dir := path.Dir(file.Name); dir != "."; dir = path.Dir(dir) {
			if _, known := isOut[dir]; !known {
				isOut[dir] = sameFile(filepath.Join(root, dir), out)
			}
			if isOut[dir] && !derived[i] {
				return fmt.Errorf("the output folder %s lies in %s and holds %s, which cfrlab has no record of "+
					"writing. It counts as an input, and is never replaced: name a new folder", out, root, file.Path)
			}
		}
	}
	return nil
}

// Derived reports, for each file, whether it is recorded as a corrupted image or a counterfactual that cfrlab wrote.
func Derived(files []File) []bool {
	derived := make([]bool, len(files))
	worksByFolder := map[string]map[string]string{}
	for i, file := range files {
		dir, name := filepath.Split(file.Path)
		if worksByFolder[dir] == nil {
			worksByFolder[dir] = guard.WorksIn(dir)
		}
		work := worksByFolder[dir][name]
		derived[i] = work == CorruptWork || work == CounterfactualWork
	}
	return derived
}

// withoutEarlierOutputs leaves out the [Derived] images in the subfolders of a listing, if it has any other images.
func withoutEarlierOutputs(files []File) []File {
	var kept []File
	for i, derived := range Derived(files) {
		if !derived || path.Dir(files[i].Name) == "." {
			kept = append(kept, files[i])
		}
	}
	if len(kept) == 0 {
		return files
	}
	return kept
}

// liesBelow reports whether dir, which need not exist, lies inside the folder root and is not root itself.
func liesBelow(dir, root string) bool {
	isRoot := func(folder string) bool { return sameFile(folder, root) }
	return !isRoot(dir) && slices.ContainsFunc(guard.Folders(dir), isRoot)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

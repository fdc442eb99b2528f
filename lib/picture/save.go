package picture

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"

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
	for _, file := range files {
		for dir := path.Dir(file.Name); dir != "."; dir = path.Dir(dir) {
			if _, known := isOut[dir]; !known {
				isOut[dir] = sameFile(filepath.Join(root, dir), out)
			}
			if isOut[dir] && !derived(file) {
				return fmt.Errorf("the output folder %s lies in %s and holds the input %s, which is never replaced: "+
					"name a new folder", out, root, file.Path)
			}
		}
	}
	return nil
}

func derived(file File) bool {
	work := guard.WorkOf(file.Path)
	return work == CorruptWork || work == CounterfactualWork
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

package picture

import (
	"fmt"
	"os"
	"path/filepath"

	"cfrlab/internal/safefile"
)

// Write saves m as a PNG file, creating its folder.
func (m *Image) Write(path string) error {
	return safefile.Write(path, m.PNG())
}

// ListFor is [List] for work that writes <stem>.png under the folder out. It
// leaves out of the list what lies in out, and refuses work in which one output
// would replace another, or an input.
func ListFor(root, out string) ([]File, error) {
	outInfo, _ := os.Stat(out) // a folder that is not there yet holds no input
	files, err := list(root, outInfo)
	if err != nil {
		return nil, err
	}
	byStem := make(map[string]File, len(files))
	for _, file := range files {
		if other, taken := byStem[file.Stem()]; taken {
			return nil, fmt.Errorf("%s and %s would both be written as %s.png: rename one", other.Path, file.Path, file.Stem())
		}
		byStem[file.Stem()] = file
	}
	inputDir := root
	if files[0].Path == root {
		inputDir = filepath.Dir(root)
	}
	if inputInfo, err := os.Stat(inputDir); err == nil && os.SameFile(inputInfo, outInfo) {
		return nil, fmt.Errorf("the output folder %s holds the input: name another, so that no image is overwritten", out)
	}
	return files, nil
}

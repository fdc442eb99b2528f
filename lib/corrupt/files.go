package corrupt

import (
	"context"
	"path/filepath"
	"strconv"
	"sync"

	"cfrlab/internal/parallel"
	"cfrlab/lib/guard"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// Files corrupts the image file or folder in to out/<kind>/<severity>/<stem>.png, and returns the number of
// files written. It writes nothing if [guard] refuses any of them. A grey image stays grey.
func Files(ctx context.Context, in, out string, kinds []Kind, severities []int, seed int64) (int, error) {
	severities, err := CheckSeverities(severities...)
	if err != nil {
		return 0, err
	}
	files, err := picture.ListFor(in, out)
	if err != nil {
		return 0, err
	}
	var folders []outputFolder
	for _, kind := range kinds {
		for _, severity := range severities {
			dir := filepath.Join(out, kind.Name, strconv.Itoa(severity))
			folders = append(folders, outputFolder{dir: dir, kind: kind, severity: severity, seed: seed})
		}
	}
	outputs := guard.New(guard.WithInputs(ctx, picture.Paths(files)...), picture.CorruptWork)
	err = eachOutput(ctx, files, folders, outputs.CheckContent)
	if err != nil {
		return 0, err
	}
	task := progress.Start(ctx, "corrupting", 0, len(files)*len(folders))
	err = eachOutput(ctx, files, folders, func(path string, png func() ([]byte, error)) error {
		data, err := png()
		if err != nil {
			return err
		}
		defer task.Step()
		return outputs.Write(guard.File{Path: path, Data: data})
	})
	if err != nil {
		return 0, err
	}
	return len(files) * len(folders), nil
}

// outputFolder receives every image under one corruption and severity.
type outputFolder struct {
	dir      string
	kind     Kind
	severity int
	seed     int64
}

// visitor is given the path of an output, and a function that makes its content.
type visitor func(path string, png func() ([]byte, error)) error

// eachOutput visits each file in each folder. It holds one input in memory at a time,
// and spreads that input's folders over the cores. An input is read only if a visit asks for content.
func eachOutput(ctx context.Context, files []picture.File, folders []outputFolder, visit visitor) error {
	for _, file := range files {
		read := sync.OnceValues(func() (*picture.Image, error) { return picture.Read(file.Path) })
		err := parallel.For(ctx, len(folders), func(k int) error {
			folder := folders[k]
			return visit(filepath.Join(folder.dir, file.Stem()+".png"), func() ([]byte, error) {
				clean, err := read()
				if err != nil {
					return nil, err
				}
				corrupted, err := folder.kind.matching(clean).Apply(ctx, clean, folder.severity, folder.seed, file.Name)
				if err != nil {
					return nil, err
				}
				return corrupted.PNG(), nil
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

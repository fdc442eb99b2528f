package corrupt

import (
	"context"
	"path/filepath"
	"strconv"

	"cfrlab/internal/parallel"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// Files corrupts the image file or folder in to out/<kind>/<severity>/<stem>.png,
// and returns the number of files written.
func Files(ctx context.Context, in, out string, kinds []Kind, severities []int, seed int64) (int, error) {
	severities, err := CheckSeverities(severities...)
	if err != nil {
		return 0, err
	}
	files, err := picture.ListFor(in, out)
	if err != nil {
		return 0, err
	}
	cells := len(kinds) * len(severities)
	task := progress.Start(ctx, "corrupting", 0, len(files)*cells)
	// One image at a time bounds memory; its cells fill the cores.
	for _, file := range files {
		m, err := picture.Read(file.Path)
		if err != nil {
			return 0, err
		}
		err = parallel.For(ctx, cells, func(cell int) error {
			kind, severity := kinds[cell/len(severities)], severities[cell%len(severities)]
			corrupted, err := kind.Apply(ctx, m, severity, seed, file.Name)
			if err != nil {
				return err
			}
			defer task.Step()
			return corrupted.Write(filepath.Join(out, kind.Name, strconv.Itoa(severity), file.Stem()+".png"))
		})
		if err != nil {
			return 0, err
		}
	}
	return len(files) * cells, nil
}

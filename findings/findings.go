// Package findings holds the studies that docs/findings.md reports, so that a lesson can open them
// without training. The command "make findings" measures them again. All of the code is in findings.go.
package findings

import (
	"archive/zip"
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"io/fs"

	"cfrlab/internal/names"
	"cfrlab/lib/results"
)

//go:embed *.zip margins.json
var files embed.FS

// Names lists the studies.
func Names() []string {
	return []string{"pendulum", "pendulum-inception", "morpho-mnist", "yale-b", "portraits-beard", "portraits-smile"}
}

// Open returns one of the studies.
func Open(ctx context.Context, name string) (*results.Study, error) {
	folder, err := Files(name)
	if err != nil {
		return nil, err
	}
	return results.Read(ctx, folder)
}

// Files returns the results.csv and the summary.json of one of the studies. os.CopyFS writes them to a folder.
func Files(name string) (fs.FS, error) {
	i, err := names.Find("study", name, Names())
	if err != nil {
		return nil, err
	}
	archive, err := files.ReadFile(Names()[i] + ".zip")
	if err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
}

// Margins returns the margins of the constrained SCM-VAE on Pendulum, and the verdict on claim C7.
func Margins() (*results.MarginSurvey, error) {
	text, err := files.ReadFile("margins.json")
	if err != nil {
		return nil, err
	}
	survey := new(results.MarginSurvey)
	if err := json.Unmarshal(text, survey); err != nil {
		return nil, err
	}
	return survey, nil
}

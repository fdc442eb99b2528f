// Package findings holds the studies that docs/findings.md reports, so that a lesson can open them
// without training. The command "make findings" measures them again. All of the code is in findings.go.
package findings

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"

	"cfrlab/internal/names"
	"cfrlab/lib/results"
)

//go:embed */results.csv */summary.json margins.json
var files embed.FS

// Names lists the studies.
func Names() []string { return []string{"pendulum", "pendulum-inception", "morpho-mnist"} }

// Open returns one of the studies.
func Open(ctx context.Context, name string) (*results.Study, error) {
	i, err := names.Find("study", name, Names())
	if err != nil {
		return nil, err
	}
	folder, err := fs.Sub(files, Names()[i])
	if err != nil {
		return nil, err
	}
	return results.Read(ctx, folder)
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

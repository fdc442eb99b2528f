package features

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"cfrlab/lib/frechet"
	"cfrlab/lib/picture"
)

// Comparison is a Fréchet distance with what it was measured on.
type Comparison struct {
	Distance   float64 `json:"distance"`
	Features   string  `json:"features"` // the extractor's name, or "npy"
	N          int     `json:"n"`        // the smaller of Sizes
	Sizes      [2]int  `json:"sizes"`
	Dimensions int     `json:"dimensions"`
}

// Compare measures the distance between two image folders, or between two .npy
// matrices of features. It calls open only for images, once both folders are found fit.
func Compare(ctx context.Context, a, b string, open func() (Extractor, error)) (Comparison, error) {
	isMatrix := func(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npy") }
	if isMatrix(a) != isMatrix(b) {
		return Comparison{}, fmt.Errorf("cannot compare %s with %s: give two image folders or two .npy files", a, b)
	}
	c, paths, read := Comparison{Features: "npy"}, []string{a, b}, ReadNPY
	if !isMatrix(a) {
		files := map[string][]picture.File{}
		for _, path := range paths {
			var err error
			if files[path], err = picture.List(path); err != nil {
				return c, err
			}
			if err := frechet.TooFew(len(files[path])); err != nil {
				return c, fmt.Errorf("%s: %w", path, err)
			}
		}
		extractor, err := open()
		if err != nil {
			return c, err
		}
		c.Features = extractor.Name()
		read = func(path string) ([][]float64, error) { return OfFiles(ctx, extractor, files[path]) }
	}
	var fitted [2]*frechet.Gaussian
	for i, path := range paths {
		rows, err := read(path)
		if err != nil {
			return c, err
		}
		if fitted[i], err = frechet.Fit(rows); err != nil {
			return c, fmt.Errorf("%s: %w", path, err)
		}
		c.Sizes[i], c.Dimensions = len(rows), len(rows[0])
	}
	c.N = min(c.Sizes[0], c.Sizes[1])
	var err error
	c.Distance, err = fitted[0].Distance(fitted[1])
	return c, err
}

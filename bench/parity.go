package main

import (
	"fmt"
	"image/jpeg"
	"log"
	"math"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/inception"
	"cfrlab/lib/picture"
)

// parity holds Inception's features and the FID of two folders to pytorch-fid's, and returns a table.
func parity(python string, gpu bool) string {
	dir, on := must(os.MkdirTemp("", "cfrlab-bench")), backend.Go
	defer func() { _ = os.RemoveAll(dir) }()
	if gpu {
		on = backend.CUDA
	}
	const n = 24
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	must(0, os.Mkdir(b, 0o777))
	var inputs []*picture.Image
	for i, image := range must(corrupt.Images(ctx, must(dataset.Sample(ctx, data, 2*n)), "frost", 2)) {
		if image = image.Fit(40+37*(i%n), 400-15*(i%n)); i < n {
			must(0, image.Write(filepath.Join(a, fmt.Sprintf("%02d.png", i))))
			inputs = append(inputs, image)
			continue
		}
		file := must(os.Create(filepath.Join(b, fmt.Sprintf("%02d.JPEG", i))))
		must(0, jpeg.Encode(file, image.NRGBA(), nil))
		must(0, file.Close())
	}
	table := "\n| against pytorch-fid, on 24 PNG and 24 JPEG files of mixed sizes | an image's features differ by at most | FID differs by |\n|---|---|---|\n"
	for _, c := range [][2]string{{"the default weights", must(inception.Find(ctx, "")).Path}, {"pytorch-fid's variant, on random weights that it saved", filepath.Join(dir, "random.pth")}} {
		must(0, os.WriteFile(filepath.Join(dir, "weights"), []byte(c[1]), 0o666))
		theirs, worst := measure(dir, python, "bench/peers/main.py", "parity", dir, "cpu").Values, 0.0
		network := must(features.OpenInception(ctx, c[1], on))
		for i, row := range must(features.Of(ctx, network, inputs)) {
			worst = max(worst, floats.Distance(row, theirs[i*len(row):][:len(row)], 2)/floats.Norm(row, 2))
		}
		gap := math.Abs(must(features.Compare(ctx, a, b, func() (features.Extractor, error) { return network, nil })).Distance/theirs[len(theirs)-1] - 1)
		if table += fmt.Sprintf("| %s | %.0e | %.0e |\n", c[0], worst, gap); !(worst < 1e-3 && gap < 1e-3) {
			log.Panic("Inception does not match its peer:", table)
		}
	}
	return table
}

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

const (
	// parityImages is the number of images in each of the two folders.
	parityImages = 24
	// featureTolerance bounds the distance of an image's features from the peer's, over their length.
	featureTolerance = 1e-4
	// distanceTolerance is wider, because Go and libjpeg round the pixels of the JPEG files differently.
	distanceTolerance = 1e-3
)

const parityHeader = `
| against PyTorch, on 24 PNG and 24 JPEG files of mixed sizes | an image's features differ by at most | ` +
	`the distance differs by |
|---|---|---|
`

// parityCase is one extractor, with the arguments of the Python program that runs its peer.
type parityCase struct {
	title  string
	choice features.Choice
	peer   []string
}

// parity compares each pretrained extractor's features, and the Fréchet distance
// of two folders, with those of its peer. It returns a table.
func parity(python string) string {
	dir := must(os.MkdirTemp("", "cfrlab-bench"))
	defer func() { _ = os.RemoveAll(dir) }()
	must(0, os.Setenv("CFRLAB_STORE", filepath.Join(dir, "store"))) // so that no feature is an earlier run's
	pngs, jpegs := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	images := writeParityFolders(pngs, jpegs)
	table := parityHeader
	for _, c := range parityCases(dir) {
		must(0, os.WriteFile(filepath.Join(dir, "weights"), []byte(c.choice.Weights), 0o666))
		// The peer gives the features of the PNG files, row after row, and last the distance.
		theirs := measure(dir, python, c.peer...).Values
		extractor := must(c.choice.Open(ctx, nil, backend.Go))
		featureError := 0.0
		for i, row := range must(features.Of(ctx, extractor, images)) {
			theirRow := theirs[i*len(row):][:len(row)]
			featureError = max(featureError, floats.Distance(row, theirRow, 2)/floats.Norm(row, 2))
		}
		ours := must(features.Evaluation{Features: extractor}.Compare(ctx, pngs, jpegs))
		distanceError := math.Abs(ours.Distance/theirs[len(theirs)-1] - 1)
		table += fmt.Sprintf("| %s | %.0e | %.0e |\n", c.title, featureError, distanceError)
		if !(featureError < featureTolerance && distanceError < distanceTolerance) {
			log.Panic("an extractor does not match its peer:", table)
		}
	}
	return table
}

func parityCases(dir string) []parityCase {
	pytorchFID := []string{"bench/peers/main.py", "parity", dir, "cpu"}
	return []parityCase{{
		title:  "InceptionV3 in pytorch-fid, on the default weights",
		choice: features.Choice{Name: "inception", Weights: must(inception.Find(ctx, inception.Default)).Path},
		peer:   pytorchFID,
	}, {
		title:  "pytorch-fid's variant, on random weights that it saved",
		choice: features.Choice{Name: "inception", Weights: filepath.Join(dir, "random.pth")},
		peer:   pytorchFID,
	}, {
		title:  "DINOv2 in transformers",
		choice: features.Choice{Name: "dinov2"},
		peer:   []string{"bench/peers/fid.py", "dinov2", dir},
	}, {
		title:  "ResNet-18 in timm",
		choice: features.Choice{Name: "resnet18"},
		peer:   []string{"bench/peers/fid.py", "resnet18", dir},
	}}
}

// writeParityFolders fills one folder with PNG files and one with JPEG files, and returns the images of the first.
// They run from 40×400 to 891×55 pixels, so each axis is both enlarged and shrunk.
func writeParityFolders(pngs, jpegs string) []*picture.Image {
	const severity = 2
	frosted := must(corrupt.Images(ctx, must(dataset.Sample(ctx, data, 2*parityImages)), "frost", severity))
	must(0, os.Mkdir(jpegs, 0o777))
	var images []*picture.Image
	for i := range parityImages {
		w, h := 40+37*i, 400-15*i
		images = append(images, frosted[i].Fit(w, h))
		must(0, images[i].Write(filepath.Join(pngs, fmt.Sprintf("%02d.png", i))))

		file := must(os.Create(filepath.Join(jpegs, fmt.Sprintf("%02d.JPEG", i))))
		must(0, jpeg.Encode(file, frosted[parityImages+i].Fit(w, h).NRGBA(), nil))
		must(0, file.Close())
	}
	return images
}

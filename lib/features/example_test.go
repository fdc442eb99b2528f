package features_test

import (
	"context"
	"fmt"

	"cfrlab/lib/features"
	"cfrlab/lib/nb"
	"cfrlab/lib/picture"
)

func ExampleNew() {
	meanRed := func(pixel *picture.Image) []float64 { return []float64{float64(pixel.Pix[0])} }
	red := nb.Must(features.New("red", 1, 1, meanRed))
	whiteAndBlack := []*picture.Image{picture.White(8, 8), picture.New(8, 8)}
	fmt.Println(nb.Must(features.Of(context.Background(), red, whiteAndBlack)))
	// Output:
	// [[255] [0]]
}

func ExampleEvaluation_Compare() {
	evaluation := features.Evaluation{}
	fmt.Println(nb.Must(evaluation.Compare(context.Background(), "testdata/foreign.npz", "testdata/foreign.npz")))
	// Output:
	// Fréchet distance 0 (npy features, d = 2, N = unknown and unknown)
}

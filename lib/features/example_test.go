package features_test

import (
	"context"
	"fmt"

	"cfrlab/lib/features"
	"cfrlab/lib/nb"
	"cfrlab/lib/picture"
)

func ExampleNew() {
	red := nb.Must(features.New("red", 1, 1, func(m *picture.Image) []float64 { return []float64{float64(m.Pix[0])} }))
	fmt.Println(nb.Must(features.Of(context.Background(), red, []*picture.Image{picture.White(8, 8), picture.New(8, 8)})))
	// Output:
	// [[255] [0]]
}

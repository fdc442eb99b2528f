package corrupt_test

import (
	"context"
	"fmt"

	"cfrlab/lib/corrupt"
	"cfrlab/lib/nb"
	"cfrlab/lib/picture"
)

func ExampleImages() {
	image := &picture.Image{W: 2, H: 1, Pix: []byte{0, 0, 0, 255, 255, 255}}
	faded := nb.Must(corrupt.Images(context.Background(), []*picture.Image{image}, "contrast", 1))
	fmt.Printf("%d\n", faded[0].Pix)
	// Output:
	// [76 76 76 178 178 178]
}

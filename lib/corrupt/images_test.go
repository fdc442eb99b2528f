package corrupt_test

import (
	"context"
	"fmt"
	"math/rand/v2"

	"cfrlab/lib/corrupt"
	"cfrlab/lib/picture"
)

func ExampleKind_Images() {
	lessRed := corrupt.New("less red", func(m *picture.Image, severity int, _ *rand.Rand) {
		m.Pix[0] -= byte(severity)
	})
	clean := []*picture.Image{{W: 1, H: 1, Pix: []uint8{255, 128, 0}}}
	corrupted, err := lessRed.Images(context.Background(), clean, 5)
	fmt.Printf("%v %v %v\n", clean[0].Pix, corrupted[0].Pix, err)
	// Output: [255 128 0] [250 128 0] <nil>
}

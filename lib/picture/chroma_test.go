package picture

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestVectorColourAgreesWithScalar(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	for w := 1; w < 100; w++ {
		noise, n := make([]uint8, 400), w/2+3
		_, _ = source.Read(noise)
		var lines [2][]int32
		var pixels [2][]uint8
		for k := range 2 {
			lines[k], pixels[k] = make([]int32, 2*n), make([]uint8, 3*w)
		}
		blend(lines[0], noise, noise[1:])
		blendScalar(lines[1], noise, noise[1:])
		toRGB(pixels[0], noise[3*w:4*w], lines[1], lines[1][n:], [2]int32{8, 7})
		toRGBScalar(pixels[1], noise[3*w:4*w], lines[1], lines[1][n:], [2]int32{8, 7})
		if !slices.Equal(lines[0], lines[1]) || !slices.Equal(pixels[0], pixels[1]) {
			t.Fatal("they differ at a width of", w)
		}
	}
}

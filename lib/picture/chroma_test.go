package picture

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestVectorColourAgreesWithScalar(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	for width := 1; width < 100; width++ {
		noise := make([]uint8, 400)
		_, _ = source.Read(noise)
		samples := width/2 + 3
		vectorRows, rows := make([]int32, 2*samples), make([]int32, 2*samples)
		blend(vectorRows, noise, noise[1:])
		blendScalar(rows, noise, noise[1:])
		if !slices.Equal(vectorRows, rows) {
			t.Fatal("blend differs at a width of", width)
		}

		luma, blue, red := noise[3*width:4*width], rows[:samples], rows[samples:]
		got, want := make([]uint8, 3*width), make([]uint8, 3*width)
		toRGB(got, luma, blue, red, rounding420)
		toRGBScalar(want, luma, blue, red, rounding420)
		if !slices.Equal(got, want) {
			t.Fatal("toRGB differs at a width of", width)
		}
		videoToRGB(got, luma, blue, red)
		videoToRGBScalar(want, luma, blue, red)
		if !slices.Equal(got, want) {
			t.Fatal("videoToRGB differs at a width of", width)
		}
	}
}

package corrupt_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/picture"
)

func TestNamesToTrainOnHaveOneSpelling(t *testing.T) {
	for want, given := range map[string][]string{
		"[]":                nil,
		"[generic fog]":     {"Fog", "generic", "fog"},
		"[noise]":           {"speckle_noise", "impulse_noise", "shot_noise", "gaussian_noise"},
		"[papers]":          append(corrupt.Names(corrupt.Papers()), "noise"),
		"[all]":             {"papers", "spatter", "saturate", "gaussian_blur"},
		"[snow brightness]": {"brightness", "snow"},
	} {
		if got := fmt.Sprint(corrupt.ShortNames(testkit.Must(corrupt.ForTraining(given...)))); got != want {
			t.Errorf("%v is %s, want %s", given, got, want)
		}
	}
	_, err := corrupt.ForTraining("attack")
	testkit.Fails(t, err, "cannot train on the attack")
	_, err = corrupt.Named("generic")
	testkit.Fails(t, err, "generic")
}

func TestGenericFollowsItsNameAndKeepsGreyAtAnySize(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	unchanged := 0
	const trials = 400
	for trial := range trials {
		m := picture.New(1+rng.IntN(40), 1+rng.IntN(40))
		for pixel := range slices.Chunk(m.Pix, 3) {
			copy(pixel, bytes.Repeat([]byte{uint8(rng.IntN(256))}, 3))
		}
		before := slices.Clone(m.Pix)
		apply := func() *picture.Image {
			return testkit.Must(corrupt.Generic.Grey().Apply(t.Context(), m, 5, 0, fmt.Sprint(trial)))
		}
		got := apply()
		if !bytes.Equal(got.Pix, apply().Pix) || !bytes.Equal(m.Pix, before) || len(got.Pix) != len(before) {
			t.Fatalf("%d×%d: two runs differ, or the input or its size changed", m.W, m.H)
		}
		for pixel := range slices.Chunk(got.Pix, 3) {
			if pixel[0] != pixel[1] || pixel[0] != pixel[2] {
				t.Fatalf("%d×%d: a grey image has the colour %v", m.W, m.H, pixel)
			}
		}
		if bytes.Equal(got.Pix, before) {
			unchanged++
		}
	}
	if unchanged > trials/10 {
		t.Errorf("%d of %d images are unchanged", unchanged, trials)
	}
}

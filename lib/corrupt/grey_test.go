package corrupt_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/picture"
)

func isGrey(m *picture.Image) bool {
	for i, level := range m.Pix {
		if level != m.Pix[i-i%3] {
			return false
		}
	}
	return true
}

func TestGreyImagesStayGreyAndColourOnesAreAsBefore(t *testing.T) {
	colour, grey := random(40, 33), random(40, 33)
	for i := range grey.Pix {
		grey.Pix[i] = grey.Pix[i-i%3]
	}
	for _, kind := range corrupt.All() {
		for severity := 1; severity <= corrupt.Severities; severity++ {
			both := testkit.Must(kind.Images(t.Context(), []*picture.Image{grey, colour}, severity))
			if !isGrey(both[0]) || isGrey(both[1]) {
				t.Errorf("%s %d coloured a grey image, or made a colour one grey", kind.Name, severity)
			}
			if unchanged := bytes.Equal(both[0].Pix, grey.Pix); unchanged != (kind.Name == "saturate") {
				t.Errorf("%s %d: unchanged is %v", kind.Name, severity, unchanged)
			}
		}
		if kind.Grey().Key() == kind.Key() {
			t.Errorf("%s has the same key on grey images", kind.Name)
		}
	}

	in, out := filepath.Join(t.TempDir(), "grey.png"), t.TempDir()
	testkit.OK(t, os.WriteFile(in, grey.PNG(), 0o666))
	testkit.Must(corrupt.Files(t.Context(), in, out, corrupt.All()[:1], []int{3}, 0))
	if !isGrey(testkit.Must(picture.Read(filepath.Join(out, "gaussian_noise", "3", "grey.png")))) {
		t.Error("a grey file was written in colour")
	}
}

// The mean of three draws would have 0.58 of each deviation, and their luma 0.67.
func TestNoiseOnGreyImagesHasItsStatedStrength(t *testing.T) {
	const level = 128
	uniform := corrupt.New("uniform", func(m *picture.Image, _ int, rng *rand.Rand) {
		for i := range m.Pix {
			m.Pix[i] += uint8(rng.IntN(61) - 30)
		}
	})
	blue := corrupt.New("blue", func(m *picture.Image, _ int, _ *rand.Rand) {
		for i := 2; i < len(m.Pix); i += 3 {
			m.Pix[i] += 9
		}
	})
	deviations := map[string]float64{
		"gaussian_noise": 0.08 * 255,
		"shot_noise":     255 * math.Sqrt(level/255.0/60),
		"impulse_noise":  127.5 * math.Sqrt(0.03),
		"speckle_noise":  0.15 * level,
		"uniform":        math.Sqrt((61*61 - 1) / 12.0),
		"blue":           9,
	}
	for _, kind := range append(testkit.Must(corrupt.Named("noise")), uniform, blue) {
		noisy := testkit.Must(kind.Images(t.Context(), []*picture.Image{flat(300, 300, level)}, 1))[0]
		squares := 0.0
		for _, sample := range noisy.Pix {
			squares += math.Pow(float64(sample)-level, 2)
		}
		want := deviations[kind.Name]
		testkit.Near(t, kind.Name, math.Sqrt(squares/float64(len(noisy.Pix))), want, 0.04*want)
		if !isGrey(noisy) {
			t.Errorf("%s has colour", kind.Name)
		}
	}
}

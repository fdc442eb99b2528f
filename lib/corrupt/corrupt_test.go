package corrupt_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/testkit"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/picture"
)

func random(w, h int) *picture.Image {
	m := picture.New(w, h)
	_, _ = rand.NewChaCha8([32]byte{byte(w), byte(h)}).Read(m.Pix)
	return m
}

func flat(w, h int, level uint8) *picture.Image {
	return &picture.Image{W: w, H: h, Pix: bytes.Repeat([]byte{level}, 3*w*h)}
}

func apply(t testing.TB, name string, m *picture.Image, severity int) *picture.Image {
	return testkit.Must(testkit.Must(corrupt.Named(name))[0].Apply(t.Context(), m, severity, 0, "x"))
}

func TestAnySizeKeepsItsShapeAlphaAndInput(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {1, 7}, {9, 1}, {2, 3}, {17, 31}, {28, 28}, {36, 150}, {5000, 2}} {
		m := random(size[0], size[1])
		m.Alpha = slices.Clone(m.Pix[:m.W*m.H])
		before := slices.Clone(m.Pix)
		for _, kind := range corrupt.All() {
			for severity := 1; severity <= corrupt.Severities; severity++ {
				out := apply(t, kind.Name, m, severity)
				if out.W != m.W || out.H != m.H || len(out.Pix) != len(before) || !bytes.Equal(out.Alpha, m.Alpha) || !bytes.Equal(m.Pix, before) {
					t.Errorf("%s %d on %v changed the size, the alpha or its input", kind.Name, severity, size)
				}
				// Scratch memory is reused, so a read before a write would show here.
				apply(t, "glass_blur", random(40, 40), 1)
				if !bytes.Equal(out.Pix, apply(t, kind.Name, m, severity).Pix) {
					t.Errorf("%s %d on %v differs between runs", kind.Name, severity, size)
				}
			}
		}
	}
}

func TestDrawsFollowTheSeedAndTheName(t *testing.T) {
	m := random(64, 64)
	fixed := []string{"defocus_blur", "zoom_blur", "brightness", "contrast", "pixelate", "jpeg_compression", "gaussian_blur", "saturate"}
	for _, kind := range corrupt.All() {
		run := func(seed int64, name string) []byte {
			return testkit.Must(kind.Apply(t.Context(), m, 3, seed, name)).Pix
		}
		want := slices.Contains(fixed, kind.Name)
		if bytes.Equal(run(0, "a"), run(1, "a")) != want || bytes.Equal(run(0, "a"), run(0, "b")) != want {
			t.Errorf("%s: independent of the seed and the name should be %v", kind.Name, want)
		}
	}
}

func TestNoiseHasItsDistributionsMoments(t *testing.T) {
	const grey = 102 // 0.4
	for name, want := range map[string]float64{
		"gaussian_noise": 255 * 0.08,
		"speckle_noise":  grey * 0.15,
		"shot_noise":     255 * math.Sqrt(0.4/60),
		"impulse_noise":  math.Sqrt(0.015*(grey*grey+153*153) - 0.015*0.015*(153-grey)*(153-grey)),
	} {
		var values []float64
		for _, p := range apply(t, name, flat(300, 300, grey), 1).Pix {
			values = append(values, float64(p))
		}
		mean, deviation := stat.MeanStdDev(values, nil)
		testkit.Near(t, name+" mean", mean, grey, 1)
		testkit.Near(t, name+" deviation", deviation, want, 0.015*want)
	}
}

// The image is tall and wide enough for several bands and the vector path.
func TestGaussianBlurIsTheDirectSum(t *testing.T) {
	m := random(45, 300)
	for i, got := range apply(t, "gaussian_blur", m, 1).Pix {
		y, x, sum, total := i/3/m.W, i/3%m.W, 0.0, 0.0
		for dy := -4; dy <= 4; dy++ {
			for dx := -4; dx <= 4; dx++ {
				weight := math.Exp(-float64(dy*dy+dx*dx) / 2)
				sum += weight * float64(m.Pix[3*(min(max(y+dy, 0), m.H-1)*m.W+min(max(x+dx, 0), m.W-1))+i%3])
				total += weight
			}
		}
		if math.Abs(float64(got)+0.5-sum/total) > 0.51 {
			t.Fatalf("sample %d is %d, want the floor of %v", i, got, sum/total)
		}
	}
}

func TestFlatImages(t *testing.T) {
	for _, c := range []struct {
		name     string
		severity int
		level    uint8
		want     [3]uint8
	}{
		{"brightness", 3, 0, [3]uint8{76, 76, 76}},
		{"saturate", 5, 255, [3]uint8{255, 204, 204}},
		{"defocus_blur", 4, 128, [3]uint8{129, 129, 129}},
		{"zoom_blur", 3, 255, [3]uint8{255, 255, 255}}, // the peer darkens an edge at this size
		{"fog", 5, 0, [3]uint8{0, 0, 0}},
		{"jpeg_compression", 5, 128, [3]uint8{128, 128, 128}},
	} {
		if got := apply(t, c.name, flat(36, 36, c.level), c.severity).Pix; !bytes.Equal(got, bytes.Repeat(c.want[:], 36*36)) {
			t.Errorf("%s of a flat %d starts %v, want all %v", c.name, c.level, got[:3], c.want)
		}
	}
}

func TestBadRequestsSayWhatExists(t *testing.T) {
	_, err := corrupt.Named("rain")
	testkit.Fails(t, err, `"rain"`, "gaussian_noise", "saturate")
	_, err = corrupt.All()[0].Apply(t.Context(), flat(2, 2, 0), 6, 0, "x")
	testkit.Fails(t, err, "severity 6", "1 to 5")
}

func BenchmarkCorruptions(b *testing.B) {
	for _, side := range []int{96, 224} {
		m := random(side, side)
		run := func(name string, kinds ...corrupt.Kind) {
			b.Run(fmt.Sprint(side, "/", name), func(b *testing.B) {
				for b.Loop() {
					for i := range len(kinds) * corrupt.Severities {
						testkit.Must(kinds[i/5].Apply(b.Context(), m, 1+i%5, 0, "x"))
					}
				}
			})
		}
		for _, kind := range corrupt.All() {
			run(kind.Name, kind)
		}
		run("the80", corrupt.Papers()...)
	}
}

package corrupt_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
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
				sameShape := out.W == m.W && out.H == m.H && len(out.Pix) == len(before)
				if !sameShape || !bytes.Equal(out.Alpha, m.Alpha) || !bytes.Equal(m.Pix, before) {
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

// Memory that is allocated and freed again counts here too.
func TestThinImagesAllocateInProportionToTheirPixels(t *testing.T) {
	const long, short, bytesEachPixel = 40_000, 2, 400
	for _, m := range []*picture.Image{random(long, short), random(short, long)} {
		for _, kind := range corrupt.All() {
			limit := uint64(bytesEachPixel * long * short)
			if kind.Name == "fog" {
				limit += 4 * 4096 * 4096 // the largest cloud that any image may have, whatever its pixels
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			apply(t, kind.Name, m, corrupt.Severities)
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > limit {
				t.Errorf("%s of %d×%d pixels allocated %d MiB", kind.Name, m.W, m.H, allocated>>20)
			}
		}
	}
}

func TestDrawsFollowTheSeedAndTheName(t *testing.T) {
	m := random(64, 64)
	fixed := []string{
		"defocus_blur", "zoom_blur", "brightness", "contrast",
		"pixelate", "jpeg_compression", "gaussian_blur", "saturate",
	}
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

// The image is tall and wide enough for several tiles and the vector path.
func TestGaussianBlurIsTheDirectSum(t *testing.T) {
	m := random(45, 300)
	for i, got := range apply(t, "gaussian_blur", m, 1).Pix {
		y, x := i/3/m.W, i/3%m.W
		var sum, total float64
		for dy := -4; dy <= 4; dy++ {
			for dx := -4; dx <= 4; dx++ {
				weight := math.Exp(-float64(dy*dy+dx*dx) / 2)
				row, column := min(max(y+dy, 0), m.H-1), min(max(x+dx, 0), m.W-1)
				sum += weight * float64(m.Pix[3*(row*m.W+column)+i%3])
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
		{name: "brightness", severity: 3, level: 0, want: [3]uint8{76, 76, 76}},
		{name: "saturate", severity: 5, level: 255, want: [3]uint8{255, 204, 204}},
		{name: "defocus_blur", severity: 4, level: 128, want: [3]uint8{129, 129, 129}},
		// imagecorruptions darkens an edge at this size.
		{name: "zoom_blur", severity: 3, level: 255, want: [3]uint8{255, 255, 255}},
		{name: "fog", severity: 5, level: 0, want: [3]uint8{0, 0, 0}},
		{name: "jpeg_compression", severity: 5, level: 128, want: [3]uint8{128, 128, 128}},
	} {
		got := apply(t, c.name, flat(36, 36, c.level), c.severity).Pix
		if !bytes.Equal(got, bytes.Repeat(c.want[:], 36*36)) {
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
					for _, kind := range kinds {
						for severity := 1; severity <= corrupt.Severities; severity++ {
							testkit.Must(kind.Apply(b.Context(), m, severity, 0, "x"))
						}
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

package corrupt_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"cfrlab/internal/setup"
	"cfrlab/internal/testkit"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/picture"
)

// checkerboard is the image that testdata/severities.py draws: two sizes of check, with ramps of colour.
// It is dark enough that few corruptions clip it.
func checkerboard() *picture.Image {
	const side = 48
	m := &picture.Image{W: side, H: side}
	for y := range side {
		for x := range side {
			grey := 20 + 60*((x/3+y/5)%2) + 40*((x/11+y/13)%2)
			m.Pix = append(m.Pix, uint8(grey+x), uint8(grey+y), uint8(grey+x*y%23))
		}
	}
	return m
}

// meanLevel is the mean of all samples.
func meanLevel(m *picture.Image) float64 { return picture.MeanDifference(m, picture.New(m.W, m.H)) }

// meanStep is the mean absolute difference between each pixel and the one at an offset from it.
func meanStep(m *picture.Image, dy, dx int) float64 {
	sum, offset := 0, 3*(dy*m.W+dx)
	for y := range m.H - dy {
		for i := 3 * y * m.W; i < 3*((y+1)*m.W-dx); i++ {
			step := int(m.Pix[i+offset]) - int(m.Pix[i])
			sum += max(step, -step)
		}
	}
	return float64(sum) / float64(3*(m.H-dy)*(m.W-dx))
}

// gain is the slope of the output's samples against the input's, in percent.
func gain(input, output *picture.Image) float64 {
	mean := meanLevel(input)
	var covariance, variance float64
	for i, level := range input.Pix {
		centred := float64(level) - mean
		covariance += centred * float64(output.Pix[i])
		variance += centred * centred
	}
	return 100 * covariance / variance
}

// figures is the mean of each measure over some runs of a corruption.
type figures struct {
	runs  int
	means map[string]float64
}

func measure(t *testing.T, kind corrupt.Kind, severity, runs int) figures {
	input := checkerboard()
	means := map[string]float64{}
	add := func(name string, value float64) { means[name] += value / float64(runs) }
	for seed := range int64(runs) {
		output, err := kind.Apply(t.Context(), input, severity, seed, "x")
		testkit.OK(t, err)
		add("level", meanLevel(output))
		add("change", picture.MeanDifference(output, input))
		add("across", meanStep(output, 0, 1))
		add("down", meanStep(output, 1, 0))
		add("gain", gain(input, output))
	}
	return figures{runs: runs, means: means}
}

// differences describes each measure that is further from the recorded one than chance and rounding explain.
func (f figures) differences(recorded testkit.Record) (found []string) {
	const standardErrors = 4.5
	for name, mean := range f.means {
		standardError := recorded.Number(name+"_sd") * math.Sqrt(1/float64(f.runs)+1/recorded.Number("runs"))
		// Where the exact result is a whole level, the package's rounding error often truncates it to the one below.
		// That lowers the mean level, and changes the other measures less.
		rounding := 0.3
		if name == "level" {
			rounding = 0.6
		}
		want, tolerance := recorded.Number(name), standardErrors*standardError+rounding
		if !(math.Abs(mean-want) <= tolerance) {
			found = append(found, fmt.Sprintf("%s is %.3f, want %.3f ± %.3f", name, mean, want, tolerance))
		}
	}
	return found
}

// Each severity must match the figures recorded from imagecorruptions for it, and those for no other severity.
// So the test fails if any two entries of a severity table are swapped.
func TestSeveritiesMatchRecordedFigures(t *testing.T) {
	const mostRuns = 200
	recorded := map[string][]testkit.Record{} // in order of severity
	for _, row := range testkit.Records("testdata/severities.csv") {
		recorded[row["corruption"]] = append(recorded[row["corruption"]], row)
	}
	for _, kind := range corrupt.All() {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			rows := recorded[kind.Name]
			if len(rows) != corrupt.Severities {
				t.Fatalf("%d severities are recorded", len(rows))
			}
			for i, row := range rows {
				got := measure(t, kind, i+1, min(int(row.Number("runs")), mostRuns))
				for _, difference := range got.differences(row) {
					t.Errorf("severity %d: %s", i+1, difference)
				}
				for j, other := range rows {
					if j != i && got.differences(other) == nil {
						t.Errorf("severity %d matches the figures of severity %d", i+1, j+1)
					}
				}
			}
		})
	}
}

// The checksums are those of the files in imagecorruptions-imaug 1.1.3, from which the figures were recorded.
func TestFrostPhotographsHaveTheirChecksums(t *testing.T) {
	dir, err := setup.Frost.Ensure(t.Context())
	testkit.OK(t, err)
	for i, want := range []string{
		"ff9f907860bd7a835d459e32f9d588062b7f61ee267343cc7222b56753a14755",
		"fe211a89b336999c207a852ce05818d4545d0b57c5beadd824b4cc9d9a9b6137",
		"2d0d50b4a9bb213f38b024ef7768731bb83cc08d2f26b5766bbc167cdfa0e504",
		"3f8b91ca1a9fa7167b09e773da53f5ae60d0a1fd88f02a783f6e328a72887f6e",
		"5fc6a19df4a429ba68abdcc8f8a4278d4c9f81c9ccafd2c92ab0c8cf8992ebd2",
	} {
		content := testkit.Must(os.ReadFile(filepath.Join(dir, setup.Frost.Files[i])))
		if got := fmt.Sprintf("%x", sha256.Sum256(content)); got != want {
			t.Errorf("%s has the SHA-256 %s, want %s", setup.Frost.Files[i], got, want)
		}
	}
}

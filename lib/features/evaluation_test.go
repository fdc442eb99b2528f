package features

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/npy"
	"cfrlab/internal/pretrained"
	"cfrlab/internal/store"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/pattern"
	"cfrlab/lib/backend"
	"cfrlab/lib/frechet"
	"cfrlab/lib/guard"
	"cfrlab/lib/inception"
	"cfrlab/lib/metric"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

const testW, testH = 6, 5

func workspace(t *testing.T) {
	testkit.EmptyStore(t)
	t.Chdir(t.TempDir())
}

func testImage(seed int) *picture.Image {
	image := picture.New(testW, testH)
	for i, value := range pattern.Cloud(1, len(image.Pix), 1+1000*seed)[0] {
		image.Pix[i] = uint8(256 * value)
	}
	return image
}

// writeImages writes n images into dir, under the same names whatever the first seed.
func writeImages(t *testing.T, dir string, firstSeed, n int) (images []*picture.Image) {
	for i := range n {
		images = append(images, testImage(firstSeed+i))
		testkit.OK(t, images[i].Write(filepath.Join(dir, fmt.Sprintf("%03d.png", i))))
	}
	return images
}

// pixels is an extractor of the first d values of an image.
func pixels(name string, d int) Extractor {
	return testkit.Must(New(name, testW, testH, func(image *picture.Image) (row []float64) {
		for _, level := range image.Pix[:d] {
			row = append(row, float64(level)/3)
		}
		return row
	}))
}

func saveArray[T npy.Number](t *testing.T, path string, values []T, shape ...int) {
	var content bytes.Buffer
	testkit.OK(t, npy.Write(&content, values, shape...))
	testkit.OK(t, os.WriteFile(path, content.Bytes(), 0o666))
}

// saveArchive writes a .npz file as another program would, with no record of an extractor.
func saveArchive(t *testing.T, path string, members ...member) {
	var content bytes.Buffer
	testkit.OK(t, writeMembers(&content, members...))
	testkit.OK(t, os.WriteFile(path, content.Bytes(), 0o666))
}

func TestEveryFormOfASetGivesOneDistance(t *testing.T) {
	workspace(t)
	evaluation := Evaluation{Features: pixels("pixels", 7)}
	images := writeImages(t, "a", 0, 2*imagesPerEntry+3)
	rows := testkit.Must(Of(t.Context(), evaluation.Features, images))
	otherRows := testkit.Must(Of(t.Context(), evaluation.Features, writeImages(t, "b", 900, 20)))
	want := testkit.Must(frechet.Distance(rows, otherRows))

	n := len(images)
	var channelsLast []uint8
	var channelsFirst []float32
	for _, image := range images {
		channelsLast = append(channelsLast, image.Pix...)
		for channel := range 3 {
			for pixel := range testW * testH {
				channelsFirst = append(channelsFirst, float32(image.Pix[3*pixel+channel])/255)
			}
		}
	}
	saveArray(t, "uint8.npy", channelsLast, n, testH, testW, 3)
	saveArray(t, "float.NPY", channelsFirst, n, 3, testH, testW)
	saveArray(t, "pooled.npy", slices.Concat(rows...), n, 7, 1, 1)
	saveArchive(t, "samples.npz",
		numberMember("arr_0", channelsLast, n, testH, testW, 3), numberMember("arr_1", make([]int64, n), n))
	saveArchive(t, "dgm-eval.npz",
		textMember("model", []string{"pixels"}), numberMember("reps", slices.Concat(rows...), n, 7))
	testkit.Must(evaluation.SaveFeatures(t.Context(), "a", "saved.npy"))
	testkit.Must(evaluation.SaveFeatures(t.Context(), "a", "saved.npz"))
	testkit.Must(evaluation.SaveStatistics(t.Context(), "a", "stats.npz"))
	testkit.Must(evaluation.SaveStatistics(t.Context(), "saved.npz", "stats-of-saved.npz"))

	for _, path := range append(testkit.Must(filepath.Glob("*.*[yYz]")), "a") {
		got := testkit.Must(evaluation.Compare(t.Context(), path, "b"))
		testkit.Near(t, path, got.Distance, want, 1e-9*want)
		if got.Sizes != [2]int{n, 20} || got.Dimensions != 7 || got.Features != "pixels" {
			t.Errorf("%s: %+v", path, got)
		}
	}
	if saved := testkit.Must(ReadNPY("saved.npy")); !slices.EqualFunc(saved, rows, slices.Equal) {
		t.Error("the saved features are not those of the images, in their order")
	}
}

func TestGreyAndTransparentArrays(t *testing.T) {
	workspace(t)
	firstPixel := Evaluation{Features: pixels("pixels", 3)}
	check := func(path string, want ...float64) {
		testkit.Must(firstPixel.SaveFeatures(t.Context(), path, "features-"+path))
		if got := testkit.Must(ReadNPY("features-" + path))[1]; !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", path, got, want)
		}
	}
	const count = 2 * testW * testH
	saveArray(t, "grey.npy", slices.Repeat([]int64{90}, count), 2, testH, testW)
	check("grey.npy", 30, 30, 30)
	saveArray(t, "clear.npy", slices.Repeat([]uint8{0, 255, 0, 51}, count), 2, testH, testW, 4)
	check("clear.npy", 68, 85, 68) // a fifth of green, over white
}

// NumPy wrote foreign.npz: savez_compressed(mu=[1, 2], sigma=[[4, 0], [0, 9]]), in float32.
// cfrlab wrote format1.npz: the statistics of four images, on an extractor "pixels" of two features.
func TestStoredStatistics(t *testing.T) {
	foreign := testkit.Must(filepath.Abs("testdata/foreign.npz"))
	ours := testkit.Must(filepath.Abs("testdata/format1.npz"))
	workspace(t)
	// The mean is (4, 6), and the variances are 16 and 1: 3² + 4² + (4 − 2)² + (3 − 1)².
	x, y := 4*math.Sqrt(1.5), math.Sqrt(1.5)
	saveArray(t, "b.npy", []float64{4 + x, 6, 4 - x, 6, 4, 6 + y, 4, 6 - y}, 4, 2)
	got := testkit.Must(Evaluation{}.Compare(t.Context(), foreign, "b.npy"))
	testkit.Near(t, "the distance", got.Distance, 33, 1e-12)
	testkit.Holds(t, got.String(), "npy features, d = 2, N = unknown and 4")

	writeImages(t, "a", 0, 4)
	got = testkit.Must(Evaluation{Features: pixels("pixels", 2)}.Compare(t.Context(), ours, "a"))
	testkit.Near(t, "a folder from its statistics", got.Distance, 0, 1e-9)
	testkit.Holds(t, got.String(), "N = 4 and 4", "only its name and key were checked")
}

func TestAFolderInsideTheOtherIsLeftOut(t *testing.T) {
	workspace(t)
	writeImages(t, "a", 0, 3)
	writeImages(t, "a/out", 50, 5)
	evaluation := Evaluation{Features: pixels("pixels", 2)}
	for paths, want := range map[[2]string][2]int{{"a", "a/out"}: {3, 5}, {"a/out/", "a"}: {5, 3}, {"a", "a"}: {8, 8}} {
		if got := testkit.Must(evaluation.Compare(t.Context(), paths[0], paths[1])).Sizes; got != want {
			t.Errorf("%v have %v images, want %v", paths, got, want)
		}
	}
}

func TestOtherMetricsOnImagesAndSavedFeatures(t *testing.T) {
	workspace(t)
	evaluation := Evaluation{Features: pixels("pixels", 4)}
	a := testkit.Must(Of(t.Context(), evaluation.Features, writeImages(t, "a", 0, 30)))
	b := testkit.Must(Of(t.Context(), evaluation.Features, writeImages(t, "b", 70, 30)))
	testkit.Must(evaluation.SaveFeatures(t.Context(), "a", "a.npz"))
	evaluation.Metrics = []metric.Metric{metric.KID, metric.Paired, "Recall"}
	evaluation.Neighbours = 2
	overlap := testkit.Must(metric.PrecisionRecall(t.Context(), metric.Matrix(a), metric.Matrix(b), 2))
	paired := testkit.Must(testkit.Must(metric.Paired.Against(a)).Measure(b)).Distance
	for _, path := range []string{"a", "a.npz"} {
		got := testkit.Must(evaluation.Compare(t.Context(), path, "b"))
		testkit.Near(t, "KID", *got.KID, metric.IndependentKID(a, b), 1e-9*math.Abs(*got.KID))
		testkit.Near(t, "paired", *got.Paired, paired, 1e-9*paired)
		if *got.Overlap != overlap {
			t.Errorf("%+v, want %+v", got.Overlap, overlap)
		}
		testkit.Holds(t, got.String(), "can be negative", "coverage", "k = 2")
	}
}

func TestSetsThatCannotBeCompared(t *testing.T) {
	workspace(t)
	writeImages(t, "a", 0, 4)
	evaluation := Evaluation{Features: pixels("pixels", 2)}
	testkit.Must(evaluation.SaveStatistics(t.Context(), "a", "stats.npz"))
	testkit.Must(evaluation.SaveFeatures(t.Context(), "a", "a.npy"))
	testkit.Must(Evaluation{Features: pixels("other", 2)}.SaveFeatures(t.Context(), "a", "other.npz"))
	saveArray(t, "wide.npy", make([]float32, 12), 4, 3)
	saveArray(t, "nan.npy", []float64{1, 2, 3, 4, 5, math.NaN()}, 3, 2)
	saveArray(t, "signed.npy", slices.Repeat([]float32{-1}, 50), 2, 5, 5)
	saveArray(t, "ambiguous.npy", make([]uint8, 2*3*5*3), 2, 3, 5, 3)
	saveArray(t, "empty.npy", []float32{}, 1<<30, 0)
	saveArchive(t, "mean.npz", numberMember("mu", []float64{1, 2}, 2))
	saveArchive(t, "clip.npz", textMember("model", []string{"clip"}), numberMember("reps", make([]float32, 8), 4, 2))
	for _, pipe := range []string{"pipe", "pipe.npy", "pipe.npz"} {
		testkit.OK(t, syscall.Mkfifo(pipe, 0o666))
	}
	for arguments, phrase := range map[string]string{
		"a wide.npy":          "pixels gives 2 features for an image of a, and wide.npy has 3",
		"stats.npz wide.npy":  "stats.npz has 2 features",
		"a other.npz":         "other.npz: own other",
		"stats.npz other.npz": "the same extractor",
		"a clip.npz":          "clip.npz: clip",
		"a nan.npy":           "nan.npy: row 3",
		"a signed.npy":        "from 0 to 1",
		"a ambiguous.npy":     "first or last",
		"a empty.npy":         "a row per image",
		"a mean.npz":          "both mu and sigma",
		"a a/000.png":         "not a folder",
		"a pipe":              "a pipe",
		"a pipe.npy":          "a pipe",
		"a pipe.npz":          "a pipe",
		"a stats.npz kid":     "only the Fréchet distance",
		"a a.npy paired":      "the rows of a.npy have none",
		"a a prdc":            "at least 6 images",
	} {
		fields := strings.Fields(arguments)
		evaluation.Metrics = nil
		if len(fields) > 2 {
			evaluation.Metrics = []metric.Metric{metric.Metric(fields[2])}
		}
		_, err := evaluation.Compare(t.Context(), fields[0], fields[1])
		testkit.Fails(t, err, phrase)
	}
}

func TestOnlyPyTorchFIDsWeightsCompareWithPapers(t *testing.T) {
	workspace(t)
	for checksum, warns := range map[string]bool{inception.PyTorchFIDChecksum: false, "0123": true} {
		made := originOf(&Inception{name: inceptionName, source: pretrained.Source{Name: "w.pth", SHA256: checksum}})
		var content bytes.Buffer
		testkit.OK(t, writeArchive(&content, made, numberMember("features", []float32{1, 2}, 2, 1)))
		testkit.OK(t, os.WriteFile(checksum+".npz", content.Bytes(), 0o666))
		text := testkit.Must(Evaluation{}.Compare(t.Context(), checksum+".npz", checksum+".npz")).String()
		if strings.Contains(text, "does not compare with published FIDs") != warns {
			t.Errorf("the weights %s gave:\n%s", checksum, text)
		}
	}
	_, err := Evaluation{}.Compare(t.Context(), "0123.npz", inception.PyTorchFIDChecksum+".npz")
	testkit.Fails(t, err, "the same extractor", "sha256:0123")
}

// countingBackbone is a built-in extractor that counts its uses. Its features are an image's first row of pixels.
func countingBackbone(uses *atomic.Int32) Extractor {
	firstRow := engine.NewFunction(backend.Go, nil, func(_ *model.Scope, inputs []*graph.Node) *graph.Node {
		row := graph.Slice(engine.Unit(inputs[0]), graph.AxisRange(), graph.AxisRange(0, 1))
		return graph.Reshape(row, -1, 3*testW)
	})
	return &backbone{name: "counting", w: testW, h: testH, network: func() (*engine.Function, error) {
		uses.Add(1)
		return firstRow, nil
	}}
}

func TestFeaturesAreStoredByContent(t *testing.T) {
	workspace(t)
	writeImages(t, "a", 0, imagesPerEntry+2)
	writeImages(t, "b", 900, 3)
	var uses atomic.Int32
	evaluation := Evaluation{Features: countingBackbone(&uses)}
	distance := func(a string, wantUses int32) float64 {
		t.Helper()
		uses.Store(0)
		got := testkit.Must(evaluation.Compare(t.Context(), a, "b"))
		if uses.Load() != wantUses {
			t.Errorf("%d entries were extracted, want %d", uses.Load(), wantUses)
		}
		return got.Distance
	}
	before := distance("a", 3)
	testkit.OK(t, os.Rename("a", "moved"))
	testkit.Near(t, "from the store", distance("moved", 0), before, 0)

	date := testkit.Must(os.Stat("moved/201.png")).ModTime()
	testkit.OK(t, testImage(777).Write("moved/201.png"))
	testkit.OK(t, os.Chtimes("moved/201.png", time.Time{}, date))
	if distance("moved", 1) == before {
		t.Error("a replaced image left the distance as it was")
	}
}

func TestYourOwnExtractorIsNeverStored(t *testing.T) {
	workspace(t)
	writeImages(t, "a", 0, 3)
	for d := 1; d <= 2; d++ {
		got := testkit.Must(Evaluation{Features: pixels("one name", d)}.Compare(t.Context(), "a", "a"))
		if got.Dimensions != d {
			t.Errorf("the extractor of %d features gave %d", d, got.Dimensions)
		}
	}
	if entries := testkit.Must(store.List()); len(entries) > 0 {
		t.Errorf("the store holds %v", entries)
	}
	type wrapped struct{ *Tuned }
	if !UserDefined(wrapped{}) || UserDefined(&Tuned{}) || UserDefined(&Inception{}) {
		t.Error("only the built-in types themselves are built in")
	}
}

func TestSavingReplacesOnlyItsOwnFile(t *testing.T) {
	workspace(t)
	writeImages(t, "a", 0, 3)
	writeImages(t, "b", 9, 3)
	evaluation := Evaluation{Features: pixels("pixels", 2)}
	testkit.OK(t, os.WriteFile("mine.npz", []byte("mine"), 0o666))
	testkit.Must(evaluation.SaveStatistics(t.Context(), "a", "a.npz"))
	writeImages(t, "a", 20, 4)
	testkit.Must(evaluation.SaveStatistics(t.Context(), "a", "a.npz"))
	for _, out := range []string{"mine.npz", "a.npz"} {
		_, err := evaluation.SaveStatistics(t.Context(), "b", out)
		if _, refused := errors.AsType[*guard.Refusal](err); !refused {
			t.Errorf("saving onto %s gave %v", out, err)
		}
	}
	forced := guard.Force(t.Context())
	testkit.Must(evaluation.SaveFeatures(forced, "b", "mine.npz"))
	testkit.OK(t, os.Symlink("a/000.png", "link.npz"))
	for set, out := range map[string]string{"mine.npz": "mine.npz", "a": "link.npz"} {
		_, err := evaluation.SaveStatistics(forced, set, out)
		testkit.Fails(t, err, "never replaced")
	}
}

// A matrix read whole would take 8 bytes a value. The heap is measured as the last block is done.
func TestAMatrixIsNotHeldInMemory(t *testing.T) {
	workspace(t)
	const n, d = 40_000, 64
	saveArray(t, "a.npy", convert[float32](slices.Concat(pattern.Cloud(n, d, 1)...)), n, d)
	liveHeap := func() int64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc)
	}
	before, during := liveHeap(), int64(0)
	ctx := progress.With(t.Context(), func(progress.Event) { during = max(during, liveHeap()) })
	testkit.Near(t, "a set from itself", testkit.Must(Evaluation{}.Compare(ctx, "a.npy", "a.npy")).Distance, 0, 0)
	if during == 0 || during-before > 4*n*d {
		t.Errorf("the heap went from %d to %d bytes", before, during)
	}
}

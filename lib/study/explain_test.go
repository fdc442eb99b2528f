package study_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/metric"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

// toyRows are the first bytes of rows of a toy image that show a, b and c.
var toyRows = []int{0, 30, 90}

// darker lowers the grey of the row that shows a by 20 levels, which is 0.2 of a.
var darker = corrupt.New("darker", func(m *picture.Image, _ int, _ *rand.Rand) {
	for k := range toyRows[1] {
		m.Pix[k] -= 20
	}
})

func explainedStudy(data dataset.Set, builtin ...string) study.Config {
	greys := testkit.Must(features.New("rows", 10, 9, func(m *picture.Image) (greys []float64) {
		for _, row := range toyRows {
			greys = append(greys, float64(m.Pix[row]))
		}
		return greys
	}))
	return study.Config{
		Train: models.Config{Data: data, Steps: 150, Backend: backend.Go}, Models: builtin, Features: greys,
		Images: 50, Metric: metric.Paired, Corruptions: []corrupt.Kind{darker}, Severities: []int{1},
	}
}

// The oracle is the grid. The data has a category and free latents, and the twin's latents stand for nothing.
func TestExplainPredictsTheGrid(t *testing.T) {
	testkit.EmptyStore(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "150")
	c := explainedStudy(posed{free: 2}, "scmvae", "vae")
	c.Train.Profile = models.Quick
	c.Joint = [][]string{{"a", "pose"}}
	e := testkit.Must(study.Explain(t.Context(), c))
	s := testkit.Must(study.Run(t.Context(), c))
	if len(e.Cells) != len(s.Rows) {
		t.Fatalf("%d cells for %d rows", len(e.Cells), len(s.Rows))
	}
	for i, row := range s.Rows { // with one corruption, the order is the same
		cell := e.Cells[i]
		if cell.Model != row.Model || cell.Intervention != row.Intervention || cell.Value != row.Value {
			t.Fatalf("cell %d is %s under %s", i, cell.Model, cell.Intervention)
		}
		const rounding = 1 // of three greys to whole levels
		testkit.Near(t, row.Model+" "+row.Intervention, cell.Predicted, row.Distance, row.Distance/3+rounding)
	}
	worst := testkit.Must(e.Worst(t.Context(), "b"))
	doB := slices.IndexFunc(s.Rows, func(r results.Row) bool { return r.Intervention == "b" })
	testkit.Near(t, "the worst image", worst.Predicted[0], float64(slices.Max(e.Cells[doB].Images)), 0)
	if mean := s.Rows[doB].Distance; worst.Measured[0] < 2*mean {
		t.Errorf("the worst image is measured at %v, and the mean image at %v", worst.Measured[0], mean)
	}
}

// The input's first feature falls by 20, and the photo profile is taken to reconstruct that.
func TestExplainADecoderThatSeesTheInput(t *testing.T) {
	testkit.EmptyStore(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "1")
	c := explainedStudy(toy.Set{}, "scmvae")
	c.Train.Profile = models.Photo
	c.Images = 4
	e := testkit.Must(study.Explain(t.Context(), c))
	reason := testkit.Must(e.Why(results.None))
	testkit.Near(t, "the reconstruction", reason.Predicted, 400, 1e-6)
	testkit.Near(t, "the share around an untrained encoder", reason.Around, 1, 0.1)
	testkit.Holds(t, e.String(), "as if the model reconstructed")
}

// exactReader is a user's model of the toy set, with its true graph. It counts the corrupted images that it decodes.
type exactReader struct {
	models.Generator
	decodedCorrupted *atomic.Int32
}

func exactLatents(m *picture.Image, do dataset.Do) []float64 {
	z := make([]float64, len(toyRows))
	change := 0.0
	for v, weight := range []float64{0, 0.5, -0.5} {
		read := (float64(m.Pix[toyRows[v]]) - 128) / 100
		z[v] = read + weight*change
		if c, set := do[string(rune('a'+v))]; set {
			z[v] = c
		}
		change = z[v] - read
	}
	return z
}

func (exactReader) Latents(_ context.Context, images []*picture.Image, dos ...dataset.Do) (z [][]float64, _ error) {
	for _, m := range images {
		z = append(z, exactLatents(m, slices.Concat(dos, []dataset.Do{nil})[0]))
	}
	return z, nil
}

func newExactReader() exactReader {
	decoded := &atomic.Int32{}
	draw := func(m *picture.Image, do dataset.Do) *picture.Image {
		if m.Pix[len(m.Pix)-1] == 0 {
			decoded.Add(1)
		}
		for v, value := range exactLatents(m, do) {
			m.Pix[toyRows[v]] = uint8(min(max(128.5+100*value, 0), 255))
		}
		return m
	}
	return exactReader{Generator: models.FromFunc("exact", draw), decodedCorrupted: decoded}
}

// By hand: a is misread by 20 levels, so do(a) leaves 10 in b and 5 in c.
func TestExplainAUsersModelAndDecodeNoCorruptedImage(t *testing.T) {
	testkit.EmptyStore(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "5")
	model := newExactReader()
	c := explainedStudy(toy.Set{})
	c.Own = []models.Generator{model}
	c.Corruptions = []corrupt.Kind{corrupt.New("stamped", func(m *picture.Image, _ int, _ *rand.Rand) {
		m.Pix[0] -= 20
		m.Pix[len(m.Pix)-1] = 0
	})}
	e := testkit.Must(study.Explain(t.Context(), c))
	reason := testkit.Must(e.Why("a"))
	testkit.Near(t, "do(a)", reason.Predicted, 125, 8)
	testkit.Near(t, "a → b", reason.Edges[0].Share, 0.8, 0.03)
	testkit.Holds(t, e.String(), "covers only its variables")
	if n := model.decodedCorrupted.Load(); n != 0 {
		t.Errorf("%d corrupted images were decoded", n)
	}
	testkit.Must(e.Worst(t.Context(), "a"))
	if model.decodedCorrupted.Load() == 0 {
		t.Error("the worst images were not decoded")
	}

	c.Own = []models.Generator{model.Generator}
	_, err := study.Explain(t.Context(), c)
	testkit.Fails(t, err, "exact shows no latents")
	c.Own = nil
	c.Corruptions = testkit.Must(corrupt.Named("attack"))
	_, err = study.Explain(t.Context(), c)
	testkit.Fails(t, err, "cannot be predicted")
}

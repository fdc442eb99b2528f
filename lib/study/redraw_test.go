package study_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/study"
)

func TestRedrawShowsTheImageThatMovedMost(t *testing.T) {
	testkit.EmptyStore(t)
	// The model passes on the first sample, and writes into the next how many variables were set.
	model := models.FromFunc("marker", func(m *picture.Image, do dataset.Do) *picture.Image {
		m.Pix[1] = uint8(len(do))
		return m
	})
	c := smallStudy(t, model)
	c.Corruptions = []corrupt.Kind{corrupt.New("speck", func(m *picture.Image, _ int, rng *rand.Rand) {
		m.Pix[0] = uint8(rng.IntN(256))
	})}
	s := testkit.Must(study.Run(t.Context(), c))
	row := s.Rows[0]
	d := testkit.Must(s.Redraw(t.Context(), row))

	// An image's influence on the paired distance is its own squared distance, less their mean.
	most := slices.Max(row.Influence)
	moved := float64(d.FromCorrupted[0].Pix[0]) - float64(d.FromClean[0].Pix[0])
	testkit.Near(t, "its squared distance", moved*moved, row.Distance+float64(most), 0.01)
	if want := s.TestImages[slices.Index(row.Influence, most)]; d.Names[0] != want {
		t.Errorf("the first image is %s, want %s", d.Names[0], want)
	}
	if d.Corrupted[0].Pix[0] != d.FromCorrupted[0].Pix[0] || d.FromClean[0].Pix[1] != 1 {
		t.Error("the outputs are not the counterfactuals of the inputs")
	}

	row.Seed++
	_, err := s.Redraw(t.Context(), row)
	testkit.Fails(t, err, "last seed")
}

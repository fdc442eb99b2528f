//go:build training

package models_test

import (
	"slices"
	"testing"

	"cfrlab/datasets/celeba"
	"cfrlab/datasets/folder"
	"cfrlab/internal/testkit"
	cartoons "cfrlab/internal/testkit/faces"
	"cfrlab/lib/attack"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
)

// The counts are those of the authors' code.
func TestTrainingTheVAEsForCelebA(t *testing.T) {
	testkit.EmptyStore(t)
	dir := t.TempDir()
	cartoons.Write(t, dir, 10, false)
	data := testkit.Must(celeba.Open(t.Context(), dir, folder.Options{}))
	images := testkit.Must(dataset.Sample(t.Context(), data, 2))
	type counts struct{ encoder, decoder int }
	for name, want := range map[string]counts{
		"causalvae": {encoder: 477_312, decoder: 4 * 266_083},
		"scmvae":    {encoder: 690_208, decoder: 4 * 268_131},
	} {
		c := models.Config{Data: data, Model: name, Profile: models.Paper, Steps: 12, Batch: 2}
		m := testkit.Must(models.Train(t.Context(), c))
		got := counts{encoder: m.Weights.Count("encoder"), decoder: m.Weights.Count("decoder")}
		if got != want {
			t.Errorf("%s has %+v weights, want %+v", name, got, want)
		}

		upper := testkit.Must(m.Bounds())
		lower := testkit.Must(attack.SampleSlopes(t.Context(), m, images, nil))
		if lower.Decoder > upper.Decoder || lower.Mean > upper.Mean || lower.Mean == 0 {
			t.Errorf("%s has the slopes %+v, past its bounds %+v", name, lower, upper)
		}

		pixels := slices.Index(m.Curve.Terms, "pixels")
		if m.Curve.Losses[c.Steps-1][pixels] >= m.Curve.Losses[0][pixels] {
			t.Errorf("%s did not learn: %v", name, m.Curve.Losses)
		}
	}
}

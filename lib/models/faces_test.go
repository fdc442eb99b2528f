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
func TestTheVAEsForCelebA(t *testing.T) {
	testkit.EmptyStore(t)
	dir := t.TempDir()
	cartoons.Write(t, dir, 10, false)
	data := testkit.Must(celeba.Open(t.Context(), dir, folder.Options{}))
	for name, want := range map[string][2]int{"causalvae": {477_312, 4 * 266_083}, "scmvae": {690_208, 4 * 268_131}} {
		m := testkit.Must(models.Train(t.Context(), models.Config{Data: data, Model: name, Profile: models.Paper, Steps: 12, Batch: 2}))
		if got := [2]int{m.Weights.Count("encoder"), m.Weights.Count("decoder")}; got != want {
			t.Errorf("%s has %v weights, want %v", name, got, want)
		}
		upper, lower := testkit.Must(m.Bounds()), testkit.Must(attack.SampleSlopes(t.Context(), m, testkit.Must(dataset.Sample(t.Context(), data, 2)), nil))
		if lower.Decoder > upper.Decoder || lower.Mean > upper.Mean || lower.Mean == 0 {
			t.Errorf("%s has the slopes %+v, past its bounds %+v", name, lower, upper)
		}
		if pixels := slices.Index(m.Curve.Terms, "pixels"); m.Curve.Losses[11][pixels] >= m.Curve.Losses[0][pixels] {
			t.Errorf("%s did not learn: %v", name, m.Curve.Losses)
		}
	}
}

package sliders

import (
	"slices"
	"testing"

	"cfrlab/datasets/portraits"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
)

// The page finds a category's word at the position that the answer gives.
func TestAnAnswerHasThePositionOfEachWord(t *testing.T) {
	data := testkit.Must(portraits.New(portraits.DefaultNoise))
	m := testkit.Must(models.Train(t.Context(), models.Config{Data: data, Profile: models.Quick, Steps: 1}))
	v := viewer{model: m, items: dataset.Select(data, dataset.Test, 1)}
	hair := slices.Index(data.Info().Names(), "hair")

	set := v.answer(t.Context(), request{Do: dataset.Do{"hair": 2}}).View.(view)
	if len(set.Pictures) != 3 || set.Latents[hair] != 2 {
		t.Fatalf("with hair set: %d pictures, %v", len(set.Pictures), set.Latents)
	}
	following := v.answer(t.Context(), request{Do: dataset.Do{"age": 1}}).View.(view)
	if _, found := data.Info().Variables[hair].Word(following.Latents[hair]); !found {
		t.Errorf("hair follows its cause to %v, which is no word", following.Latents[hair])
	}
}

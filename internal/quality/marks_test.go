package quality

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/datasets/portraits"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
	"cfrlab/lib/truth"
)

// photographed hides that a set can render, so its true counterfactuals must be looked up.
type photographed struct{ dataset.Set }

// anonymous also hides the subjects.
type anonymous struct{ dataset.Set }

func (a anonymous) Item(i int) dataset.Item {
	item := a.Set.Item(i)
	item.Subject = ""
	return item
}

// knownModels returns models of the numbered portraits whose marks are known: the oracle draws the truth, idle
// returns its input, and the other two draw the right labels on a mean face, or on the next person.
func knownModels(t *testing.T, set *portraits.Set, items []int) map[string]models.Generator {
	itemOf := map[string]int{}
	for k, image := range testkit.Must(dataset.Images(t.Context(), set, items)) {
		itemOf[string(image.Pix)] = items[k]
	}
	hairs := slices.Collect(slices.Chunk(set.Info().Variables[0].Values(), 1))
	meanFaces := testkit.Must(truth.MeanImages(t.Context(), few{set}, hairs))
	drawing := func(draw func(i int, labels []float64) *picture.Image) models.Generator {
		return models.FromFunc("known", func(image *picture.Image, do dataset.Do) *picture.Image {
			i, known := itemOf[string(image.Pix)]
			if !known {
				return image
			}
			return draw(i, testkit.Must(dataset.TrueLabels(set, i, do)))
		})
	}
	return map[string]models.Generator{
		"oracle": drawing(set.Render),
		"idle":   models.FromFunc("idle", func(image *picture.Image, _ dataset.Do) *picture.Image { return image }),
		"stranger": drawing(func(i int, labels []float64) *picture.Image {
			return set.Render(i-portraits.PicturesEach, labels)
		}),
		"mean face": drawing(func(_ int, labels []float64) *picture.Image { return meanFaces[int(labels[0])] }),
	}
}

// few is the first 50 people of a set.
type few struct{ *portraits.Set }

func (few) Len() int { return 50 * portraits.PicturesEach }

func (f few) Info() dataset.Info {
	info := f.Set.Info()
	info.Key += ", few"
	return info
}

func TestKnownModelsGetTheirMarks(t *testing.T) {
	testkit.EmptyStore(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "60")
	all := testkit.Must(portraits.New(portraits.DefaultNoise, testkit.Must(dag.Parse("hair"))))
	set := few{all}
	items := dataset.Select(set, dataset.Test, 16)
	reader := testkit.Must(features.Tune(t.Context(), set))
	known := knownModels(t, all, items)
	want := map[string][]results.Mark{
		"idle":      {results.NoEffect},
		"stranger":  {results.LosesIdentity},
		"mean face": {results.LosesIdentity},
	}
	for gallery, data := range map[results.Gallery]dataset.Set{
		results.Renderings: set, results.Photographs: photographed{set}, results.Inputs: anonymous{set},
	} {
		exam := Exam{Data: data, Graph: set.Info().Graph, Items: items, Reader: reader, C: 0.8}
		for name, model := range known {
			card := testkit.Must(exam.Measure(t.Context(), model))
			effect := card.Effects[0]
			// A model that draws someone else is also far from the truth.
			marks := slices.DeleteFunc(card.Marks("hair"), func(mark results.Mark) bool {
				return mark == results.FailsAtDo && name != "oracle" && name != "idle"
			})
			if !slices.Equal(marks, want[name]) || effect.Identity.Gallery != gallery {
				t.Errorf("among %s, %s has the marks %q: %+v", gallery, name, marks, effect)
			}
			if name == "mean face" && effect.Identity.Model != effect.Identity.MeanImage.Value {
				t.Errorf("among %s, the mean face differs from its reference: %+v", gallery, effect.Identity)
			}
			if name == "oracle" {
				checkOracle(t, card, gallery != results.Inputs)
			}
		}
	}
}

func checkOracle(t *testing.T, card results.Card, knowsTruth bool) {
	effect := card.Effects[0]
	if effect.Error != (results.Optional{Known: knowsTruth}) || effect.Truth.Model != 0 {
		t.Errorf("the oracle has the error %v, or %v levels", effect.Error, effect.Truth.Model)
	}
	if r := effect.Effectiveness[0]; r.Metric != "kappa" || r.Value < 0.4 || r.DoingNothing.Value > 0 {
		t.Errorf("the oracle's hair is read as %+v", r)
	}
	if len(card.Examples) != 3 || effect.Do() != "do(hair = black)" {
		t.Errorf("the card has %d rows of examples, the last under %s", len(card.Examples), effect.Do())
	}
}

// counted counts the requests that a model gets.
type counted struct {
	models.Generator
	requests *atomic.Int64
}

func (c counted) Generate(ctx context.Context, batch *tensors.Tensor, n int, dos []dataset.Do, use models.Use) error {
	c.requests.Add(1)
	return c.Generator.Generate(ctx, batch, n, dos, use)
}

func TestImagesThatShareADoShareARequest(t *testing.T) {
	add := func(image *picture.Image, do dataset.Do) *picture.Image {
		image.Pix[0] += uint8(do["a"])
		return image
	}
	var images, want []*picture.Image
	var dos []dataset.Do
	for k, value := range []float64{10, 20, 10, 20, 30, 10, 20, 10, 20, 40, 10} {
		images = append(images, &picture.Image{W: 1, H: 1, Pix: []uint8{uint8(k), 0, 0}})
		want = append(want, &picture.Image{W: 1, H: 1, Pix: []uint8{uint8(k) + uint8(value), 0, 0}})
		dos = append(dos, dataset.Do{"a": value})
	}
	model := counted{Generator: models.FromFunc("add", add), requests: new(atomic.Int64)}
	if truth.Difference(testkit.Must(draw(t.Context(), model, images, dos)), want...) != 0 {
		t.Error("some image got another's answer")
	}
	if got := model.requests.Load(); got != 4 {
		t.Errorf("four interventions took %d requests", got)
	}
}

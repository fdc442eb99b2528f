package study

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/store"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/frechet"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
)

const (
	cardVersion = 1
	examples    = 6
)

// Quality measures a model on 500 test images. Counterfactual errors are taken with each variable in turn set to c.
func Quality(ctx context.Context, m *models.Model, c float64) (results.Card, error) {
	items, err := testItems(m.Config.Data, 0)
	if err != nil {
		return results.Card{}, err
	}
	reader, err := features.Tune(ctx, m.Config.Data, m.Backend)
	if err != nil {
		return results.Card{}, err
	}
	return quality(ctx, m, reader, items, c)
}

// exam fills in a card.
type exam struct {
	results.Card
	model  *models.Model
	reader *features.Tuned
	set    dataset.Set
	items  []int

	inputs   []*picture.Image
	labels   [][]float64 // normalised
	features [][]float64
	// made holds the features of one counterfactual of each input, for realism.
	made [][]float64
}

func cardKey(m *models.Model, reader *features.Tuned, images int, c float64) (store.Key, error) {
	return store.NewKey("quality", cardVersion, m.Key, reader.Key(), images, c)
}

func quality(ctx context.Context, m *models.Model, reader *features.Tuned, items []int, c float64) (results.Card, error) {
	items = items[:min(len(items), DefaultImages)]
	key, err := cardKey(m, reader, len(items), c)
	if err != nil {
		return results.Card{}, err
	}
	return store.Get(ctx, key, func() (results.Card, error) {
		e := &exam{model: m, reader: reader, set: m.Config.Data, items: items, labels: dataset.Labels(m.Config.Data, items)}
		e.Card = results.Card{Model: m.Config.Model, Seed: m.Config.Seed, Key: m.Key, Side: m.Side()}
		steps := []func(context.Context) error{e.reconstruction, e.tracking, e.mechanisms}
		for v := range e.set.Info().Variables {
			if m.Config.Intervenes() {
				steps = append(steps, func(ctx context.Context) error { return e.effect(ctx, v, c) })
			}
		}
		task := progress.Start(ctx, "measuring the quality of "+m.Config.Model, 0, len(steps)+1)
		for _, step := range append(steps, e.realism) {
			if err := step(ctx); err != nil {
				return e.Card, err
			}
			task.Step()
		}
		return e.Card, nil
	})
}

func (e *exam) show(images []*picture.Image) {
	e.Examples = append(e.Examples, images[:min(examples, len(images))])
}

func (e *exam) reconstruction(ctx context.Context) (err error) {
	if e.inputs, err = dataset.Images(ctx, e.set, e.items); err != nil {
		return err
	}
	if e.features, err = features.Of(ctx, e.reader, e.inputs); err != nil {
		return err
	}
	drawn, err := e.model.Counterfactual(ctx, e.inputs)
	if err != nil {
		return err
	}
	if e.made, err = features.Of(ctx, e.reader, drawn); err != nil {
		return err
	}
	mean, err := dataset.MeanImage(ctx, e.set)
	if err != nil {
		return err
	}
	variation := func(images []*picture.Image) float64 {
		return difference(images, []*picture.Image{picture.Mean(images)})
	}
	e.Reconstruction, e.MeanImage = difference(e.inputs, drawn), difference(e.inputs, []*picture.Image{mean})
	e.Collapsed = variation(drawn) < variation(e.inputs)/4
	e.show(e.inputs)
	e.show(drawn)

	drawn = drawn[:min(100, len(drawn))]
	e.Composition[0] = difference(drawn, e.inputs)
	for range 9 {
		if drawn, err = e.model.Counterfactual(ctx, drawn); err != nil {
			return err
		}
	}
	e.Composition[1] = difference(drawn, e.inputs)
	return nil
}

func (e *exam) tracking(ctx context.Context) error {
	latents, err := e.model.Latents(ctx, e.inputs)
	if err != nil {
		return err
	}
	for v, name := range e.set.Info().Names() {
		correlation := func(k int) float64 {
			if r := stat.Correlation(dataset.Column(latents, k), dataset.Column(e.labels, v), nil); !math.IsNaN(r) {
				return r
			}
			return 0 // one of them is constant
		}
		track := results.Tracking{Variable: name}
		for k := range latents[0] {
			if !e.model.Config.Intervenes() {
				track.Correlation = max(track.Correlation, math.Abs(correlation(k)))
			} else if k == v {
				track.Correlation = correlation(k)
			}
		}
		e.Tracks = append(e.Tracks, track)
	}
	return nil
}

func (e *exam) mechanisms(ctx context.Context) error {
	learned, err := e.model.Learned(ctx)
	if err == nil {
		e.Learned = learned.String()
	} else if !errors.Is(err, models.ErrNoMechanisms) {
		return err
	}
	return nil
}

func (e *exam) realism(ctx context.Context) error {
	images, err := dataset.Images(ctx, e.set, dataset.Select(e.set, dataset.Train, len(e.items)))
	if err != nil {
		return err
	}
	training, err := features.Of(ctx, e.reader, images)
	if err == nil {
		e.Realism, err = frechet.Distance(training, e.made)
	}
	return err
}

// difference is the mean absolute difference of paired images. b may be one image for all.
func difference(a, b []*picture.Image) float64 {
	sum := 0.0
	for i, image := range a {
		sum += picture.MeanDifference(image, b[i%len(b)])
	}
	return sum / float64(len(a))
}

package study

import (
	"context"
	"errors"
	"math"

	"cfrlab/internal/store"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
)

const (
	cardVersion = 1
	examples    = 6
)

// Quality measures a model on 500 test images, with each variable in turn set to c.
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

func quality(ctx context.Context, m *models.Model, reader *features.Tuned, items []int, c float64) (results.Card, error) {
	items = items[:min(len(items), DefaultImages)]
	key, err := store.NewKey("quality", cardVersion, m.Key, reader.Key(), len(items), c)
	if err != nil {
		return results.Card{}, err
	}
	return store.Get(ctx, key, func() (card results.Card, err error) {
		set := m.Config.Data
		inputs, err := dataset.Images(ctx, set, items)
		if err != nil {
			return card, err
		}
		if card, err = reconstruction(ctx, m, inputs); err != nil {
			return card, err
		}
		for v, name := range set.Info().Names() {
			do := dataset.Do{name: c}
			drawn, err := m.Counterfactual(ctx, inputs, do)
			if err != nil {
				return card, err
			}
			labels, err := reader.Labels(ctx, drawn)
			if err != nil {
				return card, err
			}
			effect := results.Effect{Variable: name, C: c}
			for _, read := range labels {
				effect.Miss += math.Abs(read[v]-c) / float64(len(labels))
			}
			if simulator, ok := set.(dataset.Simulator); ok {
				truth, err := dataset.Truth(ctx, simulator, items, do)
				if err != nil {
					return card, err
				}
				if idle := difference(inputs, truth); idle > 0 {
					effect.Error = new(difference(drawn, truth) / idle)
				}
			}
			card.Effects, card.Examples = append(card.Effects, effect), append(card.Examples, drawn[:min(examples, len(drawn))])
		}
		return card, nil
	})
}

// reconstruction starts a card with all that needs no intervention.
func reconstruction(ctx context.Context, m *models.Model, inputs []*picture.Image) (card results.Card, err error) {
	drawn, err := m.Counterfactual(ctx, inputs, nil)
	if err != nil {
		return card, err
	}
	mean, err := dataset.MeanImage(ctx, m.Config.Data)
	if err != nil {
		return card, err
	}
	variation := func(images []*picture.Image) float64 {
		return difference(images, []*picture.Image{picture.Mean(images)})
	}
	shown := min(examples, len(inputs))
	card = results.Card{
		Model: m.Config.Model, Seed: m.Config.Seed, Key: m.Key,
		Reconstruction: difference(inputs, drawn), MeanImage: difference(inputs, []*picture.Image{mean}),
		Collapsed: variation(drawn) < variation(inputs)/4,
		Examples:  [][]*picture.Image{inputs[:shown], drawn[:shown]},
	}
	learned, err := m.Learned(ctx)
	if errors.Is(err, models.ErrNoMechanisms) {
		return card, nil
	}
	if err == nil {
		card.Learned = learned.String()
	}
	return card, err
}

// difference is the mean absolute difference of paired images. b may be one image for all.
func difference(a, b []*picture.Image) float64 {
	sum := 0.0
	for i, image := range a {
		sum += picture.MeanDifference(image, b[i%len(b)])
	}
	return sum / float64(len(a))
}

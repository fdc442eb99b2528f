// Package quality measures whether a model is any good. A model that ignores its input is perfectly robust, so
// no distance means anything without this. Start with [Exam.Card]; effect.go has the measures of an intervention.
package quality

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/identity"
	"cfrlab/internal/store"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/frechet"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
)

const (
	// version must change with the way a card is measured.
	version = 2
	// MaxImages is the most test images that a card is measured on.
	MaxImages = 500
	// examples is the number of images that a card keeps of each kind.
	examples = 6
	// Composition reconstructs this many images, this many times in a row.
	compositionImages, compositionRounds = 100, 10
	// A model is collapsed if its reconstructions vary no more than this share of what the images do.
	collapsedShare = 0.25
)

// Exam is what models are measured on.
type Exam struct {
	Data   dataset.Set
	Graph  *dag.Graph      // says which variables an intervention must leave alone
	Items  []int           // test images, of which up to [MaxImages] are used
	Reader *features.Tuned // reads the labels off counterfactuals
	C      float64         // the value at which counterfactual errors are taken
}

func (e Exam) items() []int { return e.Items[:min(len(e.Items), MaxImages)] }

// Key is the place of a model's card in the store. The reader's key covers the data.
func (e Exam) Key(m identity.Model) (store.Key, error) {
	parts := []any{version, m.Key, e.Reader.Key(), len(e.items()), e.C}
	if !m.Info().Builtin { // its key does not cover the graph or the order of the variables
		parts = append(parts, e.Graph.String())
	}
	return store.NewKey("quality", parts...)
}

// Card returns a model's card from the store, or measures it.
func (e Exam) Card(ctx context.Context, m identity.Model, seed int64) (card results.Card, err error) {
	key, err := e.Key(m)
	if err != nil {
		return card, err
	}
	if m.Random {
		card, err = e.Measure(ctx, m.Generator)
	} else {
		card, err = store.Get(ctx, key, func() (results.Card, error) { return e.Measure(ctx, m.Generator) })
	}
	// These are not in the key, so a stored card may have others.
	info := m.Info()
	card.Model = info.Name
	card.Settings = info.Settings
	card.Seed = seed
	card.Key = m.Key
	card.StepLimit = info.StepLimit
	return card, err
}

// Work estimates a card's cost: the number of images that the model draws, and the bytes that are stored.
func (e Exam) Work(model models.Info) (images int, bytes int64) {
	info, n := e.Data.Info(), len(e.items())
	images = n + (compositionRounds-1)*min(n, compositionImages)
	if !model.NoDo {
		images += 2 * n * len(info.Variables)
	}
	return images, int64(3 * info.W * info.H * examples * (2 + len(info.Variables)))
}

// sitting is an exam of one model, under way.
type sitting struct {
	Exam
	model models.Generator
	card  results.Card

	inputs   []*picture.Image
	labels   [][]float64 // normalised
	features [][]float64 // of the inputs
	// generated holds the features of one counterfactual of each input, for realism.
	generated [][]float64
}

// Measure measures a model's card, and stores nothing.
func (e Exam) Measure(ctx context.Context, g models.Generator) (results.Card, error) {
	e.Items = e.items()
	s := &sitting{Exam: e, model: g, labels: dataset.Labels(e.Data, e.Items)}
	s.card = results.Card{Side: g.Info().Side, Images: len(e.Items)}
	steps := []func(context.Context) error{s.reconstruction, s.tracking, s.mechanisms}
	if !g.Info().NoDo {
		for v := range e.Data.Info().Variables {
			steps = append(steps, func(ctx context.Context) error { return s.effect(ctx, v) })
		}
	}
	steps = append(steps, s.realism)
	task := progress.Start(ctx, "measuring the quality of "+g.Info().Name, 0, len(steps))
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return results.Card{}, err
		}
		task.Step()
	}
	return s.card, nil
}

func (s *sitting) keepExamples(images []*picture.Image) {
	s.card.Examples = append(s.card.Examples, images[:min(examples, len(images))])
}

func (s *sitting) reconstruction(ctx context.Context) (err error) {
	if s.inputs, err = dataset.Images(ctx, s.Data, s.Items); err != nil {
		return err
	}
	if s.features, err = features.Of(ctx, s.Reader, s.inputs); err != nil {
		return err
	}
	drawn, err := models.Counterfactual(ctx, s.model, s.inputs)
	if err != nil {
		return err
	}
	if s.generated, err = features.Of(ctx, s.Reader, drawn); err != nil {
		return err
	}
	mean, err := dataset.MeanImage(ctx, s.Data)
	if err != nil {
		return err
	}
	variation := func(images []*picture.Image) float64 { return Difference(images, picture.Mean(images)) }
	s.card.Reconstruction = Difference(s.inputs, drawn...)
	s.card.MeanImage = Difference(s.inputs, mean)
	s.card.Collapsed = variation(drawn) <= collapsedShare*variation(s.inputs)
	s.keepExamples(s.inputs)
	s.keepExamples(drawn)
	return s.composition(ctx, drawn[:min(compositionImages, len(drawn))])
}

// composition feeds the model its own reconstructions, which start as drawn.
func (s *sitting) composition(ctx context.Context, drawn []*picture.Image) (err error) {
	s.card.Composition[0] = Difference(drawn, s.inputs...)
	if s.model.Info().OneRound {
		s.card.NoComposition = true
		return nil
	}
	for range compositionRounds - 1 {
		if drawn, err = models.Counterfactual(ctx, s.model, drawn); err != nil {
			return err
		}
	}
	s.card.Composition[1] = Difference(drawn, s.inputs...)
	return nil
}

func (s *sitting) tracking(ctx context.Context) error {
	model, shows := s.model.(models.Latents)
	if !shows {
		return nil
	}
	latents, err := model.Latents(ctx, s.inputs)
	if err != nil {
		return err
	}
	for v, name := range s.Data.Info().Names() {
		track := results.Tracking{Variable: name}
		labels := dataset.Column(s.labels, v)
		switch {
		case s.model.Info().NoDo: // no latent stands for the variable, so the best one counts
			for k := range latents[0] {
				track.Correlation = max(track.Correlation, math.Abs(correlation(dataset.Column(latents, k), labels)))
			}
		case v < len(latents[0]):
			track.Correlation = correlation(dataset.Column(latents, v), labels)
		}
		s.card.Tracks = append(s.card.Tracks, track)
	}
	return nil
}

// correlation is Pearson's, or 0 if either side is constant.
func correlation(a, b []float64) float64 {
	if r := stat.Correlation(a, b, nil); !math.IsNaN(r) {
		return r
	}
	return 0
}

func (s *sitting) mechanisms(ctx context.Context) error {
	model, shows := s.model.(*models.Model)
	if !shows {
		return nil
	}
	learned, err := model.Learned(ctx)
	if errors.Is(err, models.ErrNoMechanisms) {
		return nil
	}
	if err != nil {
		return err
	}
	s.card.Learned = learned.String()
	return nil
}

func (s *sitting) realism(ctx context.Context) error {
	images, err := dataset.Images(ctx, s.Data, dataset.Select(s.Data, dataset.Train, len(s.Items)))
	if err != nil {
		return err
	}
	training, err := features.Of(ctx, s.Reader, images)
	if err != nil {
		return err
	}
	s.card.Realism, err = frechet.Distance(training, s.generated)
	return err
}

// Difference is the mean absolute difference, in levels, of each image from its counterpart or from one for all.
func Difference(images []*picture.Image, others ...*picture.Image) float64 {
	sum := 0.0
	for i, image := range images {
		sum += picture.MeanDifference(image, others[i%len(others)])
	}
	return sum / float64(len(images))
}

// TestItems returns the first n test images of a set. It refuses fewer than two, and more than there are.
func TestItems(set dataset.Set, n int) ([]int, error) {
	if n < 0 {
		return nil, frechet.TooFew(n)
	}
	items := dataset.Select(set, dataset.Test, n)
	if len(items) < n {
		return nil, fmt.Errorf("%s has %d test images, not the %d asked for", set.Info().Name, len(items), n)
	}
	return items, frechet.TooFew(len(items))
}

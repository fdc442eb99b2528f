// Package quality measures whether a model is any good. A model that ignores its input is perfectly robust, so
// no distance means anything without this. Start with [Exam.Card] in quality.go. effect.go has the measures of an
// intervention, and truth.go those against true counterfactuals. The marks that follow are in package results.
package quality

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	"cfrlab/lib/truth"
)

const (
	// version must change with the way a card is measured.
	version = 3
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
	// Features, if set, is the study's extractor. Realism is measured on it if the data has free latents,
	// which the reader does not see. That needs a built-in one, whose key can be relied on.
	Features features.Extractor
	C        float64 // the value at which counterfactual errors are taken
}

func (e Exam) items() []int { return e.Items[:min(len(e.Items), MaxImages)] }

// hasIdentity reports whether the images show more than their labels.
func (e Exam) hasIdentity() bool { return e.Data.Info().Free > 0 }

// realismFeatures is the extractor that realism is measured on.
func (e Exam) realismFeatures() features.Extractor {
	if e.Features == nil || !e.hasIdentity() || features.UserDefined(e.Features) {
		return e.Reader
	}
	return e.Features
}

// Key is the place of a model's card in the store. The reader's key covers the data.
func (e Exam) Key(m identity.Model) (store.Key, error) {
	info := e.Data.Info()
	parts := []any{version, m.Key, e.Reader.Key(), e.realismFeatures().Key(), len(e.items()), e.C}
	// These decide what the true counterfactuals are, and whether identity is measured.
	_, renders := e.Data.(dataset.Simulator)
	parts = append(parts, renders, e.hasIdentity(), info.Graph.String())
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
	features [][]float64 // the reader's, of the inputs

	reconstructions []*picture.Image
	// These are the labels that the reader reads off the inputs, and off their reconstructions.
	readInputs, readReconstructions [][]float64
	// generated holds one counterfactual of each input, for realism.
	generated []*picture.Image
}

// Measure measures a model's card, and stores nothing.
func (e Exam) Measure(ctx context.Context, g models.Generator) (results.Card, error) {
	e.Items = e.items()
	s := &sitting{Exam: e, model: g, labels: dataset.Labels(e.Data, e.Items)}
	s.card = results.Card{Side: g.Info().Side, Images: len(e.Items)}
	steps := []func(context.Context) error{
		s.readImages, s.reconstruction, s.reconstructionIdentity, s.tracking, s.mechanisms,
	}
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

func (s *sitting) readImages(ctx context.Context) (err error) {
	if s.inputs, err = dataset.Images(ctx, s.Data, s.Items); err != nil {
		return err
	}
	if s.features, err = features.Of(ctx, s.Reader, s.inputs); err != nil {
		return err
	}
	s.readInputs, err = s.Reader.Labels(ctx, s.inputs)
	return err
}

func (s *sitting) reconstruction(ctx context.Context) error {
	drawn, err := models.Counterfactual(ctx, s.model, s.inputs)
	if err != nil {
		return err
	}
	s.reconstructions = drawn
	s.generated = slices.Clone(drawn)
	if s.readReconstructions, err = s.Reader.Labels(ctx, drawn); err != nil {
		return err
	}
	mean, err := dataset.MeanImage(ctx, s.Data)
	if err != nil {
		return err
	}
	variation := func(images []*picture.Image) float64 { return truth.Difference(images, picture.Mean(images)) }
	s.card.Reconstruction = truth.Difference(s.inputs, drawn...)
	s.card.MeanImage = truth.Difference(s.inputs, mean)
	s.card.Collapsed = variation(drawn) <= collapsedShare*variation(s.inputs)
	s.keepExamples(s.inputs)
	s.keepExamples(drawn)
	return s.composition(ctx, drawn[:min(compositionImages, len(drawn))])
}

// composition feeds the model its own reconstructions, which start as drawn.
func (s *sitting) composition(ctx context.Context, drawn []*picture.Image) (err error) {
	s.card.Composition[0] = truth.Difference(drawn, s.inputs...)
	if s.model.Info().OneRound {
		s.card.NoComposition = true
		return nil
	}
	for range compositionRounds - 1 {
		if drawn, err = models.Counterfactual(ctx, s.model, drawn); err != nil {
			return err
		}
	}
	s.card.Composition[1] = truth.Difference(drawn, s.inputs...)
	return nil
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

// realism measures how far some images are from the training images: the model's, and the references'.
func (s *sitting) realism(ctx context.Context) error {
	extractor := s.realismFeatures()
	s.card.RealismFeatures = extractor.Name()
	images, err := dataset.Images(ctx, s.Data, dataset.Select(s.Data, dataset.Train, len(s.Items)))
	if err != nil {
		return err
	}
	training, err := features.Of(ctx, extractor, images)
	if err != nil {
		return err
	}
	fromTraining := func(images []*picture.Image) (float64, error) {
		rows, err := features.Of(ctx, extractor, images)
		if err != nil {
			return 0, err
		}
		return frechet.Distance(training, rows)
	}
	if s.card.Realism, err = fromTraining(s.generated); err != nil {
		return err
	}
	ofInputs, err := fromTraining(s.inputs)
	if err != nil {
		return err
	}
	s.card.RealismReferences.Real = results.Known(ofInputs)
	s.card.RealismReferences.DoingNothing = results.Known(ofInputs)
	if !s.hasIdentity() {
		return nil
	}
	means, err := truth.MeanImages(ctx, s.Data, s.labels)
	if err != nil {
		return err
	}
	s.card.LabelMeanImage = results.Known(truth.Difference(s.inputs, means...))
	ofMeans, err := fromTraining(means)
	s.card.RealismReferences.MeanImage = results.Known(ofMeans)
	return err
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

// Package truth compares counterfactuals with the true ones, and measures whether they keep their subject.
//
// A [dataset.Simulator] renders the true counterfactual. In a set with subjects it is another photograph:
// one of the same subject, in which the variables that were set have their new values, and all variables
// that do not descend from them are unchanged.
//
//	error    = the mean of |counterfactual − true counterfactual|, in levels of 255
//	identity = the share of counterfactuals whose most similar image in a gallery shows the right subject
//
// Read truth.go first. labels.go says what an image should show, gallery.go chooses the images that it is
// compared with, and detail.go has their similarity.
package truth

import (
	"context"
	"errors"
	"fmt"

	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
)

// ErrNone is the error of [Find] when no true counterfactual is known.
var ErrNone = errors.New("no true counterfactual is known")

// Cases is some images, each with an intervention. All its lists have one entry for each case.
// Draw the counterfactuals of Inputs under Dos, and give them to [Cases.Score].
type Cases struct {
	Sources []int // the numbers of the images in their set
	Dos     []dataset.Do
	Inputs  []*picture.Image
	// Truths holds the true counterfactuals. It is nil for the cases of [Retrieval].
	Truths []*picture.Image
	// Means holds the mean training image for the labels that each counterfactual should show.
	Means []*picture.Image

	set     dataset.Set
	targets [][]float64 // as [Labels] gives them
	// real holds real images to score in place of a model's. It is nil if some case has none.
	real      []*picture.Image
	kind      results.Gallery
	galleries []gallery
}

// Find looks up the true counterfactuals of the numbered images, under one intervention for all or one each.
// An image that has none is left out. If all are, the error is [ErrNone].
func Find(ctx context.Context, set dataset.Set, sources []int, dos ...dataset.Do) (*Cases, error) {
	c, err := newCases(set, sources, dos)
	if err != nil {
		return nil, err
	}
	if simulator, renders := set.(dataset.Simulator); renders {
		err = c.render(ctx, simulator)
	} else {
		err = c.lookUp(ctx)
	}
	if err != nil {
		return nil, err
	}
	return c, c.readInputs(ctx)
}

// Retrieval returns cases for a set that knows no true counterfactuals. They have no error. A counterfactual keeps
// its identity if it is more similar to its own input than to the other sources whose labels are nearest.
func Retrieval(ctx context.Context, set dataset.Set, sources []int, dos ...dataset.Do) (*Cases, error) {
	c, err := newCases(set, sources, dos)
	if err != nil {
		return nil, err
	}
	c.kind = results.Inputs
	c.galleries = []gallery{c.inputGallery()}
	return c, c.readInputs(ctx)
}

func newCases(set dataset.Set, sources []int, dos []dataset.Do) (*Cases, error) {
	targets, err := Labels(set, set.Info().Graph, sources, dos...)
	if err != nil {
		return nil, err
	}
	c := &Cases{set: set, Sources: sources, targets: targets}
	for k := range sources {
		c.Dos = append(c.Dos, doOf(dos, k))
	}
	return c, nil
}

func (c *Cases) readInputs(ctx context.Context) (err error) {
	c.Inputs, err = dataset.Images(ctx, c.set, c.Sources)
	if err != nil {
		return err
	}
	c.Means, err = meanImages(ctx, c.set, trainingImages(c.set, c.Sources), c.targets)
	return err
}

func (c *Cases) render(ctx context.Context, simulator dataset.Simulator) (err error) {
	c.Truths, err = dataset.ExtrapolatedTruth(ctx, simulator, c.Sources, c.Dos...)
	c.real = c.Truths
	c.kind = results.Renderings
	c.galleries = c.renderedGalleries(simulator)
	return err
}

// lookUp keeps the cases whose true counterfactual is a photograph of the set.
func (c *Cases) lookUp(ctx context.Context) (err error) {
	index := newSubjectIndex(c.set)
	asked := *c
	*c = Cases{set: c.set, kind: results.Photographs}
	var truths, others []int
	for k, source := range asked.Sources {
		photograph, found := index.counterfactual(source, asked.targets[k])
		if !found {
			continue
		}
		c.Sources = append(c.Sources, source)
		c.Dos = append(c.Dos, asked.Dos[k])
		c.targets = append(c.targets, asked.targets[k])
		truths = append(truths, photograph)
		if other, found := index.nearestOther(photograph, source); found {
			others = append(others, other)
		}
	}
	if len(truths) == 0 {
		return fmt.Errorf("%w: %s has no photograph of the same subject under the asked values",
			ErrNone, c.set.Info().Name)
	}
	c.galleries = c.photographGalleries(index)
	c.Truths, err = dataset.Images(ctx, c.set, truths)
	if err == nil && len(others) == len(truths) {
		c.real, err = dataset.Images(ctx, c.set, others)
	}
	return err
}

// Score is how near some counterfactuals are to the truth.
//
// With subjects, the real image of a case is another photograph of its subject: the one whose labels are nearest to
// those of the true counterfactual. With a simulator, it is the true counterfactual itself.
type Score struct {
	// Error is the mean absolute difference from the true counterfactuals, in levels of 255.
	Error results.Figure
	// Identity is not measured for a set without free latents, or where no other subject has the asked values.
	Identity results.Identity
}

// Score measures a counterfactual for each case.
func (c *Cases) Score(ctx context.Context, drawn []*picture.Image) (score Score, err error) {
	if err := c.check(drawn); err != nil {
		return score, err
	}
	candidates := [][]*picture.Image{drawn, c.Means, c.Inputs}
	if c.real != nil {
		candidates = append(candidates, c.real)
	}
	if c.Truths != nil {
		var differences []float64
		for _, images := range candidates {
			differences = append(differences, Difference(images, c.Truths...))
		}
		score.Error = figure(len(drawn), differences)
	}
	if c.set.Info().Free == 0 {
		return score, nil
	}
	shares, counted, err := c.recognise(ctx, candidates)
	if counted > 0 {
		score.Identity = results.Identity{Figure: figure(counted, shares), Gallery: c.kind}
	}
	return score, err
}

// figure takes the values of the model, of the mean images, of the inputs, and of the real images if there are any.
func figure(images int, values []float64) results.Figure {
	const model, meanImages, inputs, realImages = 0, 1, 2, 3
	f := results.Figure{Images: images, Model: values[model]}
	f.MeanImage = results.Known(values[meanImages])
	f.DoingNothing = results.Known(values[inputs])
	if len(values) > realImages {
		f.Real = results.Known(values[realImages])
	}
	return f
}

func (c *Cases) check(drawn []*picture.Image) error {
	if len(drawn) != len(c.Sources) {
		return fmt.Errorf("%d counterfactuals do not fit %d cases: draw one for each of the cases' Inputs",
			len(drawn), len(c.Sources))
	}
	info := c.set.Info()
	for k, image := range drawn {
		if image == nil || image.W != info.W || image.H != info.H {
			return fmt.Errorf("counterfactual %d is not an image of %d×%d, like those of %s",
				k+1, info.W, info.H, info.Name)
		}
	}
	return nil
}

// Difference is the mean absolute difference, in levels, of each image from its counterpart or from one for all.
func Difference(images []*picture.Image, others ...*picture.Image) float64 {
	sum := 0.0
	for i, image := range images {
		sum += picture.MeanDifference(image, others[i%len(others)])
	}
	return sum / float64(len(images))
}

package truth

import (
	"context"
	"slices"

	"cfrlab/internal/parallel"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

const (
	// mostPhotographs is the most subjects in a gallery of photographs.
	mostPhotographs = 100
	// distractorCount is the number of other subjects in a gallery of renderings or of inputs, so chance is 1 in 20.
	distractorCount = 19
)

// gallery is the images that the counterfactuals of some cases are compared with, beside each one's right answer.
type gallery struct {
	items []int // the images of the set that it shows
	// image reads or renders entry j.
	image func(j int) (*picture.Image, error)
	cases []int
	// distractors lists, for each of cases, the entries that are wrong answers.
	distractors [][]int
}

// addCase adds case k, whose distractors are up to limit of the entries, in their order, that show other subjects.
// A case with none is not added.
func (c *Cases) addCase(g *gallery, k int, entries []int, limit int) {
	var distractors []int
	for _, j := range entries {
		if len(distractors) < limit && !sameSubject(c.set, g.items[j], c.Sources[k]) {
			distractors = append(distractors, j)
		}
	}
	if len(distractors) > 0 {
		g.cases = append(g.cases, k)
		g.distractors = append(g.distractors, distractors)
	}
}

// sameSubject reports whether two images are known to show one subject.
func sameSubject(set dataset.Set, i, j int) bool {
	subject := set.Item(i).Subject
	return i == j || subject != "" && subject == set.Item(j).Subject
}

// upTo lists the numbers from 0 to n − 1.
func upTo(n int) []int {
	numbers := make([]int, n)
	for k := range numbers {
		numbers[k] = k
	}
	return numbers
}

// photographGalleries has a gallery for each target, with a photograph of every subject that has its labels.
func (c *Cases) photographGalleries(index subjectIndex) (galleries []gallery) {
	for _, group := range groupEqual(c.targets) {
		var g gallery
		for _, subject := range index.subjects {
			if len(g.items) == mostPhotographs {
				break
			}
			if matching := index.matching(subject, c.targets[group[0]]); len(matching) > 0 {
				g.items = append(g.items, matching[0])
			}
		}
		g.image = func(j int) (*picture.Image, error) { return c.set.Image(g.items[j]) }
		for _, k := range group {
			c.addCase(&g, k, upTo(len(g.items)), mostPhotographs)
		}
		galleries = append(galleries, g)
	}
	return galleries
}

// renderedGalleries has a gallery for each target, with some held-out subjects rendered with its labels.
func (c *Cases) renderedGalleries(simulator dataset.Simulator) (galleries []gallery) {
	heldOut := dataset.Select(simulator, dataset.Test, 0)
	var items []int
	for _, group := range dataset.BySubject(simulator, heldOut) {
		if len(items) <= distractorCount { // one more than needed, since one may be the case's own subject
			items = append(items, heldOut[group[0]])
		}
	}
	for _, group := range groupEqual(c.targets) {
		g := gallery{items: items}
		g.image = func(j int) (*picture.Image, error) {
			labels, err := dataset.TrueLabels(simulator, c.Sources[group[0]], c.Dos[group[0]])
			if err != nil {
				return nil, err
			}
			return simulator.Render(items[j], labels), nil
		}
		for _, k := range group {
			c.addCase(&g, k, upTo(len(items)), distractorCount)
		}
		galleries = append(galleries, g)
	}
	return galleries
}

// inputGallery holds the inputs. A case's distractors are those whose labels are nearest to its input's,
// so that the labels do not tell which input it was.
func (c *Cases) inputGallery() gallery {
	g := gallery{items: c.Sources}
	g.image = func(j int) (*picture.Image, error) { return c.Inputs[j], nil }
	labels := dataset.Labels(c.set, c.Sources)
	for k := range c.Sources {
		order, _ := byDistance(c.set.Info().Variables, labels, labels[k])
		c.addCase(&g, k, order, distractorCount)
	}
	return g
}

// recognise returns, for each list of candidates, the share of its images that are more similar to the right
// answer than to every distractor. counted is the number of cases that have a distractor.
func (c *Cases) recognise(
	ctx context.Context, candidates [][]*picture.Image,
) (shares []float64, counted int, err error) {
	shares = make([]float64, len(candidates))
	for _, g := range c.galleries {
		recognised, err := c.recogniseIn(ctx, g, candidates)
		if err != nil {
			return nil, 0, err
		}
		counted += len(recognised)
		for _, byCandidate := range recognised {
			for n, right := range byCandidate {
				if right {
					shares[n]++
				}
			}
		}
	}
	for n := range shares {
		shares[n] /= float64(max(counted, 1))
	}
	return shares, counted, nil
}

// recogniseIn reports, for each case of a gallery and each list of candidates, whether its image is recognised.
func (c *Cases) recogniseIn(ctx context.Context, g gallery, candidates [][]*picture.Image) ([][]bool, error) {
	if len(g.cases) == 0 {
		return nil, nil
	}
	entries, err := parallel.Map(ctx, len(g.items), func(j int) (detail, error) {
		image, err := g.image(j)
		if err != nil {
			return nil, err
		}
		return detailOf(image), nil
	})
	if err != nil {
		return nil, err
	}
	answers := c.Truths
	if answers == nil {
		answers = c.Inputs
	}
	return parallel.Map(ctx, len(g.cases), func(position int) ([]bool, error) {
		k := g.cases[position]
		answer := detailOf(answers[k])
		recognised := make([]bool, len(candidates))
		for n, images := range candidates {
			query := detailOf(images[k])
			toAnswer := query.correlation(answer)
			asSimilar := func(j int) bool { return query.correlation(entries[j]) >= toAnswer }
			recognised[n] = !slices.ContainsFunc(g.distractors[position], asSimilar)
		}
		return recognised, nil
	})
}

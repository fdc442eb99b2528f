package truth

import (
	"context"
	"fmt"
	"math"
	"slices"

	"cfrlab/internal/parallel"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// OnTarget is the share of counterfactuals whose nearest image in the whole set shows the right subject, with the
// values that were set. It is stricter than identity: an input that is returned unchanged is its own nearest image.
type OnTarget struct {
	ByPixels     float64 // nearest by Euclidean distance
	BySimilarity float64 // nearest by [Similarity]
}

// match is the nearest image so far.
type match struct {
	item     int
	distance float64
}

func (m *match) consider(item int, distance float64) {
	if distance < m.distance {
		*m = match{item: item, distance: distance}
	}
}

// OnTarget compares a counterfactual for each case with every image of the set, which must have subjects.
// Its time grows with the number of cases times the number of images.
func (c *Cases) OnTarget(ctx context.Context, drawn []*picture.Image) (shares OnTarget, err error) {
	if err := c.check(drawn); err != nil {
		return shares, err
	}
	if !dataset.HasSubjects(c.set) {
		return shares, fmt.Errorf("%s has no subjects, so nothing says whom an image shows", c.set.Info().Name)
	}
	byPixels, bySimilarity, err := nearestImages(ctx, c.set, drawn)
	if err != nil {
		return shares, err
	}
	info := c.set.Info()
	for k, source := range c.Sources {
		values, err := c.Dos[k].Resolve(info)
		if err != nil {
			return shares, err
		}
		target := slices.Repeat([]float64{math.NaN()}, len(info.Variables))
		for v, value := range values {
			target[v] = value
		}
		isRight := func(m match) bool {
			labels := dataset.Labels(c.set, []int{m.item})[0]
			return sameSubject(c.set, m.item, source) && labelDistance(info.Variables, labels, target) <= sameLabel
		}
		if isRight(byPixels[k]) {
			shares.ByPixels++
		}
		if isRight(bySimilarity[k]) {
			shares.BySimilarity++
		}
	}
	shares.ByPixels /= float64(len(drawn))
	shares.BySimilarity /= float64(len(drawn))
	return shares, nil
}

// nearestImages finds the image of a set that is nearest to each query, by both measures.
func nearestImages(
	ctx context.Context, set dataset.Set, queries []*picture.Image,
) (byPixels, bySimilarity []match, err error) {
	const imagesInMemory = 128
	details, err := detailsOf(ctx, queries)
	if err != nil {
		return nil, nil, err
	}
	byPixels = slices.Repeat([]match{{distance: math.Inf(1)}}, len(queries))
	bySimilarity = slices.Clone(byPixels)
	for items := range slices.Chunk(upTo(set.Len()), imagesInMemory) {
		images, err := dataset.Images(ctx, set, items)
		if err != nil {
			return nil, nil, err
		}
		entries, err := detailsOf(ctx, images)
		if err != nil {
			return nil, nil, err
		}
		for k, query := range queries {
			for j, item := range items {
				byPixels[k].consider(item, picture.Distance(query, images[j]))
				bySimilarity[k].consider(item, 1-details[k].correlation(entries[j]))
			}
		}
	}
	return byPixels, bySimilarity, nil
}

func detailsOf(ctx context.Context, images []*picture.Image) ([]detail, error) {
	return parallel.Map(ctx, len(images), func(k int) (detail, error) { return detailOf(images[k]), nil })
}

package features

import (
	"context"

	"cfrlab/lib/frechet"
	"cfrlab/lib/picture"
)

// Distance is the Fréchet distance between the features of two sets of images.
func Distance(ctx context.Context, e Extractor, a, b []*picture.Image) (float64, error) {
	ofA, err := Of(ctx, e, a)
	if err != nil {
		return 0, err
	}
	ofB, err := Of(ctx, e, b)
	if err != nil {
		return 0, err
	}
	return frechet.Distance(ofA, ofB)
}

package corrupt

import (
	"context"

	"cfrlab/internal/parallel"
	"cfrlab/internal/store"
	"cfrlab/lib/picture"
)

// Images applies the corruption to each image. The random draws for an image follow from its pixels.
// A grey image stays grey.
func (k Kind) Images(ctx context.Context, images []*picture.Image, severity int) ([]*picture.Image, error) {
	return parallel.Map(ctx, len(images), func(i int) (*picture.Image, error) {
		return k.matching(images[i]).Apply(ctx, images[i], severity, 0, store.Hash(images[i].Pix))
	})
}

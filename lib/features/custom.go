package features

import (
	"context"
	"fmt"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/lib/picture"
)

// New makes an extractor from your own function, which is given images scaled to w×h.
// The function may be called concurrently.
func New(name string, w, h int, extract func(*picture.Image) []float64) (Extractor, error) {
	if w < 1 || h < 1 {
		return nil, fmt.Errorf("the extractor %q needs images of at least 1×1 pixels, not %d×%d", name, w, h)
	}
	if extract == nil {
		return nil, fmt.Errorf("the extractor %q has no function", name)
	}
	return &custom{name: name, w: w, h: h, extract: extract}, nil
}

// UserDefined reports whether e is anything but a built-in extractor. The key of such an extractor
// does not follow what it computes, so nothing may be stored under that key alone.
func UserDefined(e Extractor) bool {
	switch e.(type) {
	case *Tuned, *Inception, *backbone:
		return false
	}
	return true
}

type custom struct {
	name    string
	w, h    int
	extract func(*picture.Image) []float64
}

func (c *custom) Name() string     { return c.name }
func (c *custom) Key() string      { return fmt.Sprintf("%s %d×%d", c.name, c.w, c.h) }
func (c *custom) Size() (w, h int) { return c.w, c.h }

func (c *custom) Extract(_ context.Context, batch *tensors.Tensor, n int) ([][]float64, error) {
	images, err := engine.Unpack(batch, n)
	if err != nil {
		return nil, err
	}
	rows := make([][]float64, n)
	for i, image := range images {
		rows[i] = c.extract(image.Fit(c.w, c.h))
	}
	return rows, nil
}

package dataset

import (
	"sync/atomic"

	"cfrlab/lib/picture"
)

// memoryBudget bounds what [Remember] keeps, so that no set has to fit in memory.
const memoryBudget = 256 << 20

// Remember returns set for work that passes over it many times: the first
// 256 MiB of images are read once. Callers share them, and must not change them.
func Remember(set Set) Set {
	return &remembered{Set: set, images: make([]atomic.Pointer[picture.Image], set.Len())}
}

type remembered struct {
	Set
	images []atomic.Pointer[picture.Image]
	bytes  atomic.Int64
}

func (r *remembered) Image(i int) (*picture.Image, error) {
	if image := r.images[i].Load(); image != nil {
		return image, nil
	}
	image, err := r.Set.Image(i)
	if err == nil && r.bytes.Add(int64(len(image.Pix))) <= memoryBudget {
		r.images[i].Store(image)
	}
	return image, err
}

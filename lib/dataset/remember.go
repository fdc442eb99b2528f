package dataset

import (
	"os"
	"sync"
	"sync/atomic"

	"cfrlab/internal/store"
	"cfrlab/lib/picture"
)

// diskBudget bounds what [Remember] keeps.
const diskBudget = 2 << 30

// Remember returns set for work that passes over it many times: up to 2 GiB of images are decoded
// once. They wait in a nameless file beside the store, so memory does not grow with the set.
func Remember(set Set) Set {
	info := set.Info()
	return &remembered{Set: set, w: info.W, h: info.H, ends: make([]atomic.Int64, set.Len())}
}

type remembered struct {
	Set
	w, h int
	open sync.Once
	file *os.File
	room int64          // 0 if there is no file
	ends []atomic.Int64 // where each image ends in the file, or 0
	used atomic.Int64
}

func (r *remembered) Image(i int) (*picture.Image, error) {
	r.open.Do(func() { r.file, r.room, _ = store.Scratch() })
	size := int64(3 * r.w * r.h)
	if end := r.ends[i].Load(); end > 0 {
		image := picture.New(r.w, r.h)
		_, err := r.file.ReadAt(image.Pix, end-size)
		return image, err
	}
	image, err := r.Set.Image(i)
	if err != nil || image.W != r.w || image.H != r.h || image.Alpha != nil {
		return image, err
	}
	if end := r.used.Add(size); end <= min(r.room, diskBudget) {
		if _, full := r.file.WriteAt(image.Pix, end-size); full == nil {
			r.ends[i].Store(end)
		}
	}
	return image, nil
}

package dataset

import (
	"os"
	"sync"
	"sync/atomic"

	"cfrlab/internal/store"
	"cfrlab/lib/picture"
)

const (
	diskBudget = 2 << 30 // the most bytes that [Remember] keeps
	channels   = 3       // the bytes of a pixel
)

// Remember returns set for work that passes over it many times: up to 2 GiB of images are decoded
// once. Their pixels are kept in a temporary file on the store's disk, so memory does not grow with the set.
func Remember(set Set) Set {
	info := set.Info()
	return &remembered{Set: set, w: info.W, h: info.H, ends: make([]atomic.Int64, set.Len())}
}

type remembered struct {
	Set
	w, h int
	open sync.Once
	file *os.File
	room int64          // the bytes that the disk can spare; 0 if there is no file
	ends []atomic.Int64 // where each image ends in the file, or 0
	used atomic.Int64   // the bytes that have been asked for, which may pass room
}

func (r *remembered) Image(i int) (*picture.Image, error) {
	// Without a file, or on a full disk, each image is read from the set again.
	r.open.Do(func() { r.file, r.room, _ = store.Scratch() })
	size := int64(channels * r.w * r.h)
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
		if _, err := r.file.WriteAt(image.Pix, end-size); err == nil {
			r.ends[i].Store(end)
		}
	}
	return image, nil
}

// Package folder reads a data set of your own: a folder of images, a labels.csv and a graph.
// Its [Set] also serves the published sets that come as image files.
package folder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"cfrlab/internal/parallel"
	"cfrlab/internal/store"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// The longer side that images are resized to.
const (
	DefaultSide = 128 // at most, unless another is asked for
	MaxSide     = 1024
)

// Set is labelled image files, which are read only when they are asked for.
type Set struct {
	info  dataset.Info
	dir   string
	items []dataset.Item
}

// Info describes the set.
func (s *Set) Info() dataset.Info { return s.info }

// Len is the number of images.
func (s *Set) Len() int { return len(s.items) }

// Item describes image i.
func (s *Set) Item(i int) dataset.Item { return s.items[i] }

// Image reads image i, at the set's size.
func (s *Set) Image(i int) (*picture.Image, error) {
	image, err := s.framed(i)
	if err != nil {
		return nil, err
	}
	return image.Fit(s.info.W, s.info.H), nil
}

func (s *Set) path(i int) string { return filepath.Join(s.dir, filepath.FromSlash(s.items[i].Name)) }

func (s *Set) framed(i int) (*picture.Image, error) {
	image, err := picture.Read(s.path(i))
	if err == nil && s.info.Frame != nil {
		image = s.info.Frame(image)
	}
	return image, err
}

// New returns the set of the items' files below dir, and fills in the Key of info. Unless info has a
// size, that is the median image's, shrunk to [DefaultSide]. A side above 0 sets the longer side.
func New(ctx context.Context, dir string, info dataset.Info, items []dataset.Item, side int) (*Set, error) {
	if side < 0 || side > MaxSide {
		return nil, fmt.Errorf("the size is %d: it must be from 1 to the limit of %d pixels", side, MaxSide)
	}
	slices.SortFunc(items, func(a, b dataset.Item) int { return cmp.Compare(a.Name, b.Name) })
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Set{info, dir, items}
	s.info.Dir = cmp.Or(info.Dir, dir)
	s.info.Files = func() (files []string) {
		if info.Files != nil {
			files = info.Files()
		}
		for i := range items {
			files = append(files, s.path(i))
		}
		return files
	}
	seen, err := s.survey(ctx)
	if err != nil {
		return nil, err
	}
	median, err := s.framed(seen.Median)
	if err != nil {
		return nil, err
	}
	if info.W == 0 {
		info.W, info.H, side = median.W, median.H, cmp.Or(side, min(DefaultSide, max(median.W, median.H)))
	}
	longer := max(info.W, info.H)
	side = cmp.Or(side, longer)
	s.info.W, s.info.H = max(1, (info.W*side+longer/2)/longer), max(1, (info.H*side+longer/2)/longer)
	if seen.Mixed || s.info.W != median.W || s.info.H != median.H {
		s.info.Notes = append(s.info.Notes, fmt.Sprintf("Images are resized to %d×%d, and corrupted at that size.", s.info.W, s.info.H))
	}
	s.info.ImagesKey = seen.Hash
	s.info.Key = dataset.ContentKey(s)
	return s, nil
}

// survey is what reading every file has shown.
type survey struct {
	Hash   string
	Median int  // an image of the median area
	Mixed  bool // the sizes differ
}

// survey reads the files only if one's place, size or time has changed since it last did.
func (s *Set) survey(ctx context.Context) (survey, error) {
	dir, err := filepath.Abs(s.dir)
	if err != nil {
		return survey{}, err
	}
	stamps, err := parallel.Map(ctx, s.Len(), func(i int) ([2]int64, error) {
		stat, err := os.Stat(s.path(i))
		if err != nil {
			return [2]int64{}, err
		}
		return [2]int64{stat.Size(), stat.ModTime().UnixNano()}, nil
	})
	if err != nil {
		return survey{}, err
	}
	sum := sha256.New()
	for i, stamp := range stamps {
		_, _ = fmt.Fprintln(sum, s.items[i].Name, stamp)
	}
	key, err := store.NewKey("survey", 1, dir, sum.Sum(nil))
	if err != nil {
		return survey{}, err
	}
	return store.Get(ctx, key, func() (survey, error) { return s.readAll(ctx) })
}

func (s *Set) readAll(ctx context.Context) (survey, error) {
	type file struct {
		item, w, h int
		sum        [sha256.Size]byte
	}
	task := progress.Start(ctx, "checking the images of "+s.info.Name, 0, s.Len())
	files, err := parallel.Map(ctx, s.Len(), func(i int) (f file, err error) {
		if f.w, f.h, err = picture.Size(s.path(i)); err != nil {
			return f, err
		}
		content, err := os.ReadFile(s.path(i))
		f.item, f.sum = i, sha256.Sum256(content)
		task.Step()
		return f, err
	})
	if err != nil {
		return survey{}, err
	}
	sum, mixed := sha256.New(), false
	for _, f := range files {
		sum.Write(f.sum[:])
		mixed = mixed || f.w != files[0].w || f.h != files[0].h
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(a.w*a.h, b.w*b.h) })
	return survey{fmt.Sprintf("%x", sum.Sum(nil)), files[len(files)/2].item, mixed}, nil
}

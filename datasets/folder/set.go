package folder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"cfrlab/datasets/internal/split"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// The longer side that images are resized to.
const (
	DefaultSide = 128 // at most, unless another is asked for
	MaxSide     = 1024
)

// Set is labelled image files, which are read only when they are asked for.
type Set struct {
	info  dataset.Info
	dir   string // absolute
	items []dataset.Item
	files []fileRecord // of each item, from when the set was opened
}

// Info describes the set.
func (s *Set) Info() dataset.Info { return s.info }

// Len is the number of images.
func (s *Set) Len() int { return len(s.items) }

// Item describes image i.
func (s *Set) Item(i int) dataset.Item { return s.items[i] }

// Image reads image i, at the set's size. It refuses a file that has changed since the set was opened,
// because results would be stored under the key of the old content.
func (s *Set) Image(i int) (*picture.Image, error) {
	image, err := s.framed(i)
	if err != nil {
		return nil, err
	}
	return image.Fit(s.info.W, s.info.H), nil
}

func (s *Set) path(i int) string { return filepath.Join(s.dir, filepath.FromSlash(s.items[i].Name)) }

// framed reads image i at its own size, cropped by the set's Frame.
func (s *Set) framed(i int) (*picture.Image, error) {
	image, err := picture.Read(s.path(i))
	if err != nil {
		return nil, err
	}
	// The check comes second, so that it also catches a change during the reading.
	if err := s.files[i].checkUnchanged(s.path(i)); err != nil {
		return nil, err
	}
	if s.info.Frame != nil {
		image = s.info.Frame(image)
	}
	return image, nil
}

// Listing is image files with their labels, before any file has been read.
type Listing struct {
	Dir   string // the folder that the items' names are paths below
	Info  dataset.Info
	Items []dataset.Item
	// SplitOrigin says, for a note, where the items' split comes from, such as "list_eval_partition.txt".
	SplitOrigin string
	// Side is the longer side that images are resized to. If it is 0, they get the size of Info.
	// If that is 0 too, they get the median image's, shrunk to [DefaultSide].
	Side int

	rendered string // the Rendered of the folder's [dataset.Settings]
}

// New returns the set of a listing. It completes the split, and fills in the size and the Key of the Info.
func New(ctx context.Context, listing Listing) (*Set, error) {
	s, err := newSet(ctx, listing)
	if err != nil {
		return nil, err
	}
	s.info.Key = dataset.ContentKey(s)
	return s, nil
}

// newSet is [New] without the key, which needs the variables.
func newSet(ctx context.Context, listing Listing) (*Set, error) {
	if listing.Side < 0 || listing.Side > MaxSide {
		return nil, fmt.Errorf("the size is %d: it must be from 1 to the limit of %d pixels", listing.Side, MaxSide)
	}
	dir, err := filepath.Abs(listing.Dir)
	if err != nil {
		return nil, err
	}
	s := &Set{info: listing.Info, dir: dir, items: listing.Items}
	slices.SortFunc(s.items, func(a, b dataset.Item) int { return cmp.Compare(a.Name, b.Name) })
	s.recordFiles()
	if s.files, err = s.survey(ctx); err != nil {
		return nil, err
	}
	s.info.Grey = !slices.ContainsFunc(s.files, isColoured)
	if err := s.completeSplit(listing); err != nil {
		return nil, err
	}
	if err := s.chooseSize(listing.Side); err != nil {
		return nil, err
	}
	sum := sha256.New()
	for _, file := range s.files {
		_, _ = io.WriteString(sum, file.Digest+file.Decoding) // writing to a hash cannot fail
	}
	s.info.ImagesKey = fmt.Sprintf("%x", sum.Sum(nil))
	return s, nil
}

// recordFiles adds the images to the Files of the set's Info, with the copies that the split will leave out.
func (s *Set) recordFiles() {
	listed := Set{dir: s.dir, items: s.items}
	others := s.info.Files
	s.info.Dir = cmp.Or(s.info.Dir, s.dir)
	s.info.Files = func() (files []string) {
		if others != nil {
			files = others()
		}
		for i := range listed.items {
			files = append(files, listed.path(i))
		}
		return files
	}
}

func (s *Set) completeSplit(listing Listing) error {
	digests := make([]string, len(s.files))
	for i, file := range s.files {
		digests[i] = file.Digest
	}
	// Rendered images that look alike are not copies. That is known only while they are just the ones exported.
	if listing.rendered != "" && listing.rendered == dataset.RenderedChecksum(digests) {
		for i, item := range s.items {
			digests[i] = item.Name
		}
	}
	kept, err := split.Complete(s.items, digests, listing.SplitOrigin, &s.info)
	s.items = split.Keep(s.items, kept)
	s.files = split.Keep(s.files, kept)
	return err
}

// chooseSize sets the size of the set's images, as the Side of a [Listing] describes.
func (s *Set) chooseSize(side int) error {
	byArea := make([]int, len(s.files))
	mixed := false
	for i, file := range s.files {
		byArea[i] = i
		mixed = mixed || file.W != s.files[0].W || file.H != s.files[0].H
	}
	area := func(i int) int { return s.files[i].W * s.files[i].H }
	slices.SortFunc(byArea, func(a, b int) int { return cmp.Or(area(a)-area(b), a-b) })
	median, err := s.framed(byArea[len(byArea)/2])
	if err != nil {
		return err
	}
	w, h := s.info.W, s.info.H
	if w == 0 {
		w, h = median.W, median.H
		side = cmp.Or(side, min(DefaultSide, max(w, h)))
	}
	longer := max(w, h)
	side = cmp.Or(side, longer)
	scaled := func(length int) int { return max(1, (length*side+longer/2)/longer) }
	s.info.W, s.info.H = scaled(w), scaled(h)
	if mixed || s.info.W != median.W || s.info.H != median.H {
		note := fmt.Sprintf("Images are resized to %d×%d, and corrupted at that size.", s.info.W, s.info.H)
		s.info.Notes = append(s.info.Notes, note)
	}
	return nil
}

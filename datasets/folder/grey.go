package folder

import (
	"context"
	"errors"
	"slices"

	"cfrlab/internal/parallel"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// colouring says whether an image file is grey. The store keeps these numbers.
type colouring uint8

const (
	unchecked colouring = iota
	grey
	coloured
)

// errColoured ends the search for a coloured image.
var errColoured = errors.New("an image is in colour")

func isColoured(record fileRecord) bool { return record.Colouring == coloured }

// checkColouring looks at the unchecked files until one is in colour, which is enough to show that
// the set is not grey. It reports whether it has changed any record.
func (s *Set) checkColouring(ctx context.Context, records []fileRecord) (changed bool, err error) {
	if slices.ContainsFunc(records, isColoured) {
		return false, nil
	}
	var pending []int
	for i, record := range records {
		if record.Colouring == unchecked {
			pending = append(pending, i)
		}
	}
	if len(pending) == 0 {
		return false, nil
	}
	check := func(i int) error {
		// A file that cannot be decoded shows no colour. Its error is reported when the image is used.
		isGrey, err := picture.IsGrey(s.path(i))
		if err == nil && !isGrey {
			records[i].Colouring = coloured
			return errColoured
		}
		records[i].Colouring = grey
		return nil
	}
	// The first image nearly always settles it for a set in colour, which then shows no progress bar.
	if errors.Is(check(pending[0]), errColoured) {
		return true, nil
	}
	rest := pending[1:]
	task := progress.Start(ctx, "checking whether "+s.info.Name+" is grey", 0, len(rest))
	err = parallel.For(ctx, len(rest), func(k int) error {
		defer task.Step()
		return check(rest[k])
	})
	if errors.Is(err, errColoured) {
		return true, nil
	}
	return true, err
}

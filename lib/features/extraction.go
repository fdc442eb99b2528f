package features

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"cfrlab/internal/engine"
	"cfrlab/internal/parallel"
	"cfrlab/internal/params"
	"cfrlab/internal/spool"
	"cfrlab/internal/store"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// imagesPerEntry is how many images' features go into one entry of the store.
// An interrupt loses the work of one entry, and a changed image makes its entry be extracted again.
const imagesPerEntry = 4 * engine.BatchSize

// entryVersion must change whenever the same file would be decoded to other pixels.
const entryVersion = "features 1"

// extraction turns the images of inputs into features.
type extraction struct {
	extractor Extractor
	task      *progress.Task
	check     func() error // is called as soon as the number of dimensions is known
}

// fill extracts the features of all the input's images into a temporary array, and sets the input to read from it.
func (x extraction) fill(ctx context.Context, in *input) error {
	var temporary spool.Spool
	for first := 0; first < in.count; first += imagesPerEntry {
		rows, err := x.stored(ctx, in.images, first, min(imagesPerEntry, in.count-first))
		if err != nil {
			return err
		}
		if first == 0 {
			in.dimensions = len(rows[0])
			if err := x.check(); err != nil {
				return err
			}
			temporary, err = in.newSpool()
			if err != nil {
				return err
			}
		}
		for i, row := range rows {
			if len(row) != in.dimensions || len(row) == 0 {
				return fmt.Errorf("the extractor %s gives image %d of %s %d features, and the first %d: "+
					"every image needs the same number, above 0",
					x.extractor.Name(), first+i+1, in.path, len(row), in.dimensions)
			}
			if err := binary.Write(temporary, binary.LittleEndian, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// newSpool makes room for the input's features as float64, row after row, and sets the input to read them there.
func (in *input) newSpool() (spool.Spool, error) {
	rowBytes := int64(in.dimensions * binary.Size(float64(0)))
	temporary, err := spool.New(int64(in.count) * rowBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot hold the features of %s: %w", in.path, err)
	}
	in.closers = append(in.closers, func() { _ = temporary.Close() })
	in.readRow = func(i int) ([]float64, error) {
		row := make([]float64, in.dimensions)
		err := binary.Read(io.NewSectionReader(temporary, int64(i)*rowBytes, rowBytes), binary.LittleEndian, row)
		return row, err
	}
	return temporary, nil
}

// stored returns the features of n images from first on. It takes those of a built-in extractor
// from the store, where they are keyed by the extractor and by the images' content.
func (x extraction) stored(ctx context.Context, images *imageSource, first, n int) ([][]float64, error) {
	if UserDefined(x.extractor) {
		return x.computed(ctx, images, first, n)
	}
	digests, err := parallel.Map(ctx, n, func(i int) (string, error) { return images.digest(first + i) })
	if err != nil {
		return nil, err
	}
	key, err := store.NewKey("features", entryVersion, x.extractor.Name(), x.extractor.Key(), digests)
	if err != nil {
		return nil, err
	}
	uncounted := n
	entry, err := store.Get(ctx, key, func() (params.Array, error) {
		uncounted = 0
		rows, err := x.computed(ctx, images, first, n)
		if err != nil {
			return params.Array{}, err
		}
		// The built-in extractors compute in float32, so nothing is lost.
		return params.Array{Dims: []int{n, len(rows[0])}, Values: convert[float32](slices.Concat(rows...))}, nil
	})
	if err != nil {
		return nil, err
	}
	x.task.Add(uncounted)
	return slices.Collect(slices.Chunk(convert[float64](entry.Values), entry.Dims[1])), nil
}

func (x extraction) computed(ctx context.Context, images *imageSource, first, n int) ([][]float64, error) {
	return extractEach(ctx, x.extractor, n, func(i int) (*picture.Image, error) {
		defer x.task.Step()
		return images.read(first + i)
	})
}

func convert[To, From float32 | float64](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

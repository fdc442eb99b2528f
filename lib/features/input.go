package features

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"cfrlab/internal/npy"
	"cfrlab/internal/store"
	"cfrlab/lib/frechet"
	"cfrlab/lib/inception"
	"cfrlab/lib/picture"
)

// The extensions of NumPy's files.
const (
	arrayExtension   = ".npy"
	archiveExtension = ".npz"
)

// input is one set of an [Evaluation]. It holds images, features or statistics.
// One with images has features too once they are extracted.
type input struct {
	path       string
	count      int      // of images; 0 for statistics that do not record it
	dimensions int      // of the features; 0 for images before their extraction
	names      []string // of the images, without extensions; nil if they have only positions
	files      []string // every file that the set is read from
	origin     origin

	images     *imageSource
	readRow    func(i int) ([]float64, error)
	statistics *frechet.Gaussian

	closers []func()
}

// imageSource reads the images of an input.
type imageSource struct {
	read imageReader
	// digest is a hash of all that image i is decoded from.
	digest func(i int) (string, error)
}

// openInput opens the set at path. If that is a folder, it leaves out the folder other.
func openInput(ctx context.Context, path, other string) (*input, error) {
	in := &input{path: path, files: []string{path}}
	err := in.open(ctx, other)
	if err == nil && in.statistics == nil {
		err = in.checkCount()
	}
	if err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

func (in *input) open(ctx context.Context, other string) error {
	info, err := os.Stat(in.path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return in.openFolder(other)
	case extensionOf(in.path) == archiveExtension:
		return in.openArchive(ctx)
	case extensionOf(in.path) == arrayExtension:
		array, err := npy.Open(ctx, in.path)
		if err != nil {
			return err
		}
		return in.takeArray(array)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a pipe or a device: give a folder of images, or a .npy or .npz file", in.path)
	}
	return fmt.Errorf("%s is not a folder, a .npy file or a .npz file: "+
		"give a folder of at least two images, or an array that NumPy saved", in.path)
}

func (in *input) checkCount() error {
	if err := frechet.TooFew(in.count); err != nil {
		return fmt.Errorf("%s: %w", in.path, err)
	}
	return nil
}

func (in *input) close() {
	for _, closer := range in.closers {
		closer()
	}
}

func (in *input) openFolder(other string) error {
	files, err := picture.ListExcept(in.path, other)
	if err != nil {
		return err
	}
	in.count = len(files)
	in.files = nil
	for _, file := range files {
		in.names = append(in.names, file.Stem())
		in.files = append(in.files, file.Path)
	}
	in.images = &imageSource{
		read: func(i int) (*picture.Image, error) { return picture.Read(files[i].Path) },
		digest: func(i int) (string, error) {
			content, err := os.ReadFile(files[i].Path)
			return store.Hash(content), err
		},
	}
	return nil
}

// fromPublishedInception reports whether another program saved the input from Inception's features.
// pytorch-fid, dgm-eval and the published statistics all use the weights [inception.PyTorchFID].
func (in *input) fromPublishedInception() bool {
	if in.origin.identity != "" || in.dimensions != inception.Features {
		return false
	}
	return in.origin.name == inceptionName || in.origin.foreign && in.statistics != nil
}

// Len implements [metric.Set].
func (in *input) Len() int { return in.count }

// Rows implements [metric.Set].
func (in *input) Rows(start, end int) ([][]float64, error) {
	indices := make([]int, end-start)
	for k := range indices {
		indices[k] = start + k
	}
	return in.rowsAt(indices)
}

// rowsAt returns the features of some images, and checks that they are finite.
func (in *input) rowsAt(indices []int) ([][]float64, error) {
	rows := make([][]float64, len(indices))
	for k, i := range indices {
		row, err := in.readRow(i)
		if err != nil {
			return nil, err
		}
		if err := frechet.CheckRow(i, row); err != nil {
			return nil, fmt.Errorf("%s: %w", in.path, err)
		}
		rows[k] = row
	}
	return rows, nil
}

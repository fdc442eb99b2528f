package features

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/internal/npy"
	"cfrlab/internal/store"
	"cfrlab/lib/frechet"
	"cfrlab/lib/picture"
)

// The arrays of a .npz file. docs/fid.md describes them.
const (
	meanArray       = "mu"
	covarianceArray = "sigma"
	countArray      = "n"
	featuresArray   = "features"
	namesArray      = "names"
	extractorArray  = "extractor"
	weightsArray    = "weights"
	identityArray   = "extractor_id"
	// dgm-eval saves its features under the first of these names, and names its extractor under the second.
	dgmEvalFeaturesArray = "reps"
	dgmEvalModelArray    = "model"
)

// rowArrays are the names that an archive of several arrays may give the one with a row per image.
// "arr_0" is what numpy.savez calls its first unnamed array.
var rowArrays = []string{featuresArray, dgmEvalFeaturesArray, "images", "arr_0"}

// takeArray makes the input the features or the images in an array, which it will close.
func (in *input) takeArray(array *npy.Array) error {
	in.closers = append(in.closers, array.Close)
	in.count = array.Len()
	if len(array.Shape) < 2 || array.RowSize() == 0 || array.Type.Kind == npy.Text {
		return unusableArray(array)
	}
	// N × d × 1 × 1, as a pooling layer gives it, is a matrix too.
	if slices.Max(array.Shape[1:]) == array.RowSize() {
		in.dimensions = array.RowSize()
		in.readRow = func(i int) ([]float64, error) { return npy.Rows[float64](array, i, 1) }
		return nil
	}
	layout, err := imageLayoutOf(array)
	if err != nil {
		return err
	}
	in.images = &imageSource{
		read: func(i int) (*picture.Image, error) { return layout.read(array, i) },
		digest: func(i int) (string, error) {
			content, err := array.Bytes(i, 1)
			return fmt.Sprint(array.Type, array.Type.BigEndian, array.Shape[1:], store.Hash(content)), err
		},
	}
	return nil
}

func unusableArray(array *npy.Array) error {
	return fmt.Errorf("%s holds %s: features must be a matrix of real numbers, a row per image, "+
		"and images must be N × H × W, N × H × W × 3 or N × 3 × H × W", array.Name, array)
}

// openArchive takes the statistics in a .npz file, as pytorch-fid would, or else its features or images.
func (in *input) openArchive(ctx context.Context) error {
	opened, err := npy.OpenArchive(in.path)
	if err != nil {
		return err
	}
	in.closers = append(in.closers, opened.Close)
	archive := archiveReader{Archive: opened, ctx: ctx}
	if archive.Has(meanArray) && archive.Has(covarianceArray) {
		err = in.takeStatistics(archive)
	} else {
		err = in.takeRows(archive)
	}
	if err != nil {
		return err
	}
	in.origin, err = archive.origin()
	return err
}

func (in *input) takeStatistics(archive archiveReader) error {
	mean, err := archive.numbers(meanArray)
	if err != nil {
		return err
	}
	covariance, err := archive.numbers(covarianceArray)
	if err != nil {
		return err
	}
	in.statistics, err = frechet.FromMoments(mean, covariance)
	if err != nil {
		return fmt.Errorf("mu and sigma in %s: %w", in.path, err)
	}
	in.dimensions = len(mean)
	if !archive.Has(countArray) {
		return nil
	}
	count, err := archive.numbers(countArray)
	if len(count) == 1 {
		in.count = int(count[0])
	}
	return err
}

func (in *input) takeRows(archive archiveReader) error {
	candidates := archive.Names
	if known := slices.IndexFunc(rowArrays, archive.Has); known >= 0 {
		candidates = rowArrays[known : known+1]
	}
	if len(candidates) != 1 || candidates[0] == meanArray || candidates[0] == covarianceArray {
		return fmt.Errorf("%s holds the arrays [%s]: it needs both mu and sigma, or a single array, or one of %s",
			in.path, names.List(archive.Names), names.List(rowArrays))
	}
	array, err := archive.Open(archive.ctx, candidates[0])
	if err != nil {
		return err
	}
	if err := in.takeArray(array); err != nil {
		return err
	}
	if !archive.Has(identityArray) { // another program's names may be those of classes
		return nil
	}
	in.names, err = archive.texts(namesArray)
	if in.names != nil && len(in.names) != in.count {
		return fmt.Errorf("%s has %d names for %d rows", in.path, len(in.names), in.count)
	}
	return err
}

// archiveReader reads the small arrays of an archive whole.
type archiveReader struct {
	*npy.Archive
	ctx context.Context
}

func (r archiveReader) numbers(name string) ([]float64, error) {
	array, err := r.Open(r.ctx, name)
	if err != nil {
		return nil, err
	}
	defer array.Close()
	return npy.All[float64](array)
}

// texts is nil if there is no such array.
func (r archiveReader) texts(name string) ([]string, error) {
	if !r.Has(name) {
		return nil, nil
	}
	array, err := r.Open(r.ctx, name)
	if err != nil {
		return nil, err
	}
	defer array.Close()
	return array.Strings()
}

// origin returns what the archive records of its extractor.
func (r archiveReader) origin() (origin, error) {
	var recorded origin
	if !r.Has(identityArray) {
		recorded.foreign = true
		// Other programs may keep anything under this name, and it is then no record.
		if model, _ := r.texts(dgmEvalModelArray); len(model) == 1 && r.Has(dgmEvalFeaturesArray) {
			recorded.name = model[0]
		}
		return recorded, nil
	}
	for name, field := range map[string]*string{
		extractorArray: &recorded.name, weightsArray: &recorded.weights, identityArray: &recorded.identity,
	} {
		texts, err := r.texts(name)
		if err != nil {
			return origin{}, err
		}
		*field = strings.Join(texts, " ")
	}
	return recorded, nil
}

// ReadNPY reads a whole matrix of N × d features that NumPy saved.
func ReadNPY(path string) ([][]float64, error) {
	array, err := npy.Open(context.Background(), path)
	if err != nil {
		return nil, err
	}
	in := &input{path: path}
	defer in.close()
	if err := in.takeArray(array); err != nil {
		return nil, err
	}
	if in.images != nil {
		return nil, fmt.Errorf("%s holds images, not features: %s", path, array)
	}
	return in.Rows(0, in.count)
}

package features

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/linalg"
	"cfrlab/internal/npy"
	"cfrlab/internal/store"
	"cfrlab/lib/guard"
	"cfrlab/lib/metric"
	"cfrlab/lib/table"
)

// maxCovarianceSide limits saved statistics to 512 MiB.
const maxCovarianceSide = 8192

// Saved describes a file that an [Evaluation] has written.
type Saved struct {
	Path       string `json:"path"`
	Features   string `json:"features"`          // the extractor's name, or "npy" if it is not known
	Weights    string `json:"weights,omitempty"` // see [WeightsOf]
	N          int    `json:"n"`
	Dimensions int    `json:"dimensions"`
}

// String is the line that cfrlab fid prints.
func (s Saved) String() string {
	return table.Printable(fmt.Sprintf("wrote %s (%s features, d = %d, N = %d)", s.Path, s.Features, s.Dimensions, s.N))
}

// SaveStatistics writes the mean and covariance of a set's features to the .npz file out.
// pytorch-fid and [Evaluation.Compare] take that file in place of the set.
func (e Evaluation) SaveStatistics(ctx context.Context, set, out string) (Saved, error) {
	if extensionOf(out) != archiveExtension {
		return Saved{}, fmt.Errorf("statistics are saved in a .npz file, and %s is none", out)
	}
	return e.save(ctx, set, out, "statistics", writeStatistics)
}

// SaveFeatures writes a set's features to out, a row per image. A .npy file holds the matrix alone.
// A .npz file also records the images' names and the extractor.
func (e Evaluation) SaveFeatures(ctx context.Context, set, out string) (Saved, error) {
	switch extensionOf(out) {
	case arrayExtension:
		return e.save(ctx, set, out, "features", writeMatrix)
	case archiveExtension:
		return e.save(ctx, set, out, "features", writeNamedMatrix)
	}
	return Saved{}, fmt.Errorf("features are saved in a .npy or .npz file, and %s is neither", out)
}

// inputWriter writes a whole file from an input that has features.
type inputWriter func(ctx context.Context, to io.Writer, in *input) error

// save writes the file out through the guard. Only the same command, with the same set's path and
// the same choice of extractor, replaces an earlier file. what tells statistics from features.
func (e Evaluation) save(ctx context.Context, set, out, what string, write inputWriter) (Saved, error) {
	in, err := openInput(ctx, set, set)
	if err != nil {
		return Saved{}, err
	}
	defer in.close()
	if in.statistics != nil {
		return Saved{}, fmt.Errorf("%s holds statistics, and no images or features to save", set)
	}
	protected := guard.WithInputs(ctx, append(in.files, e.Extractor.Weights)...)
	files := guard.New(protected, "fid "+what+" "+e.workHash(set))
	if err := files.Check(out); err != nil {
		return Saved{}, err
	}
	if err := e.extract(ctx, in); err != nil {
		return Saved{}, err
	}
	var content bytes.Buffer
	if err := write(ctx, &content, in); err != nil {
		return Saved{}, err
	}
	saved := Saved{
		Path:       out,
		Features:   cmp.Or(in.origin.name, unknownExtractor),
		Weights:    in.origin.weights,
		N:          in.count,
		Dimensions: in.dimensions,
	}
	return saved, files.Write(guard.File{Path: out, Data: content.Bytes()})
}

// workHash identifies the set's path and the choice of extractor, without opening either.
func (e Evaluation) workHash(set string) string {
	absolute, _ := filepath.Abs(set) // fails only without a working folder, and set has been opened
	settings := []string{absolute, cmp.Or(strings.ToLower(e.Extractor.Name), inceptionName), e.Extractor.Weights}
	if e.Features != nil {
		settings = append(settings, e.Features.Key())
	}
	if e.Data != nil {
		settings = append(settings, e.Data.Info().Key)
	}
	return store.Hash(fmt.Appendf(nil, "%q", settings))
}

func writeStatistics(ctx context.Context, to io.Writer, in *input) error {
	d := in.dimensions
	if d > maxCovarianceSide {
		return fmt.Errorf("%s has %d features for an image, past the limit of %d for statistics: save the features",
			in.path, d, maxCovarianceSide)
	}
	reader := newBlockReader(in, blockCount(in))
	for k := range reader.blocks {
		_, err := reader.read(k)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	gaussian, err := reader.gaussian()
	if err != nil {
		return err
	}
	return writeArchive(to, in.origin,
		numberMember(meanArray, gaussian.Mean(), d),
		numberMember(covarianceArray, gaussian.Covariance(), d, d),
		numberMember(countArray, []int64{int64(in.count)}),
	)
}

func writeNamedMatrix(ctx context.Context, to io.Writer, in *input) error {
	members := []member{{name: featuresArray, write: func(to io.Writer) error { return writeMatrix(ctx, to, in) }}}
	if in.names != nil {
		members = append(members, textMember(namesArray, in.names, in.count))
	}
	return writeArchive(to, in.origin, members...)
}

// member is an array of a .npz file that is about to be written.
type member struct {
	name  string
	write func(to io.Writer) error
}

func numberMember[T npy.Number](name string, values []T, shape ...int) member {
	return member{name: name, write: func(to io.Writer) error { return npy.Write(to, values, shape...) }}
}

func textMember(name string, texts []string, shape ...int) member {
	return member{name: name, write: func(to io.Writer) error { return npy.WriteStrings(to, texts, shape...) }}
}

// writeArchive writes a .npz file of the members, followed by the record of their extractor.
func writeArchive(to io.Writer, made origin, members ...member) error {
	members = append(members,
		textMember(extractorArray, []string{made.name}),
		textMember(weightsArray, []string{made.weights}),
		textMember(identityArray, []string{made.identity}),
	)
	return writeMembers(to, members...)
}

func writeMembers(to io.Writer, members ...member) error {
	archive := npy.NewArchiveWriter(to)
	for _, m := range members {
		content, err := archive.Create(m.name)
		if err != nil {
			return err
		}
		if err := m.write(content); err != nil {
			return err
		}
	}
	return archive.Close()
}

// writeMatrix writes the features as a .npy array: of float32 if that loses nothing, and otherwise of float64.
func writeMatrix(ctx context.Context, to io.Writer, in *input) error {
	fitsFloat32 := true
	err := in.eachBlock(ctx, func(values []float64) error {
		fitsFloat32 = fitsFloat32 && linalg.FitsFloat32(values)
		return nil
	})
	if err != nil {
		return err
	}
	if fitsFloat32 {
		return writeMatrixOf[float32](ctx, to, in)
	}
	return writeMatrixOf[float64](ctx, to, in)
}

func writeMatrixOf[T float32 | float64](ctx context.Context, to io.Writer, in *input) error {
	writer, err := npy.NewWriter[T](to, in.count, in.dimensions)
	if err != nil {
		return err
	}
	if err := in.eachBlock(ctx, func(values []float64) error { return writer.Write(convert[T](values)) }); err != nil {
		return err
	}
	return writer.Close()
}

// eachBlock passes all the features to use in order, some whole rows at a time.
func (in *input) eachBlock(ctx context.Context, use func(values []float64) error) error {
	for _, block := range metric.Blocks(in.count, imagesPerEntry) {
		rows, err := in.Rows(block[0], block[1])
		if err != nil {
			return err
		}
		if err := cmp.Or(use(slices.Concat(rows...)), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

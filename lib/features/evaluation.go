package features

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cfrlab/internal/advice"

	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/inception"
	"cfrlab/lib/metric"
	"cfrlab/lib/progress"
)

// Evaluation compares two sets of images, and saves the features or the statistics of one.
// Its zero value measures FID on Inception's default weights.
//
// A set is given by a path, which is any of these:
//   - a folder of images, with its subfolders;
//   - a .npy or .npz file of images, or of features with a row per image;
//   - a .npz file of statistics: the mean mu and the covariance sigma, as pytorch-fid saves them.
type Evaluation struct {
	// Extractor names a built-in extractor, by default Inception.
	Extractor Choice
	// Features is an extractor that is open already, such as your own. It replaces Extractor.
	Features Extractor
	// Data and Backend are passed to [Choice.Open].
	Data    dataset.Set
	Backend backend.Name

	// Metrics are measured beside the Fréchet distance: [metric.KID], [metric.Paired] and [metric.PRDC].
	Metrics []metric.Metric
	// Neighbours is the k of [metric.PRDC], by default 5.
	Neighbours int

	open func() (Extractor, error) // replaces all the other ways to choose an extractor
}

// Compare is [Evaluation.Compare] on the extractor that open returns.
// It calls open only if a set holds images, and only once both sets have been checked.
func Compare(
	ctx context.Context, a, b string, open func() (Extractor, error), also ...metric.Metric,
) (Comparison, error) {
	return Evaluation{open: open, Metrics: also}.Compare(ctx, a, b)
}

// Compare measures the distances between two sets. For precision and recall, a is the real set and b the generated.
// If one folder lies inside the other, its images do not count in the outer one.
//
// The features of a built-in extractor are kept in the store, under the content of the images.
func (e Evaluation) Compare(ctx context.Context, a, b string) (Comparison, error) {
	asked, err := e.request()
	if err != nil {
		return Comparison{}, err
	}
	first, err := openInput(ctx, a, b)
	if err != nil {
		return Comparison{}, err
	}
	defer first.close()
	second, err := openInput(ctx, b, a)
	if err != nil {
		return Comparison{}, err
	}
	defer second.close()
	if err := asked.check(first, second); err != nil {
		return Comparison{}, err
	}
	if err := e.extract(ctx, first, second); err != nil {
		return Comparison{}, err
	}
	comparison := newComparison(first, second)
	if err := asked.measure(ctx, &comparison, first, second); err != nil {
		return Comparison{}, err
	}
	return comparison, nil
}

// extract gives features to the inputs that hold images, and checks that all the inputs' features are of one kind.
func (e Evaluation) extract(ctx context.Context, inputs ...*input) error {
	withImages := slices.DeleteFunc(slices.Clone(inputs), func(in *input) bool { return in.images == nil })
	if len(withImages) == 0 {
		return checkAlike(inputs)
	}
	extractor, err := e.openExtractor(ctx, inputs)
	if err != nil {
		return err
	}
	total := 0
	for _, in := range withImages {
		in.origin = originOf(extractor)
		total += in.count
	}
	if err := checkAlike(inputs); err != nil {
		return err
	}
	run := extraction{
		extractor: extractor,
		task:      progress.Start(ctx, "extracting the "+extractor.Name()+" features", 0, total),
		check:     func() error { return checkAlike(inputs) },
	}
	for _, in := range withImages {
		if err := run.fill(ctx, in); err != nil {
			return err
		}
	}
	return nil
}

func (e Evaluation) openExtractor(ctx context.Context, inputs []*input) (Extractor, error) {
	switch {
	case e.open != nil:
		return e.open()
	case e.Features != nil:
		return e.Features, nil
	}
	e.Extractor.Name = cmp.Or(e.Extractor.Name, inceptionName)
	choice, err := e.Extractor.Resolve()
	if err != nil {
		return nil, err
	}
	foreign := slices.IndexFunc(inputs, (*input).fromPublishedInception)
	if foreign < 0 || choice != (Choice{Name: inceptionName}) {
		return choice.Open(ctx, e.Data, e.Backend)
	}
	// The default weights would give a distance between two unrelated kinds of features.
	choice.Weights = inception.PyTorchFID
	extractor, err := choice.Open(ctx, e.Data, e.Backend)
	if err != nil {
		return nil, fmt.Errorf("%s does not record its weights, so they are taken to be pytorch-fid's: %w\n"+
			"if it was made with cfrlab's default weights, %s %s",
			inputs[foreign].path, err, advice.Setting("add --weights", "set Extractor.Weights to"), inception.Default)
	}
	return extractor, nil
}

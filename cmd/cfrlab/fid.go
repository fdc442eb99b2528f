package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"cfrlab/lib/backend"
	"cfrlab/lib/features"
	"cfrlab/lib/metric"
)

const fidHelp = `Measure the Fréchet distance, and other metrics, between two sets of images.

Each of A and B is a folder of images, a .npy or .npz file of images or of features, or a .npz file
of statistics (mu and sigma) as pytorch-fid saves them. For precision and recall, A is the real set.
With --save-stats or --save-features, B is the file to write.`

const fidExamples = `  cfrlab fid real generated --weights pytorch-fid
  cfrlab fid real generated --features dinov2 --metric kid,prdc
  cfrlab fid clean foggy --features tuned --dataset pendulum --metric paired
  cfrlab fid --save-stats real real.npz
  cfrlab fid real.npz samples.npy --json`

type fidFlags struct {
	data                    dataFlags
	extractor               features.Choice
	backend, graph          string
	metrics                 []string
	neighbours              int
	saveStats, saveFeatures bool
	asJSON                  bool
}

func fidCommand() *cobra.Command {
	var f fidFlags
	cmd := &cobra.Command{
		Use:     "fid A B",
		Short:   "Measure FID, KID, precision and recall between two sets of images",
		Long:    fidHelp,
		Example: fidExamples,
		Args:    arguments(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := f.run(cmd, args[0], args[1])
			if err != nil {
				return err
			}
			if f.asJSON {
				return printJSON(cmd, result)
			}
			return printf(cmd, "%s\n", result)
		},
	}
	f.data.add(cmd)
	addBackendFlag(cmd, &f.backend)
	addExtractorFlags(cmd, &f.extractor, "inception", "; the tuned ones are trained on --dataset")
	addForceFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.graph, "graph", "", "graph that chooses the variables of --dataset")
	flags.StringSliceVar(&f.metrics, "metric", nil, "also measure kid; prdc: precision, recall, density and coverage; "+
		"or paired: the mean squared distance between images of one name")
	flags.IntVar(&f.neighbours, "neighbours", metric.DefaultNeighbours, "the k of the nearest neighbours in prdc")
	flags.BoolVar(&f.saveStats, "save-stats", false, "write the mean and covariance of A to B, a .npz file")
	flags.BoolVar(&f.saveFeatures, "save-features", false, "write the features of A to B, a .npy or .npz file")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	return cmd
}

func (f *fidFlags) run(cmd *cobra.Command, a, b string) (fmt.Stringer, error) {
	switch {
	case f.saveStats && f.saveFeatures:
		return nil, errors.New("--save-stats and --save-features each write B: run them one after the other")
	case (f.saveStats || f.saveFeatures) && len(f.metrics) > 0:
		return nil, errors.New("--metric compares two sets, and saving takes one: leave it out")
	case f.neighbours < 1:
		return nil, fmt.Errorf("--neighbours must be at least 1, not %d", f.neighbours)
	}
	evaluation, err := f.evaluation()
	switch {
	case err != nil:
		return nil, err
	case f.saveStats:
		return evaluation.SaveStatistics(cmd.Context(), a, b)
	case f.saveFeatures:
		return evaluation.SaveFeatures(cmd.Context(), a, b)
	}
	return evaluation.Compare(cmd.Context(), a, b)
}

func (f *fidFlags) evaluation() (features.Evaluation, error) {
	choice, err := f.extractor.Resolve()
	if err != nil {
		return features.Evaluation{}, err
	}
	evaluation := features.Evaluation{Extractor: choice, Backend: backend.Name(f.backend), Neighbours: f.neighbours}
	for _, name := range f.metrics {
		evaluation.Metrics = append(evaluation.Metrics, metric.Metric(name))
	}
	if choice.NeedsData() || f.data.changed("dataset") {
		evaluation.Data, _, err = f.data.openUnder(f.graph)
	}
	return evaluation, err
}

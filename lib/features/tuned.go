package features

import (
	"cmp"
	"context"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
)

// The network and its training. A change to any of these needs a new tunedVersion.
const (
	tunedVersion = "tuned 1"
	// The widths of its layers: for each patch, over the whole image, and the features.
	tunedPatchWidth, tunedHiddenWidth, tunedFeatures = 16, 128, 64
	// No model is likely to have this seed, and so to start from the same first layers.
	tunedSeed = -0x7475
)

var tunedSchedule = engine.Schedule{Steps: 1500, Batch: 32, Rate: 0.003}

// Tuned is a small network that is trained to read a data set's labels off its
// clean images. Its last hidden layer, of 64 numbers, is the features.
type Tuned struct {
	Trained          *engine.Trained
	patches          neural.Patches
	features, labels *engine.Function
	layer            labelLayer
	// positions[v] is where variable v of the set stands among those that the network was trained on.
	positions []int
}

// tuningSet checks set, and puts its variables in the order that an extractor is trained on.
// Every graph over the same variables is then measured by the same extractor.
func tuningSet(ctx context.Context, set dataset.Set) (sorted dataset.Set, positions []int, err error) {
	set, err = dataset.Validate(ctx, set)
	if err != nil {
		return nil, nil, err
	}
	return dataset.SortVariables(set)
}

// Tune returns the extractor of set from the store, or trains it. Its seed is
// fixed, so that models of every seed and graph are measured on one scale.
// It runs on the default backend, unless one is named.
func Tune(ctx context.Context, set dataset.Set, on ...backend.Name) (*Tuned, error) {
	return tune(ctx, set, opening{backend: cmp.Or(on...)})
}

func tune(ctx context.Context, set dataset.Set, o opening) (*Tuned, error) {
	set, positions, err := tuningSet(ctx, set)
	if err != nil {
		return nil, err
	}
	info := set.Info()
	layer := labelLayer{variables: info.Variables}
	t := &Tuned{patches: neural.PatchesFor(info.W, info.H), layer: layer, positions: positions}
	features := func(s *model.Scope, in []*graph.Node) *graph.Node {
		return t.patches.Read(s, engine.Unit(in[0]), tunedPatchWidth, tunedHiddenWidth, tunedFeatures)
	}
	labels := func(s *model.Scope, in []*graph.Node) *graph.Node {
		return layer.build(s, features(s, in))
	}
	loss := func(s *model.Scope, batch neural.Batch) []neural.Term {
		return layer.loss(labels(s, []*graph.Node{batch.Images}), batch.Labels)
	}
	trained, err := o.train(ctx, engine.Job{
		Title: "the tuned features (" + info.Name + ")", Kind: "extractor", Version: tunedVersion,
		Set: set, Seed: tunedSeed, Schedule: tunedSchedule,
		Phases: []engine.Phase{{Loss: loss}},
	})
	if err != nil {
		return nil, err
	}
	t.Trained = trained
	t.features = engine.NewFunction(trained.Backend, trained.Weights, features)
	t.labels = engine.NewFunction(trained.Backend, trained.Weights, labels)
	return t, nil
}

// Name is "tuned".
func (t *Tuned) Name() string { return "tuned" }

// Key identifies the weights.
func (t *Tuned) Key() string { return t.Trained.Key }

// Size is the data set's.
func (t *Tuned) Size() (w, h int) { return t.patches.W, t.patches.H }

// Extract implements [Extractor].
func (t *Tuned) Extract(ctx context.Context, batch *tensors.Tensor, n int) ([][]float64, error) {
	return t.features.Rows(ctx, n, batch)
}

// Labels reads the normalised labels off images: a row for each image, in the order of the set's variables.
// A category's label is the position of its most likely value.
func (t *Tuned) Labels(ctx context.Context, images []*picture.Image) ([][]float64, error) {
	read := func(batch *tensors.Tensor, _, n int) ([][]float64, error) {
		return t.labels.Rows(ctx, n, batch)
	}
	rows, err := engine.Apply(ctx, images, t.patches.W, t.patches.H, read)
	if err != nil {
		return nil, err
	}
	for i, outputs := range rows {
		labels := t.layer.read(outputs)
		rows[i] = make([]float64, len(labels))
		for v, position := range t.positions {
			rows[i][v] = labels[position]
		}
	}
	return rows, nil
}

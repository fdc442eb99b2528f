package features

import (
	"context"
	"fmt"
	"sync"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/internal/pretrained"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/inception"
	"cfrlab/lib/neural"
)

// Inception gives InceptionV3's 2,048 pooled features. Only a Fréchet distance on these is called FID.
type Inception struct {
	name, key string
	source    pretrained.Source
	backend   backend.Name
	network   func() (*engine.Function, error) // loads the weights on its first call
}

// inceptionLoader reads Inception's weights once.
type inceptionLoader = func() (loaded[inception.Variant], error)

// OpenInception returns the network on the weights that [inception.Find] finds.
// [Pretrained] is the shorter call for the default weights and backend.
func OpenInception(ctx context.Context, weights string, on backend.Name) (*Inception, error) {
	return openInception(ctx, weights, opening{backend: on})
}

func openInception(ctx context.Context, weights string, o opening) (*Inception, error) {
	e, load, err := findInception(ctx, weights, o)
	if err != nil {
		return nil, err
	}
	e.setNetwork(load)
	return e, nil
}

// openInt16Inception returns the network with its convolutions in 16 bits. It runs on the CPU, whatever the backend.
func openInt16Inception(ctx context.Context, weights string, o opening) (*Inception, error) {
	if _, err := backend.Int16.OpenConcurrent(ctx); err != nil {
		return nil, err
	}
	e, load, err := findInception(ctx, weights, o)
	if err != nil {
		return nil, err
	}
	e.name = int16InceptionName
	e.key = int16InceptionName + " 1 " + e.source.SHA256
	e.backend = backend.Int16
	e.setNetwork(load)
	return e, nil
}

// findInception returns an extractor that has no network yet.
func findInception(ctx context.Context, weights string, o opening) (*Inception, inceptionLoader, error) {
	on, err := o.backend.Resolve()
	if err != nil {
		return nil, nil, err
	}
	source, load, err := published[inception.Variant]{
		catalog: inception.Catalog,
		read: func(source pretrained.Source) (params.Weights, inception.Variant, error) {
			return inception.Source(source).Load()
		},
		standard: inception.Torchvision,
		bytes:    96 << 20,
	}.find(ctx, weights, o.planner)
	key := fmt.Sprintf("inception 1 %s %s", source.SHA256, on)
	return &Inception{name: inceptionName, key: key, source: source, backend: on}, load, err
}

// imagesPerCall is a whole batch on a GPU. On a CPU it is one image, whose layers then fit the cache.
func (e *Inception) imagesPerCall() int {
	if e.backend.OnGPU() {
		return engine.BatchSize
	}
	return 1
}

// setNetwork defines the function that Extract calls.
func (e *Inception) setNetwork(load inceptionLoader) {
	e.network = sync.OnceValues(func() (*engine.Function, error) {
		network, err := load()
		if err != nil {
			return nil, err
		}
		return engine.NewFunction(e.backend, network.weights, func(s *model.Scope, inputs []*graph.Node) *graph.Node {
			return network.architecture.Build(s, engine.Unit(inputs[0]))
		}), nil
	})
}

// The recipe of [TuneInception].
const (
	tuningBatch    = 16
	tuningPasses   = 3
	maxTuningSteps = 300
	tuningRate     = 0.001
	// topBlocksRate scales the learning rate of the pretrained blocks, against that of the new output layer.
	topBlocksRate = 0.05
)

// TuneInception returns Inception with its last two blocks trained to read the labels of set.
// It trains for 300 steps of 16 images, or for three passes over a small set. Like [Tune], it has a fixed seed.
func TuneInception(ctx context.Context, weights string, set dataset.Set, on backend.Name) (*Inception, error) {
	return tuneInception(ctx, weights, set, opening{backend: on})
}

func tuneInception(ctx context.Context, weights string, set dataset.Set, o opening) (*Inception, error) {
	e, load, err := findInception(ctx, weights, o)
	if err != nil {
		return nil, err
	}
	set, _, err = tuningSet(ctx, set)
	if err != nil {
		return nil, err
	}
	trainingImages := len(dataset.Select(set, dataset.Train, 0))
	steps := min(maxTuningSteps, 1+tuningPasses*trainingImages/tuningBatch)
	trained, err := o.train(ctx, engine.Job{
		Title:    "Inception (" + set.Info().Name + ")",
		Kind:     "extractor",
		Version:  "inception-tuned 1 " + e.source.SHA256,
		Set:      set,
		Heavy:    !e.backend.OnGPU(),
		Schedule: engine.Schedule{Steps: steps, Batch: tuningBatch, Rate: tuningRate},
		Start: func() (params.Weights, error) {
			network, err := load()
			return network.weights, err
		},
		Phases: []engine.Phase{tuningPhase(load, labelLayer{variables: set.Info().Variables})},
	})
	if err != nil {
		return nil, err
	}
	e.name = tunedInceptionName
	e.key = trained.Key
	e.setNetwork(func() (loaded[inception.Variant], error) {
		network, err := load()
		network.weights = trained.Weights
		return network, err
	})
	return e, nil
}

func tuningPhase(load inceptionLoader, layer labelLayer) engine.Phase {
	return engine.Phase{
		Loss: func(s *model.Scope, batch neural.Batch) []neural.Term {
			network, _ := load() // an error would have ended the job at its Start
			return layer.loss(layer.build(s, network.architecture.Build(s, batch.Images)), batch.Labels)
		},
		Optimisers: []engine.Optimiser{
			{Scope: labelsScope, Rate: 1, Beta1: 0.9, Beta2: 0.99},
			{Scope: inception.Top, Rate: topBlocksRate, Beta1: 0.9, Beta2: 0.99},
		},
	}
}

// Name is "inception", "inception-tuned" or "inception-int16".
func (e *Inception) Name() string { return e.name }

// Key identifies the weights and the backend.
func (e *Inception) Key() string { return e.key }

// Weights names the pretrained weights, with their checksum.
func (e *Inception) Weights() string { return e.source.String() }

// Size is the network's own. It scales images of any other size itself, as pytorch-fid does.
func (e *Inception) Size() (w, h int) { return inception.Side, inception.Side }

// Extract implements [Extractor].
func (e *Inception) Extract(ctx context.Context, batch *tensors.Tensor, n int) ([][]float64, error) {
	network, err := e.network()
	if err != nil {
		return nil, err
	}
	if e.backend.OnGPU() {
		return network.Rows(ctx, n, batch)
	}
	return inCalls(ctx, n, 1, func(row, _ int) ([][]float64, error) {
		image, err := rowOf(batch, row)
		if err != nil {
			return nil, err
		}
		defer engine.Free(image)
		return network.Rows(ctx, 1, image)
	})
}

// rowOf copies one image out of a batch, as a batch of one.
func rowOf(batch *tensors.Tensor, row int) (*tensors.Tensor, error) {
	shape := batch.Shape().Clone()
	shape.Dimensions[0] = 1
	image := tensors.FromShape(shape)
	return image, batch.ConstBytes(func(all []byte) {
		_ = image.MutableBytes(func(one []byte) { copy(one, all[row*len(one):]) }) // it fails only on a freed tensor
	})
}

// extractEach scales each image from its own size, and does not round the result to 8 bits.
func (e *Inception) extractEach(ctx context.Context, n int, read imageReader) ([][]float64, error) {
	perCall := e.imagesPerCall()
	return inCalls(ctx, n, perCall, func(first, count int) ([][]float64, error) {
		batch := tensors.FromShape(shapes.Make(dtypes.Float32, perCall, inception.Side, inception.Side, 3))
		defer engine.Free(batch)
		for row := range count {
			image, err := read(first + row)
			if err != nil {
				return nil, err
			}
			setRow(batch, row, neural.Interpolated(image, inception.Side, inception.Side))
		}
		return e.Extract(ctx, batch, count)
	})
}

// setRow copies a batch of one image into a row of a larger batch, and frees it.
func setRow(batch *tensors.Tensor, row int, image *tensors.Tensor) {
	defer engine.Free(image)
	tensors.MustConstFlatData(image, func(pixels []float32) {
		tensors.MustMutableFlatData(batch, func(flat []float32) { copy(flat[row*len(pixels):], pixels) })
	})
}

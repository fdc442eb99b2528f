package features

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/parallel"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/inception"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
)

// Inception gives InceptionV3's 2,048 pooled features. Only a distance on these is called FID.
type Inception struct {
	name, key string
	source    inception.Source
	backend   backend.Name
	// network is loaded on first use, so stored results never wait for it.
	network func() (*neural.Function, error)
}

// OpenInception returns the network on the weights that [inception.Find] finds; "" is the default ones.
func OpenInception(ctx context.Context, weights string, on backend.Name) (*Inception, error) {
	e, load, err := findInception(ctx, weights, on)
	if err == nil {
		e.run(load)
	}
	return e, err
}

type pretrained struct {
	weights neural.Weights
	variant inception.Variant
}

func findInception(ctx context.Context, weights string, on backend.Name) (e *Inception, load func() (pretrained, error), err error) {
	e = &Inception{name: "inception"}
	if e.backend, err = on.Resolve(); err != nil {
		return nil, nil, err
	}
	if neural.Rehearsing(ctx) && inception.NeedsDownload(weights) { // random weights take as long
		neural.Charge(ctx, neural.Cost{What: "download InceptionV3", Bytes: 96 << 20})
		return e, func() (pretrained, error) { return pretrained{weights: neural.Weights{}}, nil }, nil
	}
	if e.source, err = inception.Find(ctx, weights); err != nil {
		return nil, nil, err
	}
	e.key = fmt.Sprintf("inception 1 %s %s", e.source.SHA256, e.backend)
	load = sync.OnceValues(func() (p pretrained, err error) {
		p.weights, p.variant, err = e.source.Load()
		return p, err
	})
	if weights != "" { // a user's file is refused now, not after a model has trained
		_, err = load()
	}
	return e, load, err
}

// step is the number of images in a call. One image's layers fit a CPU's cache.
func (e *Inception) step(rows int) int {
	if e.backend == backend.CUDA {
		return rows
	}
	return 1
}

func (e *Inception) run(load func() (pretrained, error)) {
	e.network = sync.OnceValues(func() (*neural.Function, error) {
		p, err := load()
		return neural.NewFunction(e.backend, p.weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
			images := in[0]
			if e.step(images.Shape().Dim(0)) == 1 {
				images = graph.Gather(images, in[1])
			}
			return p.variant.Build(s, neural.Unit(images))
		}), err
	})
}

// TuneInception returns Inception with its last two blocks trained to read the labels of set,
// for 300 steps of 16 images or three passes over a small set. Like [Tune], it has a fixed seed.
func TuneInception(ctx context.Context, weights string, set dataset.Set, on backend.Name) (*Inception, error) {
	e, load, err := findInception(ctx, weights, on)
	if err != nil {
		return nil, err
	}
	const batch = 16
	info, steps := set.Info(), min(300, 1+3*len(dataset.Select(set, dataset.Train, 0))/batch)
	trained, err := neural.Train(ctx, neural.Job{
		Title: "Inception (" + info.Name + ")", Kind: "extractor", Version: "inception-tuned 1 " + e.source.SHA256,
		Set: set, Backend: on, Heavy: e.backend != backend.CUDA, Schedule: neural.Schedule{Steps: steps, Batch: batch, Rate: 0.001},
		Start: func() (neural.Weights, error) {
			p, err := load()
			return p.weights, err
		},
		Phases: []neural.Phase{{
			Loss: func(s *model.Scope, b neural.Batch) []neural.Term {
				p, _ := load() // a failure has ended the job at Start
				read := neural.Output(s.At("labels"), p.variant.Build(s, b.Images), len(info.Variables))
				return []neural.Term{{Name: "labels", Value: neural.SquaredError(read, b.Labels)}}
			},
			Optimisers: []neural.Optimiser{{Scope: "labels", Rate: 1, Beta1: 0.9, Beta2: 0.99}, {Scope: inception.Top, Rate: 0.05, Beta1: 0.9, Beta2: 0.99}},
		}},
	})
	if err != nil {
		return nil, err
	}
	e.name, e.key = "inception-tuned", trained.Key
	e.run(func() (pretrained, error) {
		p, err := load()
		return pretrained{trained.Weights, p.variant}, err
	})
	return e, nil
}

// Name is "inception" or "inception-tuned".
func (e *Inception) Name() string { return e.name }

// Key identifies the weights.
func (e *Inception) Key() string { return e.key }

// Weights names the pretrained weights, with their checksum.
func (e *Inception) Weights() string { return e.source.Name + " sha256:" + e.source.SHA256 }

// Size is the network's own. It scales images of any other size itself, as pytorch-fid does.
func (e *Inception) Size() (w, h int) { return inception.Side, inception.Side }

// Extract implements [Extractor].
func (e *Inception) Extract(ctx context.Context, batch *tensors.Tensor, n int) ([][]float64, error) {
	network, err := e.network()
	if err != nil {
		return nil, err
	}
	step := e.step(batch.Shape().Dim(0))
	rows, err := parallel.Map(ctx, (n+step-1)/step, func(k int) ([][]float64, error) {
		return network.Rows(ctx, min(step, n-k*step), batch, tensors.FromValue([][]int32{{int32(k)}}))
	})
	return slices.Concat(rows...), err
}

// of scales each image from its own size, with no rounding to 8 bits between.
func (e *Inception) of(ctx context.Context, n int, read func(i int) (*picture.Image, error)) ([][]float64, error) {
	rows, err := parallel.Map(ctx, n, func(i int) ([][]float64, error) {
		image, err := read(i)
		if err != nil {
			return nil, err
		}
		one := neural.Interpolated(image, inception.Side, inception.Side)
		defer neural.Free(one)
		return e.Extract(ctx, one, 1)
	})
	return slices.Concat(rows...), err
}

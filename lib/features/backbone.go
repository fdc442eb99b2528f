package features

import (
	"context"
	"fmt"
	"sync"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/dinov2"
	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/internal/pretrained"
	"cfrlab/internal/resnet"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// backbone is DINOv2 or ResNet-18. Both take 8-bit images that Pillow's bicubic filter has scaled to w×h.
type backbone struct {
	name    string
	w, h    int
	source  pretrained.Source
	backend backend.Name
	network func() (*engine.Function, error) // loads the weights on its first call
}

// builder returns the features of images from 0 to 1.
type builder func(s *model.Scope, images *graph.Node) *graph.Node

func openDINOv2(ctx context.Context, weights string, o opening) (Extractor, error) {
	e := &backbone{name: dinov2Name, w: dinov2.Side, h: dinov2.Side}
	return e.open(ctx, weights, o, published[builder]{
		catalog: dinov2.Catalog,
		read: func(source pretrained.Source) (params.Weights, builder, error) {
			weights, size, err := dinov2.Load(source.Path)
			return weights, size.Build, err
		},
		standard: dinov2.Small.Build,
		bytes:    85 << 20,
	})
}

// openResNet works at the size of the images of set, which may be nil.
func openResNet(ctx context.Context, c Choice, build builder, set dataset.Set, o opening) (Extractor, error) {
	e := &backbone{name: c.Name, w: resnet.Side, h: resnet.Side}
	if set != nil {
		e.w, e.h = set.Info().W, set.Info().H
	}
	return e.open(ctx, c.Weights, o, published[builder]{
		catalog: resnet.Catalog,
		read: func(source pretrained.Source) (params.Weights, builder, error) {
			weights, err := resnet.Load(source.Path)
			return weights, build, err
		},
		standard: build,
		bytes:    45 << 20,
	})
}

// open fills in the fields after the name and the size, and returns e.
func (e *backbone) open(ctx context.Context, weights string, o opening, p published[builder]) (Extractor, error) {
	on, err := o.backend.Resolve()
	if err != nil {
		return nil, err
	}
	source, load, err := p.find(ctx, weights, o.planner)
	if err != nil {
		return nil, err
	}
	e.source = source
	e.backend = on
	e.network = sync.OnceValues(func() (*engine.Function, error) {
		network, err := load()
		if err != nil {
			return nil, err
		}
		return engine.NewFunction(on, network.weights, func(s *model.Scope, inputs []*graph.Node) *graph.Node {
			return network.architecture(s, engine.Unit(inputs[0]))
		}), nil
	})
	return e, nil
}

func (e *backbone) Name() string     { return e.name }
func (e *backbone) Weights() string  { return e.source.String() }
func (e *backbone) Size() (w, h int) { return e.w, e.h }

func (e *backbone) Key() string {
	return fmt.Sprintf("%s 1 %d×%d %s %s", e.name, e.w, e.h, e.source.SHA256, e.backend)
}

// Extract rounds the images to 8 bits, so they have the features that they would have as PNG files.
func (e *backbone) Extract(ctx context.Context, batch *tensors.Tensor, n int) ([][]float64, error) {
	images, err := engine.Unpack(batch, n)
	if err != nil {
		return nil, err
	}
	return Of(ctx, e, images)
}

// imagesPerCall is a whole batch on a GPU. On a CPU it is a few small images or one large one,
// so that the layers fit the cache and each weight that is read serves many pixels.
func (e *backbone) imagesPerCall() int {
	const pixelsPerCall, mostOnCPU = 224 * 224, 10
	if e.backend.OnGPU() {
		return engine.BatchSize
	}
	return min(max(1, pixelsPerCall/(e.w*e.h)), mostOnCPU)
}

func (e *backbone) extractEach(ctx context.Context, n int, read imageReader) ([][]float64, error) {
	network, err := e.network()
	if err != nil {
		return nil, err
	}
	return inCalls(ctx, n, e.imagesPerCall(), func(first, count int) ([][]float64, error) {
		images := make([]*picture.Image, count)
		for i := range images {
			image, err := read(first + i)
			if err != nil {
				return nil, err
			}
			images[i] = pretrained.Bicubic(image, e.w, e.h)
		}
		batch := engine.Pack(images, e.imagesPerCall(), e.w, e.h)
		defer engine.Free(batch)
		return network.Rows(ctx, count, batch)
	})
}

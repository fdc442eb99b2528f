package models

import (
	"context"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
)

// decoding is the way from a latent z to an image. Some decoders also need a noise of their own, which they
// abduct from the input image and its factual z: the z with no intervention.
type decoding interface {
	// build decodes z within one graph, which a gradient can pass through.
	build(s *model.Scope, images, z *graph.Node, factual func() *graph.Node) *graph.Node
	// compile returns the decoder for inference. newFunction compiles a graph on the model's weights.
	compile(newFunction func(engine.Builder) *engine.Function) compiledDecoder
}

// compiledDecoder is a [decoding] that is ready to run.
type compiledDecoder struct {
	// abduct returns the decoder's own noise. It is nil if the decoder has none.
	abduct func(ctx context.Context, images, factual *tensors.Tensor) (*tensors.Tensor, error)
	// decode draws the images of z, as floats on the device.
	decode func(ctx context.Context, z, noise *tensors.Tensor) (*tensors.Tensor, error)
}

// twoPass decodes with one network that abducts the decoder's noise, and another that draws.
type twoPass struct {
	abduct func(s *model.Scope, images, factual *graph.Node) *graph.Node
	draw   func(s *model.Scope, z, noise *graph.Node) *graph.Node
}

func (p twoPass) build(s *model.Scope, images, z *graph.Node, factual func() *graph.Node) *graph.Node {
	return p.draw(s, z, p.abduct(s, images, factual()))
}

func (p twoPass) compile(newFunction func(engine.Builder) *engine.Function) compiledDecoder {
	abduct := newFunction(func(s *model.Scope, in []*graph.Node) *graph.Node {
		return p.abduct(s, engine.Unit(in[0]), in[1])
	})
	draw := newFunction(func(s *model.Scope, in []*graph.Node) *graph.Node { return p.draw(s, in[0], in[1]) })
	return compiledDecoder{
		abduct: func(ctx context.Context, images, factual *tensors.Tensor) (*tensors.Tensor, error) {
			return abduct.Call(ctx, images, factual)
		},
		decode: func(ctx context.Context, z, noise *tensors.Tensor) (*tensors.Tensor, error) {
			return draw.Call(ctx, z, noise)
		},
	}
}

// onePass decodes with a single call of a network.
type onePass struct{ network Network }

func (p onePass) build(s *model.Scope, _, z *graph.Node, _ func() *graph.Node) *graph.Node {
	return p.network.Decode(s, z)
}

func (p onePass) compile(newFunction func(engine.Builder) *engine.Function) compiledDecoder {
	decode := newFunction(func(s *model.Scope, in []*graph.Node) *graph.Node { return p.network.Decode(s, in[0]) })
	return compiledDecoder{decode: func(ctx context.Context, z, _ *tensors.Tensor) (*tensors.Tensor, error) {
		return decode.Call(ctx, z)
	}}
}

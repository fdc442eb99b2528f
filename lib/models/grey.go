package models

import (
	"context"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
)

// grey gives each pixel the mean of its channels, in all three.
func grey(images *graph.Node) *graph.Node {
	mean := graph.ReduceAndKeep(images, graph.ReduceMean, 3)
	return graph.Concatenate([]*graph.Node{mean, mean, mean}, 3)
}

// keptGrey makes networks of three channels draw grey images. It does not change their training.
func (r recipe) keptGrey() recipe {
	r.decoding = greyDecoding{r.decoding}
	return r
}

// greyDecoding takes the colour out of another decoding's images.
type greyDecoding struct{ colour decoding }

func (d greyDecoding) build(s *model.Scope, images, z *graph.Node, factual func() *graph.Node) *graph.Node {
	return grey(d.colour.build(s, images, z, factual))
}

func (d greyDecoding) compile(newFunction func(engine.Builder) *engine.Function) compiledDecoder {
	colour := d.colour.compile(newFunction)
	toGrey := newFunction(func(_ *model.Scope, in []*graph.Node) *graph.Node { return grey(in[0]) })
	decode := func(ctx context.Context, z, noise *tensors.Tensor) (*tensors.Tensor, error) {
		drawn, err := colour.decode(ctx, z, noise)
		if err != nil {
			return nil, err
		}
		defer engine.Free(drawn)
		return toGrey.Call(ctx, drawn)
	}
	return compiledDecoder{abduct: colour.abduct, decode: decode}
}

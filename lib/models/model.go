// Package models trains causal generative models, and makes counterfactuals with them.
package models

import (
	"context"
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/store"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
)

// Network is the definition of a model, as GoMLX graphs whose weights live in s.
// Images are [batch, H, W, 3], from 0 to 1.
type Network interface {
	// Encode abducts the noise η of each image. It draws nothing at random.
	Encode(s *model.Scope, images *graph.Node) *graph.Node
	// Intervene returns the latent z of that noise under do: [batch, width], with
	// each variable's block in the data set's order.
	Intervene(s *model.Scope, noise *graph.Node, do causal.Do) *graph.Node
	// Decode draws the images of z.
	Decode(s *model.Scope, z *graph.Node) *graph.Node
	// Loss is what training minimises. The batch has a normal draw per variable.
	Loss(s *model.Scope, batch neural.Batch) []neural.Term
}

// Model is a trained [Network].
type Model struct {
	*neural.Trained
	Config Config // with its defaults filled in

	network                   Network
	encode, intervene, decode *neural.Function
}

// Train returns the model from the store, or trains it there.
func Train(ctx context.Context, c Config) (*Model, error) {
	c, err := c.Resolve()
	if err != nil {
		return nil, err
	}
	info := c.Data.Info()
	info.Graph = c.Graph
	m, version := &Model{Config: c}, vaeVersion
	if c.Network == nil {
		m.network = newVAE(info, c.Model)
	} else {
		m.network = c.Network(info)
		if version, err = store.ProgramHash(); err != nil {
			return nil, err
		}
	}
	schedule := quick
	schedule.Steps = c.Steps
	m.Trained, err = neural.Train(ctx, neural.Job{
		Title: fmt.Sprintf("%s (%s, seed %d)", c.Model, info.Name, c.Seed), Kind: "model",
		Version: []any{version, c.Model, c.Profile, structure(c)},
		Set:     c.Data, Seed: c.Seed, Backend: c.Backend, Schedule: schedule,
		Draws: len(info.Variables), Loss: m.network.Loss,
	})
	if err != nil {
		return nil, err
	}
	m.encode = neural.NewFunction(c.Backend, m.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return m.network.Encode(s, neural.Unit(in[0]))
	})
	m.intervene = neural.NewFunction(c.Backend, m.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return m.network.Intervene(s, in[0], causal.Do{Set: in[1], Value: in[2]})
	})
	m.decode = neural.NewFunction(c.Backend, m.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return m.network.Decode(s, in[0])
	})
	return m, nil
}

// structure is what a model reads of its graph. The built-in ones ignore the
// weights, so editing those does not train them again.
func structure(c Config) []dag.Edge {
	edges := c.Graph.Edges()
	if c.Network == nil {
		for k := range edges {
			edges[k].Weight = 1
		}
	}
	return edges
}

// Encode abducts the noise of a batch of images, 8-bit or float. Like
// [Model.Intervene] and [Model.Decode], it leaves its result on the device.
func (m *Model) Encode(ctx context.Context, images *tensors.Tensor) (*tensors.Tensor, error) {
	return m.encode.Call(ctx, images)
}

// Intervene returns the latents of that noise under do.
func (m *Model) Intervene(ctx context.Context, noise *tensors.Tensor, do dataset.Do) (*tensors.Tensor, error) {
	resolved, err := do.Resolve(m.Config.Data.Info())
	if err != nil {
		return nil, err
	}
	set, value := make([]float32, m.Config.Graph.Len()), make([]float32, m.Config.Graph.Len())
	for i, c := range resolved {
		set[i], value[i] = 1, float32(c)
	}
	return m.intervene.Call(ctx, noise, tensors.FromValue(set), tensors.FromValue(value))
}

// Decode draws the images of latents, as floats.
func (m *Model) Decode(ctx context.Context, z *tensors.Tensor) (*tensors.Tensor, error) {
	return m.decode.Call(ctx, z)
}

// Draw is [Model.Intervene] and then [Model.Decode].
func (m *Model) Draw(ctx context.Context, noise *tensors.Tensor, do dataset.Do) (*tensors.Tensor, error) {
	z, err := m.Intervene(ctx, noise, do)
	if err != nil {
		return nil, err
	}
	defer neural.Free(z)
	return m.Decode(ctx, z)
}

// Latents returns the z of each image under do.
func (m *Model) Latents(ctx context.Context, images []*picture.Image, do dataset.Do) ([][]float64, error) {
	return fromNoise(ctx, m, images, do, m.Intervene, neural.Rows)
}

// Counterfactual returns what each image would have been under do, at the data
// set's size: abduction, action, prediction. An empty do reconstructs.
func (m *Model) Counterfactual(ctx context.Context, images []*picture.Image, do dataset.Do) ([]*picture.Image, error) {
	return fromNoise(ctx, m, images, do, m.Draw, neural.Unpack)
}

// fromNoise encodes images, and reads what step makes of their noise under do.
func fromNoise[T any](
	ctx context.Context, m *Model, images []*picture.Image, do dataset.Do,
	step func(context.Context, *tensors.Tensor, dataset.Do) (*tensors.Tensor, error),
	read func(*tensors.Tensor, int) ([]T, error),
) ([]T, error) {
	info := m.Config.Data.Info()
	return neural.Apply(ctx, images, info.W, info.H, func(batch *tensors.Tensor, n int) ([]T, error) {
		noise, err := m.Encode(ctx, batch)
		if err != nil {
			return nil, err
		}
		result, err := step(ctx, noise, do)
		defer neural.Free(noise, result)
		if err != nil {
			return nil, err
		}
		return read(result, n)
	})
}

// Package models trains causal generative models and their twins, and makes counterfactuals with them.
package models

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/store"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/neural"
)

// Network is the definition of a model, as GoMLX graphs whose weights live in s.
// Images are [batch, H, W, 3], from 0 to 1.
type Network interface {
	// Encode abducts the noise η of each image. It draws nothing at random.
	Encode(s *model.Scope, images *graph.Node) *graph.Node
	// Intervene returns the latent z of that noise under do: [batch, width], with
	// first a number for each variable, in the data set's order.
	Intervene(s *model.Scope, noise *graph.Node, do causal.Do) *graph.Node
	// Decode draws the images of z.
	Decode(s *model.Scope, z *graph.Node) *graph.Node
	// Loss is what training minimises. It may take up to 1,000 draws an image.
	Loss(s *model.Scope, batch neural.Batch) []neural.Term
}

// Model is a trained network.
type Model struct {
	*neural.Trained
	Config Config // with its defaults filled in
	// Graph is the structure in its causal layer: Config's, or the discovered one. A twin's has no edges.
	Graph *dag.Graph

	recipe                    recipe
	encode, intervene, decode *neural.Function
}

// Train returns the model from the store, or trains it there.
func Train(ctx context.Context, c Config) (*Model, error) {
	c, err := c.Resolve()
	if err != nil {
		return nil, err
	}
	m := &Model{Config: c, Graph: c.Graph}
	switch {
	case !c.Causal():
		m.Graph, err = dag.New(c.Graph.Names(), nil)
	case c.Edges == Discovered:
		m.Graph, err = discover(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	version, err := m.version()
	if err != nil {
		return nil, err
	}
	m.recipe = c.recipe(m.Graph)
	schedule := m.recipe.schedule
	schedule.Steps, schedule.Batch = cmp.Or(c.Steps, schedule.Steps), cmp.Or(c.Batch, schedule.Batch)
	m.Trained, err = neural.Train(ctx, neural.Job{
		Title: fmt.Sprintf("%s (%s, seed %d)", c.Model, c.Data.Info().Name, c.Seed), Kind: "model", Version: version,
		Set: c.Data, Seed: c.Seed, Backend: c.Backend, Schedule: schedule, Draws: m.recipe.draws, Phases: m.recipe.phases, Heavy: m.heavy(),
	})
	if err != nil {
		return nil, err
	}
	m.compile()
	return m, nil
}

// version is all that shapes the network and its loss.
func (m *Model) version() (any, error) {
	c, edges := m.Config, m.Graph.Edges()
	if c.Network != nil {
		program, err := store.ProgramHash()
		return []any{program, c.Model, edges}, err
	}
	// Weights that the model does not read can be edited without training it again.
	for k := range edges {
		if c.Edges != Given {
			edges[k].Weight = 1
		}
	}
	version := []any{c.Model, c.kind().version, c.Profile, c.Layer, c.Edges, *c.Free, edges}
	if *c.Free > 0 && (c.Profile == Quick || c.kind().family == vaes) {
		version = append(version, "bottleneck 2")
	}
	if c.Lipschitz != nil {
		version = append(version, "bounded 1", c.Lipschitz)
	}
	return version, nil
}

func (m *Model) compile() {
	function := func(build func(s *model.Scope, in []*graph.Node) *graph.Node) *neural.Function {
		return neural.NewFunction(m.Backend, m.Weights, build)
	}
	network := m.recipe.network
	m.encode = function(func(s *model.Scope, in []*graph.Node) *graph.Node { return network.Encode(s, neural.Unit(in[0])) })
	m.intervene = function(func(s *model.Scope, in []*graph.Node) *graph.Node {
		return network.Intervene(s, in[0], causal.Do{Set: in[1], Value: in[2]})
	})
	m.decode = function(func(s *model.Scope, in []*graph.Node) *graph.Node {
		if d, stepwise := network.(diffusion); stepwise {
			return d.walk(s, neural.Unit(in[0]), in[1], in[2])
		}
		return network.(Network).Decode(s, in[0])
	})
}

// Side is the side of the square that the model's networks shrink or enlarge images to,
// or 0 if they take them as they are. Shrinking removes noise, which flatters a model.
func (m *Model) Side() int { return m.recipe.side }

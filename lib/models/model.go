// Package models trains causal generative models and their twins, and makes counterfactuals with them.
//
// A counterfactual takes three steps. Abduction reads the noise η from an image. Action solves the causal layer
// for z with some variables set. Prediction draws the image of that z:
//
//	x′ = Decode(Intervene(Encode(x), do))
//
// Start with model.go, which has [Train]. generator.go has the interface through which any model is measured.
// A family (vae.go, gan.go, diffusion.go) says how a kind of model is put together and what its loss is.
// A profile (quick.go, photo.go, paper.go) gives each family its networks and its schedule.
package models

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// Model is a trained network. It has the fields Key, which identifies it, Weights, and Curve, its losses
// during training.
type Model struct {
	*engine.Trained
	Config Config // with its defaults filled in
	// Graph is the structure in its causal layer: Config's, or the discovered one. A twin's has no edges.
	Graph *dag.Graph

	recipe            recipe
	ranges            func() dataset.Ranges
	encode, intervene *engine.Function
	decoder           compiledDecoder

	// These two are set only in a model that was opened from a folder.
	saved       *description
	conversions []conversion // by variable of Config.Data, if that is not the training data
}

// Train returns the model from the store, or trains it there.
func Train(ctx context.Context, c Config) (*Model, error) {
	m, err := obtain(ctx, c, engine.Train)
	if err != nil {
		return nil, err
	}
	m.saveLabel()
	return m, nil
}

// Plan is [Train] for a dry run. It trains nothing: what the store lacks is added to the planner, and the model
// that comes back then has the right key but untrained weights.
func Plan(ctx context.Context, c Config, planner *engine.Planner) (*Model, error) {
	return obtain(ctx, c, planner.Plan)
}

func obtain(ctx context.Context, c Config, train engine.Trainer) (*Model, error) {
	c, err := c.Resolve()
	if err != nil {
		return nil, err
	}
	if c.Data, err = dataset.Validate(ctx, c.Data); err != nil {
		return nil, err
	}
	g, err := c.structure(ctx, train)
	if err != nil {
		return nil, err
	}
	m := newModel(c, g)
	version, err := m.version()
	if err != nil {
		return nil, err
	}
	distortion := c.distortion()
	m.Trained, err = train(ctx, engine.Job{
		Title: fmt.Sprintf("%s (%s, seed %d)", c.Name, c.Data.Info().Name, c.Seed),
		Kind:  modelKind, Version: hardenedVersion(version, distortion), Set: c.Data, Distortion: distortion,
		Seed: c.Seed, Backend: c.Backend, Heavy: m.heavy(),
		Schedule: m.recipe.schedule, Draws: m.recipe.draws, Pairs: m.recipe.pairs, Phases: m.recipe.phases,
	})
	if err != nil {
		return nil, err
	}
	m.compile()
	return m, nil
}

// structure returns the graph that goes into the causal layer of a resolved c.
func (c Config) structure(ctx context.Context, train engine.Trainer) (*dag.Graph, error) {
	if c.Edges == Discovered {
		return discover(ctx, c, train)
	}
	return c.layerGraph(), nil
}

// layerGraph is the graph of a resolved c, without its edges if the model is a twin.
func (c Config) layerGraph() *dag.Graph {
	if c.Causal() {
		return c.Graph
	}
	edgeless, _ := dag.New(c.Graph.Names(), nil) // the names are those of a graph
	return edgeless
}

// newModel returns the model of a resolved c on the graph g, with no weights yet.
func newModel(c Config, g *dag.Graph) *Model {
	info := c.Data.Info()
	info.Graph = g
	r := c.architecture().recipe(design{config: c, info: info, latent: c.latent(g)})
	if r.phases == nil && r.network != nil {
		r.phases = []engine.Phase{{Loss: r.network.Loss}}
	}
	if c.distortion().Active() && r.network != nil {
		r = r.hardened(c)
	}
	r.schedule.Steps = cmp.Or(c.Steps, r.schedule.Steps)
	r.schedule.Batch = cmp.Or(c.Batch, r.schedule.Batch)
	r.schedule.Rate = cmp.Or(c.Rate, r.schedule.Rate)
	if info.Grey && c.Network == nil && !r.grey {
		r = r.keptGrey()
	}
	return &Model{Config: c, Graph: g, recipe: r, ranges: rangesOnce(c.Data)}
}

func rangesOnce(set dataset.Set) func() dataset.Ranges {
	return sync.OnceValue(func() dataset.Ranges { return dataset.RangesOf(set) })
}

// version is all that shapes the network and its loss. It goes into the model's key.
func (m *Model) version() (any, error) {
	c := m.Config
	if c.Network != nil {
		return digest(m.recipe, c.Data.Info())
	}
	edges := m.Graph.Edges()
	if c.Edges != Given {
		// The model does not read the weights, so they can be edited without training it again.
		for k := range edges {
			edges[k].Weight = 1
		}
	}
	version := []any{c.Model, c.kind().version, c.Profile, c.Layer, c.Edges, *c.Free, edges}
	if classes := m.recipe.layer.Classes; classes != nil {
		version = append(version, "Gumbel-max 1", classes)
	}
	return append(version, m.recipe.version...), nil
}

func (m *Model) newFunction(build engine.Builder) *engine.Function {
	return engine.NewFunction(m.Backend, m.Weights, build)
}

func (m *Model) compile() {
	network := m.recipe.network
	m.encode = m.newFunction(func(s *model.Scope, in []*graph.Node) *graph.Node {
		return network.Encode(s, engine.Unit(in[0]))
	})
	m.intervene = m.newFunction(func(s *model.Scope, in []*graph.Node) *graph.Node {
		return network.Intervene(s, in[0], causal.Do{Set: in[1], Value: in[2], Chance: in[3]})
	})
	m.decoder = m.recipe.decoding.compile(m.newFunction)
}

// Info implements [Generator].
func (m *Model) Info() Info {
	info := m.Config.Info()
	info.Key = m.Key
	info.Graph = m.Graph
	info.Side = m.recipe.side
	info.StepLimit = m.StepLimit
	if m.saved != nil {
		info.Builtin = false
		info.DataKey = ""
		info.Settings = m.savedSettings()
	}
	return info
}

// heavy reports whether a batch takes many seconds.
func (m *Model) heavy() bool {
	return m.Config.architecture().heavy && !m.Config.Backend.OnGPU()
}

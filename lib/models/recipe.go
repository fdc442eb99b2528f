package models

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

type family int

const (
	vaes family = iota
	gans
	diffusions
)

// kind is a built-in model.
type kind struct {
	name               string
	family             family
	causal, supervised bool
	// version must change with its networks or losses, because stored models are found by it.
	version int
}

var kinds = []kind{
	{"scmvae", vaes, true, true, 1},
	{"causalvae", vaes, true, true, 1},
	{"dear", gans, true, true, 1},
	{"causaldiffae", diffusions, true, true, 1},
	{"vae", vaes, false, false, 1},
	{"bigan", gans, false, false, 1},
	{"diffae", diffusions, false, false, 1},
	{"supervised-vae", vaes, false, true, 1},
	{"supervised-bigan", gans, false, true, 1},
	{"supervised-diffae", diffusions, false, true, 1},
}

// Names lists the built-in models: the four causal ones, their plain twins, and the twins with labels but no edges.
func Names() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.name
	}
	return names
}

// abductor is a [Network] but for Decode, which a diffusion model does in many steps.
type abductor interface {
	Encode(s *model.Scope, images *graph.Node) *graph.Node
	Intervene(s *model.Scope, noise *graph.Node, do causal.Do) *graph.Node
	Loss(s *model.Scope, batch neural.Batch) []neural.Term
}

// recipe is a network, and how it is trained.
type recipe struct {
	network  abductor
	schedule neural.Schedule
	phases   []neural.Phase // by default the network's loss alone
	draws    int
	block    int
	side     int // of the square that the networks resize images to, if they do
	// bounds gives a VAE's [Bounds].
	bounds func(neural.Weights) (decoder, mean, deviation float64)
}

// recipe returns the model that a resolved c describes, on the graph g.
func (c Config) recipe(g *dag.Graph) (r recipe) {
	info := c.Data.Info()
	info.Graph = g
	switch k, l := c.kind(), c.latent(g); {
	case c.Network != nil:
		r = recipe{network: c.Network(info), schedule: quickSchedule, draws: 1000, block: 1}
	case c.Lipschitz != nil:
		r = bounded(l, info, *c.Lipschitz)
	case c.Profile == Paper:
		r = paper(k, l, info, len(dataset.Select(c.Data, dataset.Train, 0)))
	default:
		r = quick(k, l, info)
	}
	if r.phases == nil {
		r.phases = []neural.Phase{{Loss: r.network.Loss}}
	}
	if builtin, ok := r.network.(interface{ block() int }); ok {
		r.block = builtin.block()
	}
	return r
}

// latent sets all of the layer that the profile does not.
func (c Config) latent(g *dag.Graph) latent {
	k := c.kind()
	l := latent{layer: causal.Layer{Graph: g}, free: *c.Free, supervised: k.supervised, masked: k.name == "causalvae" && c.Layer == Own}
	switch c.Edges {
	case Given:
		l.layer.Edges = causal.Given
	case Learned, Discovered:
		l.layer.Edges = causal.Learned
	}
	switch {
	case c.Layer == General:
		l.layer.Mechanism, l.layer.Outer, l.layer.Inner = causal.Sum, causal.Piecewise, causal.Piecewise
	case c.Layer == Linear:
		l.layer.Mechanism = causal.Sum
	case k.name == "dear":
		l.layer.Mechanism, l.layer.Outer = causal.Sum, causal.Affine
	}
	return l
}

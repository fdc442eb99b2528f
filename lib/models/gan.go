package models

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/causal"
	"cfrlab/lib/neural"
)

// gan is DEAR (Shen et al. 2022) or its twin BiGAN. A critic tells pairs of a real
// image and its code from pairs of a code from the prior and its generated image.
// The causal layer is that prior.
type gan struct {
	latent
	encoder encoder // of z, not of η
	// generate takes its own noise from batch in training, and has none if batch is nil.
	generate func(s *model.Scope, z *graph.Node, batch *neural.Batch) *graph.Node
	// critic scores each pair, higher for an encoded one, as [batch, 1].
	critic func(s *model.Scope, images, z *graph.Node) *graph.Node

	weights  weights
	variance float64 // the share of the encoder's variance that it samples with
	// adversary weighs the critic's say in the encoder and the generator.
	adversary float64
	// cycle, if set, also asks the generator to rebuild each image from its code.
	cycle decoder
}

// Encode abducts η from the encoder's z. The authors' code never does, and so has no do.
func (g gan) Encode(s *model.Scope, images *graph.Node) *graph.Node {
	return g.layer.Abduct(s.At(layerScope), g.encoder(s.At("encoder"), images).mean)
}

func (g gan) Decode(s *model.Scope, z *graph.Node) *graph.Node {
	return g.generate(s.At("decoder"), z, nil)
}

// scores returns the critic's view of a batch's own pairs and of as many generated ones.
func (g gan) scores(s *model.Scope, batch neural.Batch) (p posterior, z, encoded, generated *graph.Node, terms []neural.Term) {
	p = g.encoder(s.At("encoder"), batch.Images)
	deviation, terms := g.bottleneck(p, g.variance, g.weights)
	z = p.sample(batch, deviation)
	prior := g.Intervene(s, batch.Normal(g.width()), causal.Do{})
	images := g.generate(s.At("decoder"), prior, &batch)
	both := g.critic(s.At("critic"), graph.Concatenate([]*graph.Node{batch.Images, images}, 0), graph.Concatenate([]*graph.Node{z, prior}, 0))
	halves := graph.Split(both, 0, 2)
	return p, z, halves[0], halves[1], terms
}

func (g gan) criticLoss(s *model.Scope, batch neural.Batch) []neural.Term {
	_, _, encoded, generated, _ := g.scores(s, batch)
	return []neural.Term{term("critic", 1, graph.ReduceAllMean(graph.Add(softplus(generated), softplus(graph.Neg(encoded)))))}
}

func (g gan) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	p, z, encoded, generated, free := g.scores(s, batch)
	// The critic estimates a log density ratio, which weighs each generated pair.
	ratio := graph.StopGradient(graph.ClipScalar(graph.Exp(generated), 0.5, 2))
	terms := []neural.Term{
		term("encoder", g.adversary, graph.ReduceAllMean(encoded), "encoder"),
		term("generator", -g.adversary, graph.ReduceAllMean(graph.Mul(ratio, generated)), "decoder", layerScope),
	}
	if g.cycle != nil {
		terms = append(terms, g.cycle.miss(s.At("decoder"), z, batch.Images)...)
	}
	return slices.Concat(terms, g.supervision(s, nil, p.mean, batch.Labels, g.weights), free)
}

// phases alternates the critic with the rest, under the given optimisers: prior's is the causal layer's.
func (g gan) phases(critic, ends, prior neural.Optimiser) []neural.Phase {
	on := func(o neural.Optimiser, scope string) neural.Optimiser {
		o.Scope = scope
		return o
	}
	return []neural.Phase{
		{Loss: g.criticLoss, Optimisers: []neural.Optimiser{on(critic, "critic")}},
		{Loss: g.Loss, Optimisers: []neural.Optimiser{on(ends, "encoder"), on(ends, "decoder"), on(prior, layerScope)}},
	}
}

// softplus is log(1 + eˣ), without overflow.
func softplus(x *graph.Node) *graph.Node {
	return graph.Add(graph.MaxScalar(x, 0), graph.Log1p(graph.Exp(graph.Neg(graph.Abs(x)))))
}

// jointCritic is DEAR's: the mean of a score for the image, one for the code and one for the pair.
func jointCritic(look func(s *model.Scope, images *graph.Node) *graph.Node, width, blocks int) func(s *model.Scope, images, z *graph.Node) *graph.Node {
	return func(s *model.Scope, images, z *graph.Node) *graph.Node {
		features := func(s *model.Scope, x *graph.Node) *graph.Node {
			x = neural.ReLU(spectral.Dense(s.At("first"), x, width))
			for i := range blocks {
				inner := neural.ReLU(spectral.Dense(s.At("block%d", i).At("first"), x, width))
				x = neural.ReLU(graph.Add(x, spectral.Dense(s.At("block%d", i).At("second"), inner, width)))
			}
			return x
		}
		score := func(s *model.Scope, x *graph.Node) *graph.Node { return spectral.Dense(s.At("score"), x, 1) }
		image, code := look(s.At("image"), images), features(s.At("code"), z)
		pair := features(s.At("pair"), graph.Concatenate([]*graph.Node{image, code}, 1))
		return graph.DivScalar(graph.Add(graph.Add(score(s.At("image"), image), score(s.At("code"), code)), score(s.At("pair"), pair)), 3)
	}
}

var spectral = neural.Style{Gain: 1, Spectral: true}

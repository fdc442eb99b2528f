package models

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/causal"
	"cfrlab/lib/neural"
)

// encoder and decoder are the networks at the two ends of a model.
type (
	encoder func(s *model.Scope, images *graph.Node) posterior
	decoder interface {
		draw(s *model.Scope, z *graph.Node) *graph.Node
		// miss is the loss of drawing z in place of images.
		miss(s *model.Scope, z, images *graph.Node) []neural.Term
	}
)

// weights are those of the loss terms on the latent.
type weights struct{ kl, align, mechanisms, free float64 }

// encoding is the first half of the VAEs and the diffusion models: an encoder of η, and the causal layer.
type encoding struct {
	latent
	encoder encoder
	weights weights
	whole   bool // it samples with all of the encoder's variance
}

func (e encoding) Encode(s *model.Scope, images *graph.Node) *graph.Node {
	return e.encoder(s.At("encoder"), images).mean
}

// believe returns the posterior, the deviation that η is sampled with, and what that costs.
func (e encoding) believe(s *model.Scope, images *graph.Node) (p posterior, deviation *graph.Node, terms []neural.Term) {
	if p = e.encoder(s.At("encoder"), images); e.whole {
		return p, p.deviation(1), nil
	}
	if e.masked { // CausalVAE throws away the variance of its variables
		kept := append(make([]float64, e.labelled()), slices.Repeat([]float64{1}, e.free)...)
		p.logVariance = graph.Mul(p.logVariance, graph.ConstAs(p.mean, [][]float64{kept}))
	}
	deviation, terms = e.bottleneck(p, varianceScale, e.weights)
	return p, deviation, terms
}

// infer samples z for a batch, and returns the losses on it.
func (e encoding) infer(s *model.Scope, batch neural.Batch) (z *graph.Node, terms []neural.Term) {
	p, deviation, terms := e.believe(s, batch.Images)
	noise := p.sample(batch, deviation)
	z = e.Intervene(s, noise, causal.Do{})
	return z, slices.Concat(e.supervision(s, noise, z, batch.Labels, e.weights), []neural.Term{p.kl(e.weights.kl)}, terms)
}

// vae is SCM-VAE, CausalVAE or their twin.
type vae struct {
	encoding
	decoder decoder
}

func (v vae) Decode(s *model.Scope, z *graph.Node) *graph.Node {
	return v.decoder.draw(s.At("decoder"), z)
}

// Deviation implements [Sampler].
func (v vae) Deviation(s *model.Scope, images *graph.Node) *graph.Node {
	_, deviation, _ := v.believe(s, images)
	return deviation
}

func (v vae) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	z, terms := v.infer(s, batch)
	return append(v.decoder.miss(s.At("decoder"), z, batch.Images), terms...)
}

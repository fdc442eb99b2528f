package models

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/params"
	"cfrlab/lib/causal"
	"cfrlab/lib/neural"
)

// encoder is the network from images to a posterior.
type encoder struct {
	posterior func(s *model.Scope, images *graph.Node) posterior
	// bounds fills in the constants of the mean and the deviation, from the encoder's weights.
	// It is nil in a model that cannot be certified.
	bounds func(w params.Weights) Bounds
}

// decoder is the network from z to images.
type decoder interface {
	decode(s *model.Scope, z *graph.Node) *graph.Node
	// reconstructionLoss compares what z decodes to with the images that it came from.
	reconstructionLoss(s *model.Scope, z, images *graph.Node) []neural.Term
	// bound is the decoder's Lipschitz constant, from its weights.
	bound(w params.Weights) float64
}

// encoding is the first half of a VAE or a diffusion model: an encoder of η, and the causal layer.
type encoding struct {
	latent
	encoder encoder
	weights lossWeights
	// fullVariance samples with all of the encoder's variance, and not with [varianceScale] of it.
	fullVariance bool
}

func (e encoding) Encode(s *model.Scope, images *graph.Node) *graph.Node {
	return e.encoder.posterior(s.At(encoderScope), images).mean
}

// posterior returns the posterior of η, the deviation that η is sampled with, and any penalty on the free latents.
func (e encoding) posterior(s *model.Scope, images *graph.Node) (posterior, *graph.Node, []neural.Term) {
	p := e.encoder.posterior(s.At(encoderScope), images)
	if e.fullVariance {
		return p, p.deviation(1), nil
	}
	if e.masked { // CausalVAE fixes the variance of its variables at 1
		kept := append(make([]float64, e.labelled()), slices.Repeat([]float64{1}, e.free)...)
		p.logVariance = graph.Mul(p.logVariance, graph.ConstAs(p.mean, [][]float64{kept}))
	}
	deviation, penalty := e.bottleneck(p, varianceScale, e.weights)
	return p, deviation, penalty
}

// infer samples z for a batch, and returns the losses on it.
func (e encoding) infer(s *model.Scope, batch neural.Batch) (z *graph.Node, terms []neural.Term) {
	p, deviation, penalty := e.posterior(s, batch.Images)
	noise := p.sample(batch, deviation)
	z = e.Intervene(s, noise, causal.Do{})
	terms = e.supervision(s, noise, z, batch.Labels, e.weights)
	terms = append(terms, p.kl(e.weights.kl))
	return z, append(terms, penalty...)
}

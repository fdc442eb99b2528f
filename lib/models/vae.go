package models

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/lib/neural"
)

// vaeFamily is SCM-VAE, CausalVAE (Yang et al. 2021) and their twins.
var vaeFamily = &family{
	members: []member{
		{name: "scmvae", role: causalModel, version: 1},
		{name: "causalvae", role: causalModel, version: 1, edges: Learned, masked: true},
		{name: "vae", role: plainTwin, version: 1},
		{name: "supervised-vae", role: supervisedTwin, version: 1},
	},
	architecture: func(p *profile) *architecture { return p.vae },
	bounded:      func(p *profile) *architecture { return p.boundedVAE },
}

// vae is a variational autoencoder with a causal layer between its encoder and its decoder.
type vae struct {
	encoding
	decoder decoder
}

// recipe trains the VAE on a schedule.
func (v vae) recipe(schedule engine.Schedule) recipe {
	return recipe{
		network: v, decoding: onePass{v}, schedule: schedule,
		draws: v.width(), layer: &v.layer, version: v.bottleneckVersion(),
	}
}

func (v vae) Decode(s *model.Scope, z *graph.Node) *graph.Node {
	return v.decoder.decode(s.At(decoderScope), z)
}

// Deviation implements [Sampler].
func (v vae) Deviation(s *model.Scope, images *graph.Node) *graph.Node {
	_, deviation, _ := v.posterior(s, images)
	return deviation
}

func (v vae) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	z, terms := v.infer(s, batch)
	return append(v.decoder.reconstructionLoss(s.At(decoderScope), z, batch.Images), terms...)
}

func (v vae) bounds(w params.Weights) Bounds {
	b := v.encoder.bounds(w.At(encoderScope))
	b.Decoder = v.decoder.bound(w.At(decoderScope))
	if fixedVariance := v.masked && v.free == 0 && !v.fullVariance; fixedVariance {
		b.Deviation = 0
		b.Logarithmic = false
	}
	return b
}

func (v vae) gain(w params.Weights, set []int) float64 {
	gain := v.layer.Gain(w.At(layerScope), v.slope, set)
	if v.free > 0 { // they pass through the layer unchanged
		return max(gain, 1)
	}
	return gain
}

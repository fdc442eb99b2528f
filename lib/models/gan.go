package models

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/causal"
	"cfrlab/lib/neural"
)

// ganFamily is DEAR (Shen et al. 2022) and its twins, which are BiGANs.
var ganFamily = &family{
	members: []member{
		{name: "dear", role: causalModel, version: 1, edges: Learned, mechanism: causal.Sum, outer: causal.Affine},
		{name: "bigan", role: plainTwin, version: 1},
		{name: "supervised-bigan", role: supervisedTwin, version: 1},
	},
	architecture: func(p *profile) *architecture { return p.gan },
	notCovered:   "its encoder gives z itself, and the theorem needs η sampled before the causal layer",
}

// gan is a bidirectional GAN whose prior is the causal layer. Its critic tells apart two kinds of pair:
// a real image with its encoding, and a draw from the prior with its generated image.
type gan struct {
	latent
	encoder   encoder // of z, not of η
	generator ganGenerator
	critic    critic

	weights  lossWeights
	variance float64 // the share of the encoder's variance that it samples with
	// adversarial is the weight of the critic's scores in the losses of the encoder and the generator.
	adversarial float64
	// cycle, if set, adds a reconstruction loss: the generator must also rebuild each image from its encoding.
	cycle decoder
}

type (
	// ganGenerator draws the images of z. In training it may take noise from batch, which is otherwise nil.
	ganGenerator func(s *model.Scope, z *graph.Node, batch *neural.Batch) *graph.Node
	// critic scores each pair as [batch, 1], higher for an encoded pair than for a generated one.
	critic func(s *model.Scope, images, z *graph.Node) *graph.Node
)

// ganOptimisers has an optimiser for each part of a GAN. That of the encoder also serves the generator.
type ganOptimisers struct{ critic, encoder, prior engine.Optimiser }

// recipe alternates a step of the critic with a step of the rest.
func (g gan) recipe(schedule engine.Schedule, draws int, o ganOptimisers) recipe {
	rest := []engine.Optimiser{o.encoder.On(encoderScope), o.encoder.On(decoderScope), o.prior.On(layerScope)}
	return recipe{
		network: g, decoding: onePass{g}, schedule: schedule, draws: draws, layer: &g.layer,
		phases: []engine.Phase{
			{Loss: g.criticLoss, Optimisers: []engine.Optimiser{o.critic.On(criticScope)}},
			{Loss: g.Loss, Optimisers: rest},
		},
	}
}

// Encode abducts η from the encoder's z. The authors' code never does, and so has no do.
func (g gan) Encode(s *model.Scope, images *graph.Node) *graph.Node {
	z := g.encoder.posterior(s.At(encoderScope), images).mean
	return g.layer.Abduct(s.At(layerScope), z)
}

func (g gan) Decode(s *model.Scope, z *graph.Node) *graph.Node {
	return g.generator(s.At(decoderScope), z, nil)
}

// ganPass is a batch's way through a GAN.
type ganPass struct {
	posterior posterior
	z         *graph.Node   // sampled from the posterior
	penalty   []neural.Term // on the free latents
	// The critic's scores of the batch's own pairs, and of as many generated ones.
	encoded, generated *graph.Node
}

func (g gan) forward(s *model.Scope, batch neural.Batch) ganPass {
	p := g.encoder.posterior(s.At(encoderScope), batch.Images)
	deviation, penalty := g.bottleneck(p, g.variance, g.weights)
	z := g.layer.Round(p.sample(batch, deviation))
	prior := g.layer.Sample(s.At(layerScope), batch.Normal(g.width()))
	fakes := g.generator(s.At(decoderScope), prior, &batch)

	images := graph.Concatenate([]*graph.Node{batch.Images, fakes}, 0)
	codes := graph.Concatenate([]*graph.Node{z, prior}, 0)
	scores := graph.Split(g.critic(s.At(criticScope), images, codes), 0, 2)
	return ganPass{posterior: p, z: z, penalty: penalty, encoded: scores[0], generated: scores[1]}
}

// criticLoss is the logistic loss of telling the two kinds of pair apart.
func (g gan) criticLoss(s *model.Scope, batch neural.Batch) []neural.Term {
	pass := g.forward(s, batch)
	loss := graph.Add(softplus(pass.generated), softplus(graph.Neg(pass.encoded)))
	return []neural.Term{term("critic", 1, graph.ReduceAllMean(loss))}
}

func (g gan) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	// The critic's score estimates a log density ratio. Clipped, the ratio weighs each generated pair.
	const leastRatio, mostRatio = 0.5, 2
	pass := g.forward(s, batch)
	ratio := graph.StopGradient(graph.ClipScalar(graph.Exp(pass.generated), leastRatio, mostRatio))
	terms := []neural.Term{term("encoder", g.adversarial, graph.ReduceAllMean(pass.encoded), encoderScope)}
	weighted := graph.ReduceAllMean(graph.Mul(ratio, pass.generated))
	terms = append(terms, term("generator", -g.adversarial, weighted, decoderScope, layerScope))
	if g.cycle != nil {
		terms = append(terms, g.cycle.reconstructionLoss(s.At(decoderScope), pass.z, batch.Images)...)
	}
	read := pass.posterior.mean
	return slices.Concat(terms, g.supervision(s, read, read, batch.Labels, g.weights), pass.penalty)
}

// softplus is log(1 + eˣ), without overflow.
func softplus(x *graph.Node) *graph.Node {
	return graph.Add(graph.MaxScalar(x, 0), graph.Log1p(graph.Exp(graph.Neg(graph.Abs(x)))))
}

// spectral layers have a spectral norm of 1.
var spectral = neural.Style{Gain: 1, Spectral: true}

// jointCritic is DEAR's critic: the mean of a score for the image, one for the code and one for the pair.
// The code and the pair each go through the given number of residual blocks of the given width.
func jointCritic(imageFeatures layer, width, blocks int) critic {
	features := func(s *model.Scope, x *graph.Node) *graph.Node {
		x = neural.ReLU(spectral.Dense(s.At("first"), x, width))
		for i := range blocks {
			block := s.At("block%d", i)
			inner := neural.ReLU(spectral.Dense(block.At("first"), x, width))
			x = neural.ReLU(graph.Add(x, spectral.Dense(block.At("second"), inner, width)))
		}
		return x
	}
	score := func(s *model.Scope, x *graph.Node) *graph.Node { return spectral.Dense(s.At("score"), x, 1) }
	return func(s *model.Scope, images, z *graph.Node) *graph.Node {
		image := imageFeatures(s.At("image"), images)
		code := features(s.At("code"), z)
		pair := features(s.At("pair"), graph.Concatenate([]*graph.Node{image, code}, 1))
		sum := graph.Add(score(s.At("image"), image), score(s.At("code"), code))
		sum = graph.Add(sum, score(s.At("pair"), pair))
		return graph.DivScalar(sum, 3)
	}
}

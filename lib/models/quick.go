package models

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/lib/neural"
)

// Quick is the profile of small networks, which train in seconds on a laptop.
const Quick Profile = "quick"

// quickProfile has one latent number for each variable, and dense layers over patches of the image.
// Its loss weights were chosen on Pendulum's validation split. That of the mechanisms was chosen on a scene's
// known slopes, and that of the free latents on Morpho-MNIST's validation split.
var quickProfile = &profile{
	name:       Quick,
	defaults:   Defaults{Features: "tuned", Images: 500},
	vae:        &architecture{recipe: quickVAE},
	boundedVAE: &architecture{recipe: boundedVAE, rounding: roundNone},
	gan:        &architecture{recipe: quickGAN},
	diffusion:  &architecture{recipe: quickDiffusion},
}

const (
	pixelWeight     = 100
	footprintWeight = 0.01
	// mechanismWidth is that of both hidden layers of a mechanism.
	mechanismWidth = 32
	// patchChannels is how many numbers the encoder keeps of each patch.
	patchChannels = 16
)

var (
	// The mechanisms weigh most. The other terms favour flat mechanisms, which pass on less of the sampling noise.
	quickWeights  = lossWeights{kl: 0.01, align: 10, mechanisms: 20, free: 0.015}
	quickSchedule = engine.Schedule{Steps: 4000, Batch: 32, Rate: 0.004}
	// shortSchedule is for the families whose steps take longer.
	shortSchedule = engine.Schedule{Steps: 3000, Batch: 32, Rate: 0.004}
)

// quickParts returns the encoder and the decoder that all families share.
func quickParts(d design) (encoding, patchDecoder) {
	l := d.latent.sized(1, mechanismWidth, mechanismWidth)
	decoder := patchDecoder{patches: neural.PatchesFor(d.info.W, d.info.H), latent: l}
	for i, v := range d.info.Variables {
		if v.Binary && l.supervised && l.free > 0 {
			decoder.binary = append(decoder.binary, i)
		}
	}
	return encoding{latent: l, encoder: patchEncoder(decoder.patches, l.width()), weights: quickWeights}, decoder
}

func quickVAE(d design) recipe {
	e, decoder := quickParts(d)
	return vae{encoding: e, decoder: decoder}.recipe(quickSchedule)
}

func quickGAN(d design) recipe {
	const criticChannels, criticWidth, criticBlocks = 8, 64, 1
	e, decoder := quickParts(d)
	patches := decoder.patches
	imageFeatures := func(s *model.Scope, images *graph.Node) *graph.Node {
		squares := graph.Sub(patches.Cut(images), neural.Background(s, images))
		codes := neural.ReLU(spectral.Dense(s.At("patch"), squares, criticChannels))
		codes = graph.Reshape(codes, -1, criticChannels*patches.Count())
		return neural.ReLU(spectral.Dense(s.At("hidden"), codes, criticWidth))
	}
	g := gan{
		latent: e.latent, encoder: e.encoder, critic: jointCritic(imageFeatures, criticWidth, criticBlocks),
		generator: func(s *model.Scope, z *graph.Node, _ *neural.Batch) *graph.Node { return decoder.decode(s, z) },
		weights:   quickWeights, variance: varianceScale, adversarial: 0.01, cycle: decoder,
	}
	// Each of the two phases samples the posterior and the prior.
	r := g.recipe(shortSchedule, 4*g.width(), ganOptimisers{
		critic: engine.Optimiser{Rate: 0.5, Beta1: 0.5, Beta2: 0.99}, encoder: engine.Adam, prior: engine.Adam,
	})
	r.version = g.bottleneckVersion()
	return r
}

func quickDiffusion(d design) recipe {
	e, decoder := quickParts(d)
	times := []int{10, 60, 170, 360, 640, 999}
	network := diffusion{encoding: e, ddim: ddim{denoiser: patchDenoiser{decoder}, times: times, perCall: len(times)}}
	// One draw picks the step, and each value of the image has one for its noise.
	r := network.recipe(shortSchedule, 1+decoder.patches.Count()*decoder.patches.Size())
	r.version = e.bottleneckVersion()
	layout := wholeLayout(d.info)
	r.restorer = &restorer{layout: layout, guide: func(s *model.Scope, z *graph.Node) *graph.Node {
		return layout.pixels(decoder.decode(s.At(decoderScope), z))
	}}
	return r
}

// patchEncoder gives the mean and the logarithm of the variance of a latent of the given width.
func patchEncoder(patches neural.Patches, width int) encoder {
	const hiddenWidth, mean, variance = 128, "mean", "variance"
	return encoder{
		posterior: func(s *model.Scope, images *graph.Node) posterior {
			hidden := patches.Read(s, images, patchChannels, hiddenWidth, hiddenWidth)
			return posterior{
				mean:        neural.Output(s.At(mean), hidden, width),
				logVariance: neural.Output(s.At(variance), hidden, width),
			}
		},
		bounds: func(w params.Weights) Bounds {
			hidden := patches.ReadBound(w)
			return Bounds{Mean: hidden * w.Norm(mean), Deviation: hidden * w.Norm(variance) / 2, Logarithmic: true}
		},
	}
}

// patchDecoder is the quick decoder, and the quick GAN's generator.
type patchDecoder struct {
	patches neural.Patches
	latent  latent
	// binary lists the variables that it sees as a plain yes or no. Otherwise the encoder would avoid the
	// penalty on the free latents by storing an identity in how far such a variable is from ±1, and do would
	// erase the identity.
	binary []int
}

// binaryGain scales a binary latent before it is clipped, so the decoder sees exactly ±1 once |z| > 0.5.
const binaryGain = 2

// levels returns the unclipped pixels, laid out as patches, and the footprint penalty of [neural.Patches.Paint].
func (p patchDecoder) levels(s *model.Scope, z *graph.Node) (levels, footprint *graph.Node) {
	blocks := p.latent.layer.Blocks(z)
	if p.latent.free == 0 {
		return p.patches.Paint(s, blocks)
	}
	for _, i := range p.binary {
		blocks[i] = graph.ClipScalar(graph.MulScalar(blocks[i], binaryGain), -1, 1)
	}
	if len(p.binary) > 0 {
		z = graph.Concatenate(blocks, 1)
	}
	// The network of the free latents sees the variables too, since how a face smiles depends on the face.
	variables := blocks[:len(blocks)-1]
	return p.patches.Paint(s, variables, z)
}

func (p patchDecoder) decode(s *model.Scope, z *graph.Node) *graph.Node {
	levels, _ := p.levels(s, z)
	return p.patches.Join(graph.ClipScalar(levels, 0, 1))
}

func (p patchDecoder) reconstructionLoss(s *model.Scope, z, images *graph.Node) []neural.Term {
	levels, footprint := p.levels(s, z)
	return pixelTerms(levels, p.patches.Cut(images), footprint)
}

func (p patchDecoder) bound(w params.Weights) float64 {
	bound := p.patches.PaintBound(w, p.latent.layer.Graph.Len())
	if len(p.binary) > 0 {
		bound *= binaryGain
	}
	return bound
}

func pixelTerms(levels, target, footprint *graph.Node) []neural.Term {
	return []neural.Term{
		term("pixels", pixelWeight, neural.ClippedError(levels, target)),
		term("footprint", footprintWeight, footprint),
	}
}

// patchDenoiser is the quick denoiser. It decodes z, and then corrects each patch towards the noisy image.
// The noisier that image is, the smaller the correction.
type patchDenoiser struct{ patchDecoder }

// residualDeviation is how far an image is expected to lie from the decoding of its z, in each value.
const residualDeviation = 0.05

// correct returns the decoded levels with their correction. clipped is the same levels, clipped to 0..1.
func (p patchDenoiser) correct(s *model.Scope, noisy, t, levels, clipped *graph.Node) *graph.Node {
	const width, frequencies = 32, 8
	const residualVariance = residualDeviation * residualDeviation
	// Scaled so, the residual has a variance near 1, and passing it on unchanged is the best linear estimate.
	scale := graph.Rsqrt(graph.AddScalar(graph.Square(sigmaAt(t)), residualVariance))
	residual := scaleEach(graph.Sub(noisy, clipped), scale)

	// The step gives a bias for the hidden layer, and in its last column a gate on the residual.
	s = s.At("retouch")
	step := neural.Output(s.At("time"), neural.Hidden(s.At("time"), timeEmbedding(t, frequencies), width), width+1)
	hidden := neural.Dense(s.At("square"), residual, width, activation.TypeNone)
	hidden = graph.Reshape(hidden, -1, p.patches.Count(), width)
	hidden = neural.SiLU(graph.Add(hidden, graph.Reshape(neural.Columns(step, 0, width), -1, 1, width)))
	correction := neural.Output(s.At("output"), graph.Reshape(hidden, -1, width), p.patches.Size())
	gate := graph.Sigmoid(neural.Columns(step, width, 1))
	correction = graph.Add(correction, scaleEach(residual, gate))
	return graph.Add(levels, scaleEach(correction, graph.MulScalar(scale, residualVariance)))
}

func (p patchDenoiser) prepare(s *model.Scope, images, z *graph.Node) denoising {
	s = s.At(decoderScope)
	levels, _ := p.levels(s, z)
	clipped := graph.ClipScalar(levels, 0, 1)
	return denoising{
		start:    p.patches.Cut(images),
		estimate: func(noisy, t *graph.Node) *graph.Node { return p.correct(s, noisy, t, levels, clipped) },
		toImages: p.patches.Join,
	}
}

// denoisingLoss is the error in the image, not in the noise. It draws low steps more often, as DDIM visits them.
func (p patchDenoiser) denoisingLoss(s *model.Scope, batch neural.Batch, z *graph.Node) []neural.Term {
	t := stepAt(graph.Square(batch.Uniform(1)))
	target := p.patches.Cut(batch.Images)
	noisy, _ := addNoise(batch, target, sigmaAt(t))
	levels, footprint := p.levels(s, z)
	estimate := p.correct(s, noisy, t, levels, graph.ClipScalar(levels, 0, 1))
	return pixelTerms(estimate, target, footprint)
}

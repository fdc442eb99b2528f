package models

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

// Photo is the profile of small convolutional networks, which keep the person in a photograph.
// They train in minutes on a laptop.
const Photo Profile = "photo"

// In the photo profile, an image is a template that z predicts, plus a residual:
//
//	levels = mean(variables) + trust · personal(variables, free latents) + residual
//
// A few dozen photographed people cannot teach a network to draw a stranger. So the residual is abducted from
// the input, like any other noise, and carried into the counterfactual. The families differ in how they carry it:
// see photo_vae.go, photo_gan.go and photo_diffusion.go. This file has what they share.
//
// The settings were chosen on validation data: see docs/photographs.md.
var photoProfile = &profile{
	name:     Photo,
	defaults: Defaults{Features: "tuned", Images: 500},
	vae: &architecture{
		recipe: photoVAE, rounding: roundAll,
		notCovered: "in the photo profile the image's residual also reaches the decoder, around the causal layer",
	},
	gan:       &architecture{recipe: photoGAN, rounding: roundAll},
	diffusion: &architecture{recipe: photoDiffusion, rounding: roundAll},
}

// The scopes of the two templates, each of which has an optimiser of its own.
const (
	meanScope     = "mean"
	personalScope = "personal"
)

const (
	photoVersion = "photo 2"
	// photoChannels is the width of the networks that carry the residual.
	photoChannels = 32
	// photoFrequencies is the number of [neural.Waves] of a variable that is a number.
	photoFrequencies = 8
	// conditionWidth is that of the vector that modulates those networks.
	conditionWidth = 64
)

// The templates cost less than a decoder and need more images, so a decoder trains on the first half of each batch.
var photoSchedule = engine.Schedule{Steps: 3000, Batch: 32, Rate: 0.003}

// decoderAdam is twice as fast as the encoder's, which would diverge at that rate.
var decoderAdam = engine.Optimiser{Rate: 2, Beta1: engine.Adam.Beta1, Beta2: engine.Adam.Beta2}

// photo is the part of a model that all families share: the encoder, the causal layer and the templates.
type photo struct {
	encoding
	layout photoLayout
	// paired says that the model trains on pairs of images of one subject.
	paired bool
	// abducts says that the encoder gives z, as a GAN's does, and not η.
	abducts bool
}

func newPhoto(d design) photo {
	p := photo{layout: newPhotoLayout(d.info), paired: d.latent.supervised && dataset.HasSubjects(d.config.Data)}
	p.latent = d.latent.sized(1, mechanismWidth, mechanismWidth)
	p.encoder = encoder{posterior: p.read}
	p.weights = lossWeights{kl: 0.01, align: 100, mechanisms: 20, free: 0.1}
	if p.paired { // the partner's variables differ, so the free latents gain nothing by holding the image's own
		p.weights.free = 0.01
	}
	return p
}

// read is the encoder.
func (p photo) read(s *model.Scope, images *graph.Node) posterior {
	const channels, keptChannels, hiddenWidth = 32, 12, 128
	// The posterior starts narrow, so that the decoder learns from the free latents from the first step.
	const startingLogVariance = -4
	levels := centred(p.layout.levels(images))
	rows, columns := p.layout.patches.Grid()
	// Each 2×2 of the squares becomes one.
	levels = neural.Pad(levels, neural.Border{Bottom: rows % 2, Right: columns % 2})
	rows, columns = (rows+1)/2, (columns+1)/2
	x := graph.Transpose(graph.Reshape(levels, -1, 2, columns, 2*p.layout.patches.Size()), 1, 2)
	x = graph.Reshape(x, images.Shape().Dim(0), rows, columns, -1)

	x = neural.SiLU(neural.He.Dense(s.At("patch"), x, channels))
	x = neural.SiLU(neural.He.Conv(s.At("convolution"), x, channels, 1, 1))
	x = neural.SiLU(neural.He.Dense(s.At("kept"), x, keptChannels))
	hidden := neural.Hidden(s, flat(x), hiddenWidth, hiddenWidth)
	return posterior{
		mean:        neural.Output(s.At("mean"), hidden, p.width()),
		logVariance: graph.AddScalar(neural.Output(s.At("variance"), hidden, p.width()), startingLogVariance),
	}
}

func (p photo) Encode(s *model.Scope, images *graph.Node) *graph.Node {
	read := p.encoding.Encode(s, images)
	if p.abducts {
		return p.layer.Abduct(s.At(layerScope), read)
	}
	return read
}

// infer samples z for a batch, and returns the losses on it.
func (p photo) infer(s *model.Scope, batch neural.Batch) (z *graph.Node, terms []neural.Term) {
	if !p.abducts {
		return p.encoding.infer(s, batch)
	}
	read, deviation, penalty := p.posterior(s, batch.Images)
	terms = p.supervision(s, read.mean, read.mean, batch.Labels, p.weights)
	return p.layer.Round(read.sample(batch, deviation)), append(terms, penalty...)
}

// withLabels returns z with labels in place of its variables. A plain twin, which has no labels, keeps z.
func (p photo) withLabels(z, labels *graph.Node) *graph.Node {
	if !p.supervised {
		return z
	}
	return p.withFree(p.layer.Fill(labels), z)
}

// withFree puts the free latents of z beside x.
func (p photo) withFree(x, z *graph.Node) *graph.Node {
	if p.free == 0 {
		return x
	}
	return beside(x, neural.Columns(z, p.labelled(), p.free))
}

// variables returns those of z as the networks take them: each number with its waves.
func (p photo) variables(z *graph.Node) *graph.Node {
	blocks := p.layer.Blocks(z)[:p.layer.Graph.Len()]
	for i, block := range blocks {
		if p.layer.Classes == nil || p.layer.Classes[i] == 0 {
			blocks[i] = neural.Waves(block, photoFrequencies)
		}
	}
	return graph.Concatenate(blocks, 1)
}

// paint is a dense network from a vector to levels.
func (p photo) paint(s *model.Scope, x *graph.Node, widths ...int) *graph.Node {
	patches := p.layout.patches
	levels := neural.Output(s.At("output"), neural.Hidden(s, x, widths...), patches.Count()*patches.Size())
	return p.layout.grid(levels, x.Shape().Dim(0))
}

// meanTemplate is the typical image with the variables of z.
func (p photo) meanTemplate(s *model.Scope, z *graph.Node) *graph.Node {
	const width, rank = 128, 32
	return graph.AddScalar(p.paint(s.At(meanScope), p.variables(z), width, rank), midLevel)
}

// guide is the [restorer]'s.
func (p photo) guide(s *model.Scope, z *graph.Node) *graph.Node {
	return pixelsOf(graph.ClipScalar(p.meanTemplate(s, z), 0, 1))
}

// personalTemplate is what the free latents of z add to the mean template.
func (p photo) personalTemplate(s *model.Scope, z *graph.Node) *graph.Node {
	const width, rank = 256, 128
	return p.paint(s.At(personalScope), p.withFree(p.variables(z), z), width, rank)
}

// template is the image that z predicts. trust is [batch, 1].
func (p photo) template(s *model.Scope, z, trust *graph.Node) *graph.Node {
	return graph.Add(p.meanTemplate(s, z), scaleEach(p.personalTemplate(s, z), trust))
}

// trust says how far the personal template is used for each image, from 0 to 1. It rises with the share of the
// image's detail that this template explains. For a stranger, it would draw some training person's face.
func (p photo) trust(s *model.Scope, levels, factual *graph.Node) *graph.Node {
	none, full := 0.15, 0.3 // shares of the squared detail
	if p.paired {
		// The template then holds whole faces. A stranger's look-alike explains up to 0.4, and a known person's own
		// mostly over 0.6.
		none, full = 0.35, 0.5
	}
	energy := func(x *graph.Node) *graph.Node { return rowMean(graph.Square(p.layout.detail(x))) }
	before := graph.Sub(levels, p.meanTemplate(s, factual))
	after := graph.Sub(before, p.personalTemplate(s, factual))
	explained := graph.OneMinus(graph.Div(energy(after), graph.AddScalar(energy(before), 1e-8)))
	return graph.ClipScalar(graph.MulScalar(graph.AddScalar(explained, -none), 1/(full-none)), 0, 1)
}

// trainingTrust is 1 in some rows and 0 in the rest. Every training image is of a known person,
// so [photo.trust] would never show the networks a stranger's residual.
func trainingTrust(like *graph.Node) *graph.Node {
	const knownOneIn = 4
	trust := make([][]float64, like.Shape().Dim(0))
	for row := range trust {
		trust[row] = []float64{0}
		if row%knownOneIn == 1 {
			trust[row][0] = 1
		}
	}
	return graph.ConstAs(like, trust)
}

// templateLoss has each template predict the partners, from their labels and the free latents of z.
func (p photo) templateLoss(s *model.Scope, batch neural.Batch, z *graph.Node) []neural.Term {
	z = p.withLabels(z, batch.PartnerLabels)
	residual := graph.Sub(p.layout.levels(batch.Partners), p.meanTemplate(s, z))
	left := graph.Sub(residual, p.personalTemplate(s, z))
	return []neural.Term{
		term("mean template", pixelWeight, meanAbs(residual), meanScope, encoderScope),
		term("personal template", pixelWeight, meanAbs(left), personalScope, encoderScope),
	}
}

// optimisers has one for each shared part, and the decoder's. The decoder's terms train the decoder alone.
// Otherwise it would bend the templates to pass the residual on, and the variables would lose their effect.
func (p photo) optimisers(decoder engine.Optimiser) []engine.Optimiser {
	var all []engine.Optimiser
	for _, scope := range []string{encoderScope, layerScope, meanScope, personalScope} {
		all = append(all, engine.Adam.On(scope))
	}
	return append(all, decoder.On(decoderScope))
}

// recipe fills in what the families share. draws is the number that the decoder takes for each image.
func (p photo) recipe(network trainable, decoding decoding, draws int) recipe {
	return recipe{
		network: network, decoding: decoding, schedule: photoSchedule, draws: p.width() + draws,
		phases: []engine.Phase{{Loss: network.Loss, Optimisers: p.optimisers(decoderAdam)}},
		pairs:  p.paired, grey: p.layout.patches.Grey, layer: &p.layer, side: p.layout.side(),
		restorer: &restorer{layout: p.layout, guide: p.guide},
		version:  []any{photoVersion, p.layout.patches.Grey, p.paired},
	}
}

// convolve is the body of each family's decoder. It adds a learned map of position, and runs modulated blocks.
func (p photo) convolve(s *model.Scope, x, condition *graph.Node) *graph.Node {
	const blocks = 2
	rows, columns := p.layout.patches.Grid()
	x = graph.Add(x, neural.Weight(s, "position", x, 0.1, 1, rows, columns, photoChannels))
	for i := range blocks {
		x = neural.Modulated(s.At("block%d", i), x, condition)
	}
	return x
}

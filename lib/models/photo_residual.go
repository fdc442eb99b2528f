package models

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

// residualGain gives a typical residual a size near 1.
const residualGain = 8

// residualCoder carries the residual of a VAE or a GAN as a code of a few numbers for each square.
// Its decoder draws the code onto the template of the counterfactual.
type residualCoder struct{ photo }

// source is what the decoder knows of the image that it starts from.
type source struct {
	z, trust, template *graph.Node
	code               *graph.Node
}

// codeSize is the number of values in the code of a square, which has 16 if it is grey and otherwise 48.
func (c residualCoder) codeSize() int {
	if c.layout.patches.Grey {
		return 8
	}
	return 24
}

func (c residualCoder) encode(s *model.Scope, levels, z, trust *graph.Node) source {
	template := c.template(s, z, trust)
	residual := graph.MulScalar(graph.Sub(levels, template), residualGain)
	code := neural.Torch.Dense(s.At(decoderScope).At("code"), residual, c.codeSize())
	return source{z: z, trust: trust, template: template, code: code}
}

// decode returns the levels of z, and the template that they were drawn on.
func (c residualCoder) decode(s *model.Scope, from source, z *graph.Node) (levels, template *graph.Node) {
	template = c.template(s, z, from.trust)
	s = s.At(decoderScope)
	// The layers that read the change start at 0. A model that never saw a change in training then ignores it.
	ignored := neural.Style{NoBias: true}
	variables := c.variables(z)
	condition := beside(variables, from.trust)
	condition = neural.Torch.Dense(s.At("condition"), condition, conditionWidth)
	change := graph.Sub(variables, c.variables(from.z))
	condition = neural.SiLU(graph.Add(condition, ignored.Dense(s.At("variables' change"), change, conditionWidth)))

	unbiased := neural.Style{Gain: neural.Torch.Gain, NoBias: true}
	x := graph.Concatenate([]*graph.Node{from.code, centred(template)}, 3)
	x = unbiased.Dense(s.At("input"), x, photoChannels)
	change = graph.MulScalar(graph.Sub(template, from.template), levelGain)
	x = graph.Add(x, ignored.Dense(s.At("template's change"), change, photoChannels))
	x = c.convolve(s, x, condition)

	size := c.layout.patches.Size()
	small := neural.Style{Gain: neural.Small.Gain, NoBias: true}
	residual := unbiased.Conv(s.At("residual"), from.code, size, 1, 1)
	residual = c.faded(residual, graph.Sub(template, from.template))
	residual = graph.Mul(residual, graph.OnePlus(small.Dense(s.At("gate"), x, size)))
	residual = graph.Add(residual, small.Dense(s.At("correction"), x, size))
	return graph.Add(template, graph.MulScalar(residual, 1.0/residualGain)), template
}

// faded returns the part of a residual that is expected to outlast a change of the template. The more an image
// changes, the less its own shading says about the new one. Its finer features, and its mean, fade less.
// Without pairs, this is all that a decoder knows of what a change does to the residual.
func (c residualCoder) faded(residual, change *graph.Node) *graph.Node {
	const (
		largeChange = 0.1 // in levels; at this mean size, three quarters of the fading has happened
		shadingSize = 8   // in pixels
		// A large change takes away these shares. That of the mean is given back.
		ofAll, ofShading, ofMean = 0.18, 0.3, 0.21
	)
	size := rowMean(graph.Abs(change))
	images := c.layout.patches.Join(residual)
	mean := graph.ReduceAndKeep(images, graph.ReduceMean, 1, 2)
	lost := graph.Sub(graph.MulScalar(blurred(images, shadingSize), ofShading), graph.MulScalar(mean, ofMean))
	lost = c.layout.grid(c.layout.patches.Cut(lost), residual.Shape().Dim(0))
	lost = graph.Add(lost, graph.MulScalar(residual, ofAll))
	return graph.Sub(residual, scaleEach(lost, graph.Tanh(graph.DivScalar(size, largeChange))))
}

// decoding abducts a [source], and keeps it as one row for each image.
func (c residualCoder) decoding() decoding {
	abduct := func(s *model.Scope, images, factual *graph.Node) *graph.Node {
		levels := c.layout.levels(images)
		from := c.encode(s, levels, factual, c.trust(s, levels, factual))
		return graph.Concatenate([]*graph.Node{from.z, from.trust, flat(from.template), flat(from.code)}, 1)
	}
	draw := func(s *model.Scope, z, rows *graph.Node) *graph.Node {
		taken := 0
		take := func(n int) *graph.Node {
			taken += n
			return neural.Columns(rows, taken-n, n)
		}
		batch, patches := z.Shape().Dim(0), c.layout.patches
		from := source{z: take(c.width()), trust: take(1)}
		from.template = c.layout.grid(take(patches.Count()*patches.Size()), batch)
		from.code = c.layout.grid(take(patches.Count()*c.codeSize()), batch)
		levels, _ := c.decode(s, from, z)
		return c.layout.images(levels)
	}
	return twoPass{abduct: abduct, draw: draw}
}

// translation is a training image on its way through a [residualCoder].
type translation struct {
	from            source
	input           *graph.Node // its levels
	drawn, template *graph.Node
	// penalty limits the information in the code.
	penalty neural.Term
}

// translate draws levels again at the latents to. It samples their codes with noise of a learned size.
func (c residualCoder) translate(s *model.Scope, batch neural.Batch, levels, z, to *graph.Node) translation {
	const startingLogVariance, klWeight = -4, 0.1
	t := translation{input: levels}
	t.from = c.encode(s, t.input, z, trainingTrust(z))
	code := t.from.code
	logVariance := neural.Weight(s.At(decoderScope), "log_variance", code, 0, 1, c.codeSize())
	p := posterior{mean: code, logVariance: graph.AddScalar(logVariance, startingLogVariance)}
	noise := graph.Reshape(firstHalf(batch.Normal(c.codeDraws())), -1, c.codeSize())
	t.from.code = graph.Add(code, c.layout.grid(graph.Mul(noise, p.deviation(1)), z.Shape().Dim(0)))
	spread := graph.ReduceAllMean(graph.Sub(graph.Expm1(p.logVariance), p.logVariance))
	kl := graph.Add(graph.ReduceAllMean(graph.Square(code)), spread)
	t.penalty = term("residual", klWeight/2, kl, decoderScope)
	t.drawn, t.template = c.decode(s, t.from, to)
	return t
}

func (c residualCoder) codeDraws() int { return c.layout.patches.Count() * c.codeSize() }

// reconstructed is how many of n training images are drawn as they are. The others are drawn as their partners.
func reconstructed(n int) int { return (n + 7) / 8 }

// spliced returns the first rows of own, as many as are [reconstructed], and the other rows of others.
func spliced(own, others *graph.Node) *graph.Node {
	return withFirstRows(others, own, reconstructed(own.Shape().Dim(0)))
}

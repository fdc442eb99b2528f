package models

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

// photoDenoiser is the diffusion model of the photo profile. Its residual has no code. It is abducted as
// the noise x_T, and comes back only by denoising.
type photoDenoiser struct{ photo }

// DDIM visits photoLevels noise levels, each photoLevelRatio times the one before, from that of step 0.
const photoLevels, photoLevelRatio = 9, 1.8

func photoDiffusion(d design) recipe {
	p := photoDenoiser{newPhoto(d)}
	sampler := ddim{denoiser: p, extrapolate: true}
	for level := range photoLevels {
		step, _ := slices.BinarySearch(sigmas(), sigmas()[0]*math.Pow(photoLevelRatio, float64(level)))
		sampler.times = append(sampler.times, step)
	}
	// The denoiser takes z with the trust in a last column. The noise is kept as one row, after the trust.
	// The diffusion is centred on the template (Lee et al. 2022), so the noise is x_T less the template.
	abduct := func(s *model.Scope, images, factual *graph.Node) *graph.Node {
		levels := p.layout.levels(images)
		trust := p.trust(s, levels, factual)
		xT := sampler.follow(s, levels, beside(factual, trust), graph.ConstAs(levels, sampler.inversion()))
		return beside(trust, flat(graph.Sub(xT, p.template(s, factual, trust))))
	}
	draw := func(s *model.Scope, z, rows *graph.Node) *graph.Node {
		trust := neural.Columns(rows, 0, 1)
		xT := p.layout.grid(neural.Columns(rows, 1, rows.Shape().Dim(1)-1), z.Shape().Dim(0))
		xT = graph.Add(xT, p.template(s, z, trust))
		return p.layout.images(sampler.follow(s, xT, beside(z, trust), graph.ConstAs(z, sampler.generation())))
	}
	// One draw picks the noise level, and each value of the image has one for its noise.
	draws := 1 + p.layout.patches.Count()*p.layout.patches.Size()
	return p.recipe(p, twoPass{abduct: abduct, draw: draw}, draws)
}

// residualSpread is the typical size of a residual.
const residualSpread = 1.0 / residualGain

// estimate returns the clean levels from noisy ones. Its input and its output are scaled to a size near 1
// at every σ, and the network corrects the best estimate that is linear in each pixel (Karras et al. 2022).
func (p photoDenoiser) estimate(s *model.Scope, noisy, sigma, template, condition *graph.Node) *graph.Node {
	const spread = residualSpread
	s = s.At(decoderScope)
	scale := graph.Rsqrt(graph.AddScalar(graph.Square(sigma), spread*spread))
	residual := scaleEach(graph.Sub(noisy, template), scale)
	level := graph.MulScalar(graph.Log(graph.MulScalar(sigma, 1/spread)), 0.5)
	condition = neural.Hidden(s.At("condition"), beside(condition, neural.Waves(level, 2)), conditionWidth)

	unbiased := neural.Style{Gain: 1, NoBias: true}
	small := neural.Style{Gain: neural.Small.Gain, NoBias: true}
	x := graph.Concatenate([]*graph.Node{residual, centred(template)}, 3)
	x = p.convolve(s, unbiased.Dense(s.At("input"), x, photoChannels), condition)
	correction := small.Dense(s.At("output"), x, p.layout.patches.Size())

	kept := scaleEach(residual, graph.MulScalar(scale, spread*spread))
	correction = scaleEach(correction, graph.MulScalar(graph.Mul(sigma, scale), spread))
	return graph.Add(template, graph.Add(kept, correction))
}

// prepare implements [denoiser], on levels. The last column of z is the trust.
func (p photoDenoiser) prepare(s *model.Scope, levels, z *graph.Node) denoising {
	trust := neural.Columns(z, p.width(), 1)
	template := p.template(s, z, trust)
	condition := beside(p.variables(z), trust)
	estimate := func(noisy, t *graph.Node) *graph.Node {
		return p.estimate(s, noisy, sigmaAt(t), template, condition)
	}
	return denoising{start: levels, estimate: estimate, toImages: unchanged}
}

func (p photoDenoiser) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	z, terms := p.infer(s, batch)
	terms = append(p.templateLoss(s, batch, z), terms...)

	// ln σ is uniform over the levels that DDIM visits.
	span := (photoLevels - 1) * math.Log(photoLevelRatio)
	sigma := graph.MulScalar(graph.Exp(graph.MulScalar(firstHalf(batch.Uniform(1)), span)), sigmas()[0])
	clean := firstHalf(p.layout.levels(batch.Images))
	noise := p.layout.grid(firstHalf(batch.Normal(flat(clean).Shape().Dim(1))), clean.Shape().Dim(0))
	z = firstHalf(z)
	trust := trainingTrust(z)
	noisy := graph.Add(clean, scaleEach(noise, sigma))
	estimate := p.estimate(s, noisy, sigma, p.template(s, z, trust), beside(p.variables(z), trust))

	// Each error is measured against that of the linear estimate.
	precision := graph.AddScalar(graph.Reciprocal(graph.Square(sigma)), 1/(residualSpread*residualSpread))
	miss := scaleEach(graph.Sub(estimate, clean), graph.Sqrt(precision))
	denoising := term("denoising", pixelWeight, graph.ReduceAllMean(graph.Square(miss)), decoderScope)
	return append([]neural.Term{denoising}, terms...)
}

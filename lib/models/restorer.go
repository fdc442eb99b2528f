package models

import (
	"context"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/neural"
)

const (
	// restorerVersion must change with the network or its loss.
	restorerVersion  = "restorer 2"
	restorerScope    = "restorer"
	restorerChannels = 32
)

// restorer cleans an image on its way around z: before it is abducted as a diffusion model's x_T, or as the
// photo profile's residual. Only a hardened model has one. It compares the image with a guide, which is what
// z alone says that the image should look like.
type restorer struct {
	layout photoLayout
	// guide draws the pixels of z in that layout, in the scope of the whole model. By default it is a flat background.
	guide func(s *model.Scope, z *graph.Node) *graph.Node
}

// guidePixels returns the guide of z, laid out like the pixels of the image.
func (r restorer) guidePixels(s *model.Scope, z, pixels *graph.Node) *graph.Node {
	if r.guide == nil {
		return graph.BroadcastToShape(neural.Background(s, pixels), pixels.Shape())
	}
	return r.guide(s, z)
}

// moments returns the mean and the standard deviation of each image, as [batch, 1].
func moments(pixels *graph.Node) (mean, deviation *graph.Node) {
	const leastVariance = 1e-5
	values := flat(pixels)
	mean = rowMean(values)
	variance := rowMean(graph.Square(graph.Sub(values, mean)))
	return mean, graph.Sqrt(graph.AddScalar(variance, leastVariance))
}

// shiftEach adds to every image of x its own offset, which is [batch, 1].
func shiftEach(x, offset *graph.Node) *graph.Node {
	return graph.Reshape(graph.Add(flat(x), offset), x.Shape().Dimensions...)
}

// restore returns the clean pixels that it expects. Both arguments are laid out by [photoLayout.pixels].
// An image passes unchanged if the estimate is unlikely to be better.
func (r restorer) restore(s *model.Scope, pixels, guide *graph.Node) *graph.Node {
	const unchangedBelow, replacedAbove = 0.3, 0.7 // probabilities
	estimate, logOdds := r.estimate(s, pixels, guide)
	share := graph.MulScalar(graph.AddScalar(graph.Sigmoid(logOdds), -unchangedBelow), 1/(replacedAbove-unchangedBelow))
	return graph.Add(pixels, scaleEach(graph.Sub(estimate, pixels), graph.ClipScalar(share, 0, 1)))
}

// estimate returns a guess at the clean pixels, and for each image the log odds that it is better than the input.
func (r restorer) estimate(s *model.Scope, pixels, guide *graph.Node) (estimate, logOdds *graph.Node) {
	const differenceGain = 8 // gives a typical difference from the guide a size near 1
	s = s.At(restorerScope)
	size := r.layout.patches.Size()

	// The image with the guide's mean and contrast.
	mean, deviation := moments(pixels)
	guideMean, guideDeviation := moments(guide)
	standard := scaleEach(shiftEach(pixels, graph.Neg(mean)), graph.Reciprocal(deviation))
	matched := shiftEach(scaleEach(standard, guideDeviation), guideMean)

	// A summary of the whole image says what is wrong with it, and so how much to change it.
	mismatch := graph.MulScalar(graph.Sub(matched, guide), differenceGain)
	seen := graph.Concatenate([]*graph.Node{centred(stretched(pixels)), standard, mismatch}, 3)
	unbiased := neural.Style{Gain: 1, NoBias: true}
	x := unbiased.Dense(s.At("input"), seen, restorerChannels)
	statistics := []*graph.Node{mean, guideMean, graph.Log(deviation), graph.Log(guideDeviation)}
	statistics = append(statistics, r.energies(s, standard))
	summary := neural.Hidden(s.At("summary"), graph.Concatenate(statistics, 1), conditionWidth, conditionWidth)
	share := func(scope string) *graph.Node { return graph.Sigmoid(neural.Output(s.At("%s", scope), summary, 1)) }
	x = neural.Modulated(s.At("block"), x, summary)

	// What differs from the guide is filtered, and each square decides how much of each filter to keep.
	base := graph.Add(pixels, scaleEach(graph.Sub(matched, pixels), share("match")))
	difference := graph.MulScalar(graph.Sub(base, guide), differenceGain)
	toFilter := difference
	if s.IsTraining(pixels.Graph()) { // this spares a convolution; an attack must get the whole gradient
		toFilter = graph.StopGradient(difference)
	}
	filtered := unbiased.Conv(s.At("filters"), toFilter, restorerChannels, 1, 1)
	gates := neural.Torch.Dense(s.At("gates"), x, restorerChannels)
	imageGates := neural.Output(s.At("image gates"), summary, restorerChannels)
	imageGates = graph.Reshape(imageGates, -1, 1, 1, restorerChannels)
	filtered = graph.Mul(filtered, graph.Add(graph.Tanh(gates), imageGates))
	small := neural.Style{Gain: neural.Small.Gain, NoBias: true}
	correction := small.Dense(s.At("correction"), graph.Concatenate([]*graph.Node{filtered, x}, 3), size)
	kept := graph.Add(scaleEach(difference, share("keep")), correction)
	return graph.Add(guide, graph.MulScalar(kept, 1.0/differenceGain)), neural.Output(s.At("better"), summary, 1)
}

// energies is the logarithm of the mean response of some learned filters. It tells noise and blur from detail.
func (r restorer) energies(s *model.Scope, standard *graph.Node) *graph.Node {
	const filters, floor = 16, 1e-3
	unbiased := neural.Style{Gain: 1, NoBias: true}
	responses := graph.Abs(unbiased.Dense(s.At("energies"), r.layout.detail(standard), filters))
	means := graph.ReduceMean(graph.Reshape(responses, standard.Shape().Dim(0), -1, filters), 1)
	return graph.AddScalar(graph.Log(graph.AddScalar(means, floor)), 2)
}

// loss trains the estimate on the clean images, and the odds on whether it beat its input.
// z is what the encoder read from the distorted images.
func (r restorer) loss(s *model.Scope, distorted, clean, z *graph.Node) neural.Term {
	const weight = 10
	pixels, wanted := r.layout.pixels(distorted), r.layout.pixels(clean)
	estimate, logOdds := r.estimate(s, pixels, graph.StopGradient(r.guidePixels(s, z, pixels)))
	errors := restorationErrors(estimate, wanted)
	// A logistic loss, in which each image weighs as much as the wrong choice would cost.
	gain := graph.StopGradient(graph.Sub(restorationErrors(pixels, wanted), errors))
	choice := graph.Mul(graph.Abs(gain), softplus(graph.Neg(graph.Mul(graph.Sign(gain), logOdds))))
	return term("restoration", weight, graph.ReduceAllMean(graph.Add(errors, choice)), allScopes, restorerScope)
}

// restorationErrors is the root of each image's mean error, in its pixels and in their logarithmic levels.
// The root keeps the worst images from outweighing those that need little change. It is [batch, 1].
func restorationErrors(pixels, wanted *graph.Node) *graph.Node {
	const floor, levelShare = 1e-3, 0.5
	levelErrors := graph.Abs(graph.Sub(stretched(pixels), stretched(wanted)))
	errors := graph.Add(graph.Abs(graph.Sub(pixels, wanted)), graph.MulScalar(levelErrors, levelShare))
	return graph.Sqrt(graph.AddScalar(rowMean(errors), floor))
}

// images restores images, given the latents that were read from them.
func (r restorer) images(s *model.Scope, images, z *graph.Node) *graph.Node {
	pixels := r.layout.pixels(images)
	restored := r.restore(s, pixels, r.guidePixels(s, z, pixels))
	return r.layout.joined(graph.ClipScalar(restored, 0, 1))
}

// restoredDecoding gives another decoding restored images to abduct its noise from.
type restoredDecoding struct {
	restorer restorer
	inner    decoding
}

func (d restoredDecoding) build(s *model.Scope, images, z *graph.Node, factual func() *graph.Node) *graph.Node {
	read := factual()
	return d.inner.build(s, d.restorer.images(s, images, read), z, func() *graph.Node { return read })
}

func (d restoredDecoding) compile(newFunction func(engine.Builder) *engine.Function) compiledDecoder {
	inner := d.inner.compile(newFunction)
	restore := newFunction(func(s *model.Scope, in []*graph.Node) *graph.Node {
		return d.restorer.images(s, engine.Unit(in[0]), in[1])
	})
	abduct := func(ctx context.Context, images, factual *tensors.Tensor) (*tensors.Tensor, error) {
		restored, err := restore.Call(ctx, images, factual)
		if err != nil {
			return nil, err
		}
		defer engine.Free(restored)
		return inner.abduct(ctx, restored, factual)
	}
	return compiledDecoder{abduct: abduct, decode: inner.decode}
}

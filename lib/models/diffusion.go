package models

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/neural"
)

// diffusionFamily is CausalDiffAE (Komanduri et al. 2024) and its twins, which are DiffAEs.
var diffusionFamily = &family{
	members: []member{
		{name: "causaldiffae", role: causalModel, version: 1},
		{name: "diffae", role: plainTwin, version: 1},
		{name: "supervised-diffae", role: supervisedTwin, version: 1},
	},
	architecture: func(p *profile) *architecture { return p.diffusion },
	notCovered:   "the image also reaches the decoder through x_T, around the encoder and the causal layer",
}

// Images stay on 0..1 here, and are not scaled down as noise is added. The usual x_t = √ᾱ·x + √(1−ᾱ)·n on −1..1,
// divided by 2√ᾱ and shifted, is x + σ·n with σ = ½√((1−ᾱ)/ᾱ).

// diffusionSteps is the number of noise levels.
const diffusionSteps = 1000

// sigmas is σ at each step, with β rising evenly from the first value to the last.
var sigmas = sync.OnceValue(func() []float64 {
	const firstBeta, lastBeta = 1e-4, 0.02
	all := make([]float64, diffusionSteps)
	alphaBar := 1.0
	for t := range all {
		alphaBar *= 1 - (firstBeta + (lastBeta-firstBeta)*float64(t)/(diffusionSteps-1))
		all[t] = math.Sqrt((1-alphaBar)/alphaBar) / 2
	}
	return all
})

// sigmaAt looks up whole steps t, which are [batch, 1].
func sigmaAt(t *graph.Node) *graph.Node {
	table := graph.Reshape(graph.ConstAs(t, sigmas()), -1, 1)
	return graph.Gather(table, graph.ConvertDType(graph.StopGradient(t), dtypes.Int32))
}

// stepAt turns numbers from 0 to 1 into whole steps.
func stepAt(share *graph.Node) *graph.Node {
	return graph.Floor(graph.MulScalar(share, diffusionSteps-0.01))
}

// denoiser estimates clean images from noisy ones, given their latents z.
type denoiser interface {
	// prepare does the work that all steps share. s is the scope of the whole model.
	prepare(s *model.Scope, images, z *graph.Node) denoising
}

// trainedDenoiser is the denoiser of a [diffusion].
type trainedDenoiser interface {
	denoiser
	// denoisingLoss adds noise to the images of a batch, at steps that it draws, and scores their estimates.
	denoisingLoss(s *model.Scope, batch neural.Batch, z *graph.Node) []neural.Term
}

// denoising is a denoiser at work on one batch, in whatever layout suits it.
type denoising struct {
	start *graph.Node // the images, in that layout
	// estimate returns the clean images from the noisy ones at step t, which is [batch, 1]. They may leave 0..1.
	estimate func(noisy, t *graph.Node) *graph.Node
	// toImages undoes the layout.
	toImages func(x *graph.Node) *graph.Node
}

// diffusion is a diffusion autoencoder. z conditions a denoiser, and what z does not hold of an image
// is abducted as the noise x_T, by running DDIM backwards.
type diffusion struct {
	encoding
	ddim ddim
	// warmUp is the number of training steps over which the losses on the latent rise from 0.
	warmUp float64
}

// recipe trains the model on a schedule. draws is the number that the denoising loss takes for each image.
func (d diffusion) recipe(schedule engine.Schedule, draws int) recipe {
	return recipe{network: d, decoding: d.ddim, schedule: schedule, draws: d.width() + draws, layer: &d.layer}
}

func (d diffusion) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	z, terms := d.infer(s, batch)
	if d.warmUp > 0 {
		for i := range terms {
			share := graph.MinScalar(graph.DivScalar(batch.Step, d.warmUp), 1)
			terms[i].Value = graph.Mul(terms[i].Value, share)
		}
	}
	return append(d.ddim.denoiser.(trainedDenoiser).denoisingLoss(s.At(decoderScope), batch, z), terms...)
}

// ddim is the [decoding] of a diffusion model: deterministic steps between noise levels (Song et al. 2021).
type ddim struct {
	denoiser denoiser
	times    []int // the steps that it visits, rising
	perCall  int   // how many of them one compiled call takes
	// extrapolate carries each estimate on by half of its change since the last move, which makes the steps
	// accurate to second order (DPM-Solver++, Lu et al. 2022). σ must then rise by a constant factor.
	extrapolate bool
}

// noNoise is the step before the first: the clean image.
const noNoise = -1

// inversion is the path from an image up to x_T.
func (d ddim) inversion() [][]float32 { return path(d.times) }

// generation is the path from x_T down to an image.
func (d ddim) generation() [][]float32 {
	times := append([]int{noNoise}, d.times...)
	slices.Reverse(times)
	return path(times)
}

// path has a row for each move between two of the times: the step that it leaves, and the ratio of the two σ.
func path(times []int) (moves [][]float32) {
	for k, to := range times[1:] {
		from := times[k]
		ratio := 0.0
		if to != noNoise {
			ratio = sigmas()[to] / sigmas()[from]
		}
		moves = append(moves, []float32{float32(from), float32(ratio)})
	}
	return moves
}

// follow makes the moves of a [path]. Each estimates the clean image, and rescales the noise that is left.
func (d ddim) follow(s *model.Scope, images, z, moves *graph.Node) *graph.Node {
	denoising := d.denoiser.prepare(s, images, z)
	noisy := denoising.start
	var previous *graph.Node
	for _, move := range graph.Split(moves, 0, moves.Shape().Dim(0)) {
		t := graph.BroadcastToDims(neural.Columns(move, 0, 1), z.Shape().Dim(0), 1)
		clean := graph.ClipScalar(denoising.estimate(noisy, t), 0, 1)
		ratio := graph.Reshape(neural.Columns(move, 1, 1))
		estimate := clean
		if d.extrapolate && previous != nil {
			share := graph.MulScalar(graph.Sign(ratio), 0.5) // 0 in the last move, to the clean image
			clean = graph.Add(clean, graph.Mul(graph.Sub(clean, previous), share))
		}
		previous = estimate
		noise := graph.Sub(noisy, clean)
		noisy = graph.Add(clean, graph.Mul(noise, ratio))
	}
	return denoising.toImages(noisy)
}

func (d ddim) build(s *model.Scope, images, z *graph.Node, factual func() *graph.Node) *graph.Node {
	xT := d.follow(s, images, factual(), graph.Const(z.Graph(), d.inversion()))
	return d.follow(s, xT, z, graph.Const(z.Graph(), d.generation()))
}

func (d ddim) compile(newFunction func(engine.Builder) *engine.Function) compiledDecoder {
	follow := newFunction(func(s *model.Scope, in []*graph.Node) *graph.Node {
		return d.follow(s, engine.Unit(in[0]), in[1], in[2])
	})
	run := func(ctx context.Context, start, z *tensors.Tensor, path [][]float32) (*tensors.Tensor, error) {
		images := start
		for moves := range slices.Chunk(path, d.perCall) {
			next, err := follow.Call(ctx, images, z, tensors.FromValue(moves))
			if images != start {
				engine.Free(images)
			}
			if err != nil {
				return nil, err
			}
			images = next
		}
		return images, nil
	}
	return compiledDecoder{
		abduct: func(ctx context.Context, images, factual *tensors.Tensor) (*tensors.Tensor, error) {
			return run(ctx, images, factual, d.inversion())
		},
		decode: func(ctx context.Context, z, xT *tensors.Tensor) (*tensors.Tensor, error) {
			return run(ctx, xT, z, d.generation())
		},
	}
}

// addNoise returns x + σ·n, for a σ of [batch, 1], and n.
func addNoise(batch neural.Batch, x, sigma *graph.Node) (noisy, noise *graph.Node) {
	dims := x.Shape().Dimensions
	flat := graph.Reshape(x, sigma.Shape().Dim(0), -1)
	noise = batch.Normal(flat.Shape().Dim(1))
	return graph.Reshape(graph.Add(flat, graph.Mul(noise, sigma)), dims...), graph.Reshape(noise, dims...)
}

// scaleEach multiplies every image of x, in any layout, by its own factor.
func scaleEach(x, factor *graph.Node) *graph.Node {
	return graph.Reshape(graph.Mul(graph.Reshape(x, factor.Shape().Dim(0), -1), factor), x.Shape().Dimensions...)
}

// timeEmbedding is the sinusoidal embedding of a step: cosines and then sines, at n frequencies
// from 1 down to 1/10,000.
func timeEmbedding(t *graph.Node, n int) *graph.Node {
	const longestPeriod = 10_000
	frequencies := make([]float64, n)
	for i := range frequencies {
		frequencies[i] = math.Pow(longestPeriod, -float64(i)/float64(n))
	}
	angles := graph.Mul(t, graph.ConstAs(t, [][]float64{frequencies}))
	return graph.Concatenate([]*graph.Node{graph.Cos(angles), graph.Sin(angles)}, 1)
}

// unchanged stands in for graph.Identity, for which GoMLX has no gradient.
func unchanged(x *graph.Node) *graph.Node { return x }

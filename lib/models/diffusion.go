package models

import (
	"math"
	"slices"
	"sync"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

// Images stay on 0..1 here, and are not shrunk as noise is added: the usual
// x_t = √ᾱ·x + √(1−ᾱ)·n on −1..1 is, over 2√ᾱ and shifted, x + σ·n with σ = ½√((1−ᾱ)/ᾱ).

const diffusionSteps = 1000

// sigmas is σ at each step, with β rising evenly from 0.0001 to 0.02.
var sigmas = sync.OnceValue(func() []float64 {
	all, kept := make([]float64, diffusionSteps), 1.0
	for t := range all {
		kept *= 1 - (1e-4 + (0.02-1e-4)*float64(t)/(diffusionSteps-1))
		all[t] = math.Sqrt((1-kept)/kept) / 2
	}
	return all
})

// sigmaAt looks up whole steps t, which are [batch, 1].
func sigmaAt(t *graph.Node) *graph.Node {
	return graph.Gather(graph.Reshape(graph.ConstAs(t, sigmas()), -1, 1), graph.ConvertDType(graph.StopGradient(t), dtypes.Int32))
}

// denoiser estimates clean images from noisy ones at step t, given their codes.
type denoiser interface {
	// begin does what all steps share. It lays images out as the denoiser works on them, and finish
	// undoes that. An estimate may leave 0..1, and its t is [batch, 1].
	begin(s *model.Scope, images, z *graph.Node) (laid *graph.Node, estimate func(noisy, t *graph.Node) *graph.Node, finish func(*graph.Node) *graph.Node)
	// miss is the loss of denoising the images of a batch, at steps of its choosing.
	miss(s *model.Scope, batch neural.Batch, z *graph.Node) []neural.Term
}

// diffusion is CausalDiffAE (Komanduri et al. 2024) or its twin DiffAE. The code
// steers a denoiser, and what the code misses of an image is abducted as the noise x_T.
type diffusion struct {
	encoding
	denoiser denoiser
	// times are the steps that DDIM visits, rising.
	times []int
	// atOnce is how many of them one compiled call takes.
	atOnce int
	// warmUp is the number of steps over which the losses on the latent rise from 0.
	warmUp float64
}

func (d diffusion) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	z, terms := d.infer(s, batch)
	for i := range terms {
		if d.warmUp > 0 {
			terms[i].Value = graph.Mul(terms[i].Value, graph.MinScalar(graph.DivScalar(batch.Step, d.warmUp), 1))
		}
	}
	return append(d.denoiser.miss(s.At("decoder"), batch, z), terms...)
}

// clean is the step before the first, which has no noise.
const clean = -1

// strides lead up from the image to x_T, or down from there. Each is a step t, and the next σ over its own.
func (d diffusion) strides(down bool) (all [][]float32) {
	times := d.times
	if down {
		times = append([]int{clean}, times...)
		slices.Reverse(times)
	}
	for k, to := range times[1:] {
		if all = append(all, []float32{float32(times[k]), 0}); to != clean {
			all[k][1] = float32(sigmas()[to] / sigmas()[times[k]])
		}
	}
	return all
}

// walk takes DDIM's steps in either direction, one for each row of strides. Each keeps the estimated noise, and rescales it.
func (d diffusion) walk(s *model.Scope, images, z, strides *graph.Node) *graph.Node {
	noisy, estimate, finish := d.denoiser.begin(s.At("decoder"), images, z)
	for _, row := range graph.Split(strides, 0, strides.Shape().Dim(0)) {
		clean := graph.ClipScalar(estimate(noisy, graph.BroadcastToDims(neural.Columns(row, 0, 1), z.Shape().Dim(0), 1)), 0, 1)
		noisy = graph.Add(clean, graph.Mul(graph.Sub(noisy, clean), graph.Reshape(neural.Columns(row, 1, 1))))
	}
	return finish(noisy)
}

// addNoise returns x + σ·n, for a σ of [batch, 1], and n.
func addNoise(batch neural.Batch, x, sigma *graph.Node) (noisy, noise *graph.Node) {
	flat := graph.Reshape(x, sigma.Shape().Dim(0), -1)
	noise = batch.Normal(flat.Shape().Dim(1))
	return graph.Reshape(graph.Add(flat, graph.Mul(noise, sigma)), x.Shape().Dimensions...), graph.Reshape(noise, x.Shape().Dimensions...)
}

// each multiplies every image of x, in any layout, by its own factor.
func each(x, factor *graph.Node) *graph.Node {
	return graph.Reshape(graph.Mul(graph.Reshape(x, factor.Shape().Dim(0), -1), factor), x.Shape().Dimensions...)
}

// timeWaves is the usual embedding of a step: cosines and then sines, at n frequencies from 1 down to 1/10,000.
func timeWaves(t *graph.Node, n int) *graph.Node {
	frequencies := make([]float64, n)
	for i := range frequencies {
		frequencies[i] = math.Pow(10000, -float64(i)/float64(n))
	}
	angles := graph.Mul(t, graph.ConstAs(t, [][]float64{frequencies}))
	return graph.Concatenate([]*graph.Node{graph.Cos(angles), graph.Sin(angles)}, 1)
}

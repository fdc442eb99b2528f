package models

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/neural"
)

// paperDiffusion is CausalDiffAE as its authors train it.
func paperDiffusion(d design) recipe {
	const ddimSteps = 250
	block := 16
	if isCelebA(d.info) {
		block = 128
	}
	l := d.latent.sized(block, block*d.info.Graph.Len())
	network := diffusion{
		encoding: encoding{
			latent: l, encoder: convEncoder(l.width()), weights: lossWeights{kl: float64(l.width()), align: 0.5},
		},
		ddim:   ddim{denoiser: uNet{dropCodes: d.config.Causal()}, perCall: 1},
		warmUp: 50_000,
	}
	for i := range ddimSteps {
		step := math.Round(float64(i) * (diffusionSteps - 1) / (ddimSteps - 1))
		network.ddim.times = append(network.ddim.times, int(step))
	}
	schedule := engine.Schedule{Steps: 50_000, Batch: 32, Rate: 1e-4, Constant: true}
	if d.config.Causal() {
		schedule.Steps = 35_000
	}
	// One draw picks the step, one drops the code, and each value of the image has one for its noise.
	r := network.recipe(schedule, 2+3*d.info.W*d.info.H)

	// With two times, encoding takes one step and drawing two.
	short := network.ddim
	short.times = short.times[:2]
	r.restorer = &restorer{layout: wholeLayout(d.info)}
	r.abridged = &abridgement{decoding: short, encode: ddimSteps, draw: ddimSteps / 2}
	return r.withTorchAdam()
}

func convEncoder(width int) encoder {
	return encoder{posterior: func(s *model.Scope, images *graph.Node) posterior {
		x := graph.AddScalar(graph.MulScalar(images, 2), -1)
		for i, channels := range []int{16, 32, 32, 64, 64, 128} {
			scope := s.At("conv%d", i)
			x = neural.Torch.Conv(scope, x, channels, 1, 2)
			x = activation.LeakyReluWith(neural.BatchNorm(scope, x), 0.01)
		}
		x = graph.Reshape(x, x.Shape().Dim(0), -1)
		return softplusPosterior(neural.Torch.Dense(s.At("output"), x, 2*width))
	}}
}

// uNet is the denoiser of Dhariwal and Nichol (2021), with the code added to its time embedding.
type uNet struct {
	// dropCodes trains half of the images with no code, as CausalDiffAE does.
	dropCodes bool
}

func (u uNet) prepare(s *model.Scope, images, z *graph.Node) denoising {
	s = s.At(decoderScope)
	estimate := func(noisy, t *graph.Node) *graph.Node {
		return graph.Sub(noisy, scaleEach(u.noise(s, noisy, t, z), sigmaAt(t)))
	}
	return denoising{start: images, estimate: estimate, toImages: unchanged}
}

// denoisingLoss is the squared error of the estimated noise.
func (u uNet) denoisingLoss(s *model.Scope, batch neural.Batch, z *graph.Node) []neural.Term {
	t := stepAt(batch.Uniform(1))
	if u.dropCodes {
		z = graph.Mul(z, graph.StopGradient(graph.PositiveIndicator(batch.Normal(1))))
	}
	noisy, noise := addNoise(batch, batch.Images, sigmaAt(t))
	residual := graph.Sub(u.noise(s, noisy, t, z), noise)
	return []neural.Term{term("noise", 1, graph.ReduceAllMean(graph.Square(residual)))}
}

// noise estimates the standard normal noise in images at step t.
func (uNet) noise(s *model.Scope, noisy, t, z *graph.Node) *graph.Node {
	// Back to the usual x_t, padded so that its sides halve three times.
	const multiple, embeddingWidth, frequencies = 8, 512, 64
	h, w := noisy.Shape().Dim(1), noisy.Shape().Dim(2)
	x := scaleEach(graph.AddScalar(noisy, -0.5), graph.Rsqrt(graph.AddScalar(graph.Square(sigmaAt(t)), 0.25)))
	lacking := func(side int) int { return (multiple - side%multiple) % multiple }
	x = neural.Pad(x, neural.Border{Bottom: lacking(h), Right: lacking(w)})

	code := neural.Torch.Dense(s.At("code"), z, embeddingWidth)
	s = s.At("unet")
	time := neural.SiLU(neural.Torch.Dense(s.At("time0"), timeEmbedding(t, frequencies), embeddingWidth))
	time = neural.Torch.Dense(s.At("time1"), time, embeddingWidth)
	embedding := neural.SiLU(graph.Add(time, code))

	const levels, blocks, width = 4, 3, 128
	x = neural.Torch.Conv(s.At("first"), x, width, 1, 1)
	skips := []*graph.Node{x}
	for level := range levels {
		for i := range blocks {
			x = residualBlock(s.At("down%d block%d", level, i), x, embedding, width*(level+1))
			skips = append(skips, x)
		}
		if level < levels-1 {
			x = neural.Torch.Conv(s.At("down%d", level), x, width*(level+1), 1, 2)
			skips = append(skips, x)
		}
	}
	x = headedAttention(s.At("attention"), residualBlock(s.At("middle0"), x, embedding, width*levels))
	x = residualBlock(s.At("middle1"), x, embedding, width*levels)
	for level := levels - 1; level >= 0; level-- {
		for i := range blocks + 1 {
			x = graph.Concatenate([]*graph.Node{x, skips[len(skips)-1]}, 3)
			skips = skips[:len(skips)-1]
			x = residualBlock(s.At("up%d block%d", level, i), x, embedding, width*(level+1))
		}
		if level > 0 {
			x = neural.Torch.Conv(s.At("up%d", level), neural.Upsample(x), width*(level+1), 1, 1)
		}
	}
	x = zeroInit.Conv(s.At("last"), neural.SiLU(neural.GroupNorm(s.At("last"), x, normGroups)), 3, 1, 1)
	return graph.Slice(x, graph.AxisRange(), graph.AxisRange(0, h), graph.AxisRange(0, w))
}

const normGroups = 32

// zeroInit layers start with weights of 0.
var zeroInit neural.Style

func residualBlock(s *model.Scope, x, embedding *graph.Node, channels int) *graph.Node {
	y := neural.SiLU(neural.GroupNorm(s.At("first"), x, normGroups))
	y = neural.Torch.Conv(s.At("first"), y, channels, 1, 1)
	// The embedding gives each channel a scale and a shift.
	modulation := neural.Torch.Dense(s.At("steer"), embedding, 2*channels)
	halves := graph.Split(graph.Reshape(modulation, -1, 1, 1, 2*channels), 3, 2)
	scale, shift := halves[0], halves[1]
	y = graph.Add(graph.Mul(neural.GroupNorm(s.At("second"), y, normGroups), graph.OnePlus(scale)), shift)
	if x.Shape().Dim(3) != channels {
		x = neural.Torch.Dense(s.At("skip"), x, channels)
	}
	return graph.Add(x, zeroInit.Conv(s.At("second"), neural.SiLU(y), channels, 1, 1))
}

func headedAttention(s *model.Scope, x *graph.Node) *graph.Node {
	const heads = 4
	batch, channels := x.Shape().Dim(0), x.Shape().Dim(3)
	all := neural.Torch.Dense(s.At("input"), neural.GroupNorm(s.At("input"), x, normGroups), 3*channels)
	byHead := graph.Transpose(graph.Reshape(all, batch, -1, heads, 3*channels/heads), 1, 2)
	qkv := graph.Split(graph.Reshape(byHead, batch*heads, -1, 3*channels/heads), 2, 3)
	y := neural.Attend(qkv[0], qkv[1], qkv[2], 1/math.Sqrt(float64(channels/heads)))
	y = graph.Transpose(graph.Reshape(y, batch, heads, -1, channels/heads), 1, 2)
	y = graph.Reshape(y, x.Shape().Dimensions...)
	return graph.Add(x, zeroInit.Dense(s.At("output"), y, channels))
}

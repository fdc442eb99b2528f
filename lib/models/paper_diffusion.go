package models

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

func convEncoder(width int) encoder {
	return func(s *model.Scope, images *graph.Node) posterior {
		x := graph.AddScalar(graph.MulScalar(images, 2), -1)
		for i, channels := range []int{16, 32, 32, 64, 64, 128} {
			x = activation.LeakyReluWith(neural.BatchNorm(s.At("conv%d", i), neural.Torch.Conv(s.At("conv%d", i), x, channels, 1, 2)), 0.01)
		}
		return softplusPosterior(neural.Torch.Dense(s.At("output"), graph.Reshape(x, x.Shape().Dim(0), -1), 2*width))
	}
}

// uNet is the denoiser of Dhariwal and Nichol (2021), with the code added to its time embedding.
type uNet struct {
	// dropCodes trains half of the images with no code, as CausalDiffAE does.
	dropCodes bool
}

func (u uNet) begin(s *model.Scope, images, z *graph.Node) (*graph.Node, func(noisy, t *graph.Node) *graph.Node, func(*graph.Node) *graph.Node) {
	return images, func(noisy, t *graph.Node) *graph.Node {
		return graph.Sub(noisy, each(u.noise(s, noisy, t, z), sigmaAt(t)))
	}, graph.Identity
}

func (u uNet) miss(s *model.Scope, batch neural.Batch, z *graph.Node) []neural.Term {
	t := graph.Floor(graph.MulScalar(batch.Uniform(1), diffusionSteps-0.01))
	if u.dropCodes {
		z = graph.Mul(z, graph.StopGradient(graph.PositiveIndicator(batch.Normal(1))))
	}
	noisy, noise := addNoise(batch, batch.Images, sigmaAt(t))
	return []neural.Term{term("noise", 1, graph.ReduceAllMean(graph.Square(graph.Sub(u.noise(s, noisy, t, z), noise))))}
}

// noise estimates n.
func (uNet) noise(s *model.Scope, noisy, t, z *graph.Node) *graph.Node {
	// Back to the usual x_t, padded so that its sides halve three times.
	h, w := noisy.Shape().Dim(1), noisy.Shape().Dim(2)
	x := each(graph.AddScalar(noisy, -0.5), graph.Rsqrt(graph.AddScalar(graph.Square(sigmaAt(t)), 0.25)))
	x = graph.Pad(x, graph.ScalarZero(x.Graph(), x.DType()), compute.PadAxis{}, compute.PadAxis{End: -h & 7}, compute.PadAxis{End: -w & 7}, compute.PadAxis{})

	code := neural.Torch.Dense(s.At("code"), z, 512)
	s = s.At("unet")
	time := neural.Torch.Dense(s.At("time1"), neural.SiLU(neural.Torch.Dense(s.At("time0"), timeWaves(t, 64), 512)), 512)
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
			x, skips = graph.Concatenate([]*graph.Node{x, skips[len(skips)-1]}, 3), skips[:len(skips)-1]
			x = residualBlock(s.At("up%d block%d", level, i), x, embedding, width*(level+1))
		}
		if level > 0 {
			x = neural.Torch.Conv(s.At("up%d", level), neural.Upsample(x), width*(level+1), 1, 1)
		}
	}
	x = silent.Conv(s.At("last"), neural.SiLU(neural.GroupNorm(s.At("last"), x, normGroups)), 3, 1, 1)
	return graph.Slice(x, graph.AxisRange(), graph.AxisRange(0, h), graph.AxisRange(0, w))
}

const normGroups = 32

// silent layers start at 0.
var silent neural.Style

func residualBlock(s *model.Scope, x, embedding *graph.Node, channels int) *graph.Node {
	y := neural.Torch.Conv(s.At("first"), neural.SiLU(neural.GroupNorm(s.At("first"), x, normGroups)), channels, 1, 1)
	steer := graph.Split(graph.Reshape(neural.Torch.Dense(s.At("steer"), embedding, 2*channels), -1, 1, 1, 2*channels), 3, 2)
	y = graph.Add(graph.Mul(neural.GroupNorm(s.At("second"), y, normGroups), graph.OnePlus(steer[0])), steer[1])
	if x.Shape().Dim(3) != channels {
		x = neural.Torch.Dense(s.At("skip"), x, channels)
	}
	return graph.Add(x, silent.Conv(s.At("second"), neural.SiLU(y), channels, 1, 1))
}

func headedAttention(s *model.Scope, x *graph.Node) *graph.Node {
	const heads = 4
	batch, channels := x.Shape().Dim(0), x.Shape().Dim(3)
	all := neural.Torch.Dense(s.At("input"), neural.GroupNorm(s.At("input"), x, normGroups), 3*channels)
	byHead := graph.Transpose(graph.Reshape(all, batch, -1, heads, 3*channels/heads), 1, 2)
	qkv := graph.Split(graph.Reshape(byHead, batch*heads, -1, 3*channels/heads), 2, 3)
	y := neural.Attend(qkv[0], qkv[1], qkv[2], 1/math.Sqrt(float64(channels/heads)))
	y = graph.Reshape(graph.Transpose(graph.Reshape(y, batch, heads, -1, channels/heads), 1, 2), x.Shape().Dimensions...)
	return graph.Add(x, silent.Dense(s.At("output"), y, channels))
}

package models

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

// dearSide is the size that DEAR's networks work at.
const dearSide = 64

// dearFree is the authors' number of free latents. On CelebA their latent has 100 numbers in all.
func dearFree(info dataset.Info) int {
	if isCelebA(info) {
		return 100 - len(info.Variables)
	}
	return info.Free + 2
}

// paperGAN is DEAR as its authors train it.
func paperGAN(d design) recipe {
	const criticWidth, criticBlocks = 512, 3
	l := d.latent
	l.layer.Block = 1
	network := gan{
		latent:    l,
		encoder:   encoder{posterior: resNetEncoder(l.width())},
		generator: attentiveGenerator(d.info.W, d.info.H),
		critic:    jointCritic(attentiveCritic, criticWidth, criticBlocks),
		weights:   lossWeights{align: 5 / float64(l.labelled())}, variance: 1, adversarial: 1,
	}
	passes := 1000
	if isCelebA(d.info) {
		passes = 200
	}
	schedule := d.epochs(passes, engine.Schedule{Batch: 128, Rate: 5e-5, Constant: true})
	// Each of the two phases samples the posterior, the prior and the generator's noise.
	r := network.recipe(schedule, 2*(2*l.width()+generatorDraws), ganOptimisers{
		critic:  engine.Optimiser{Rate: 2, Beta2: 0.999},
		encoder: engine.Optimiser{Rate: 1, Beta2: 0.999},
		prior:   engine.Optimiser{Rate: 20, Beta1: 0.9, Beta2: 0.999},
	})
	r.side = dearSide
	return r
}

// toDEAR gives images the size and the range of −1 to 1 that DEAR's networks take.
func toDEAR(images *graph.Node) *graph.Node {
	return graph.AddScalar(graph.MulScalar(neural.Resize(images, dearSide, dearSide), 2), -1)
}

func normReLU(s *model.Scope, x *graph.Node) *graph.Node { return neural.ReLU(neural.BatchNorm(s, x)) }

// resNetEncoder is ResNet-50 with a residual head.
func resNetEncoder(width int) func(*model.Scope, *graph.Node) posterior {
	return func(s *model.Scope, images *graph.Node) posterior {
		x := neural.ReLU(convNorm(s.At("stem"), toDEAR(images), 64, 3, 2))
		x = graph.MaxPool(x).Window(3).Strides(2).PaddingPerDim([][2]int{{1, 1}, {1, 1}}).Done()
		for stage, blocks := range []int{3, 4, 6, 3} {
			for i := range blocks {
				stride := 1
				if i == 0 && stage > 0 {
					stride = 2
				}
				x = bottleneckBlock(s.At("stage%d block%d", stage, i), x, 64<<stage, stride)
			}
		}
		denseNorm := func(s *model.Scope, x *graph.Node) *graph.Node {
			return neural.BatchNorm(s, neural.Torch.Dense(s, x, 1024))
		}
		x = neural.ReLU(denseNorm(s.At("head0"), graph.ReduceMean(x, 1, 2)))
		x = neural.ReLU(graph.Add(x, denseNorm(s.At("head2"), neural.ReLU(denseNorm(s.At("head1"), x)))))
		halves := graph.Split(neural.Torch.Dense(s.At("output"), x, 2*width), 1, 2)
		return posterior{mean: halves[0], logVariance: halves[1]}
	}
}

func convNorm(s *model.Scope, x *graph.Node, channels, radius, stride int) *graph.Node {
	return neural.BatchNorm(s, neural.Style{Gain: math.Sqrt2, NoBias: true}.Conv(s, x, channels, radius, stride))
}

// bottleneckBlock is a residual block of ResNet-50.
func bottleneckBlock(s *model.Scope, x *graph.Node, channels, stride int) *graph.Node {
	y := neural.ReLU(convNorm(s.At("narrow"), x, channels, 0, 1))
	y = neural.ReLU(convNorm(s.At("middle"), y, channels, 1, stride))
	y = convNorm(s.At("widen"), y, 4*channels, 0, 1)
	if !x.Shape().Equal(y.Shape()) {
		x = convNorm(s.At("skip"), x, 4*channels, 0, stride)
	}
	return neural.ReLU(graph.Add(x, y))
}

// generatorDraws is the size of all the noise maps in the generator.
const generatorDraws = 4*4 + 2*(8*8+16*16+32*32+64*64)

// attentiveGenerator is DEAR's, after SAGAN. Its images are scaled up to w×h.
func attentiveGenerator(w, h int) ganGenerator {
	return func(s *model.Scope, z *graph.Node, batch *neural.Batch) *graph.Node {
		x := graph.Reshape(spectral.Dense(s.At("first"), z, 4*4*512), -1, 4, 4, 512)
		x = withNoise(s.At("first"), x, batch)
		for i, channels := range []int{512, 256, 128, 64} {
			x = upBlock(s.At("up%d", i), x, channels, batch)
			if channels == 128 {
				x = selfAttention(s.At("attention"), x)
			}
		}
		x = graph.Tanh(spectral.Conv(s.At("last"), normReLU(s.At("last"), x), 3, 1, 1))
		return neural.Resize(graph.MulScalar(graph.OnePlus(x), 0.5), w, h)
	}
}

// withNoise adds one map of noise to all channels, with a learned strength at every value.
func withNoise(s *model.Scope, x *graph.Node, batch *neural.Batch) *graph.Node {
	if batch == nil {
		return x
	}
	d := x.Shape().Dimensions
	strength := neural.Weight(s, "noise", x, 0, 1, d[1], d[2], d[3])
	noise := graph.Reshape(batch.Normal(d[1]*d[2]), -1, d[1], d[2], 1)
	return graph.Add(x, graph.Mul(strength, noise))
}

func upBlock(s *model.Scope, x *graph.Node, channels int, batch *neural.Batch) *graph.Node {
	first, second := s.At("first"), s.At("second")
	y := withNoise(first, spectral.Conv(first, neural.Upsample(normReLU(first, x)), channels, 1, 1), batch)
	y = withNoise(second, spectral.Conv(second, normReLU(second, y), channels, 1, 1), batch)
	return graph.Add(y, neural.Upsample(spectral.Dense(s.At("skip"), x, channels)))
}

// selfAttention is SAGAN's, with keys and values pooled to a quarter of the positions.
func selfAttention(s *model.Scope, x *graph.Node) *graph.Node {
	d := x.Shape().Dimensions
	positions := func(x *graph.Node) *graph.Node { return graph.Reshape(x, d[0], -1, x.Shape().Dim(3)) }
	pooled := func(name string, channels int) *graph.Node {
		return positions(neural.Pool(spectral.Dense(s.At("%s", name), x, channels), graph.ReduceMax))
	}
	queries := positions(spectral.Dense(s.At("query"), x, d[3]/8))
	attended := neural.Attend(queries, pooled("key", d[3]/8), pooled("value", d[3]/2), 1)
	attended = graph.Reshape(spectral.Dense(s.At("output"), attended, d[3]), d...)
	return graph.Add(x, graph.Mul(attended, neural.Weight(s, "gain", x, 0, 1, 1, 1, 1)))
}

// attentiveCritic gives the 512 features of an image that DEAR's critic scores.
func attentiveCritic(s *model.Scope, images *graph.Node) *graph.Node {
	x := spectral.Dense(s.At("first"), toDEAR(images), 32)
	for i, channels := range []int{64, 128, 256, 512} {
		x = downBlock(s.At("down%d", i), x, channels)
		if i == 0 {
			x = selfAttention(s.At("attention"), x)
		}
	}
	return graph.ReduceSum(neural.ReLU(graph.Add(x, twoConvs(s.At("last"), x, 512))), 1, 2)
}

func twoConvs(s *model.Scope, x *graph.Node, channels int) *graph.Node {
	x = spectral.Conv(s.At("first"), neural.ReLU(x), channels, 1, 1)
	return spectral.Conv(s.At("second"), neural.ReLU(x), channels, 1, 1)
}

func downBlock(s *model.Scope, x *graph.Node, channels int) *graph.Node {
	return neural.Pool(graph.Add(twoConvs(s, x, channels), spectral.Dense(s.At("skip"), x, channels)), graph.ReduceMean)
}

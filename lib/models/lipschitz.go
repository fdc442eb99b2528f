package models

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/lib/causal"
	"cfrlab/lib/margin"
	"cfrlab/lib/neural"
)

// Lipschitz is the constants that a VAE's networks are held to by construction, so that its certificate is not 0.
type Lipschitz = margin.Lipschitz

// defaultLipschitz was chosen on Pendulum's validation split, whose images have this side.
var defaultLipschitz = Lipschitz{A: 200, B: 0.4, Beta: 1, Sigma: 0.001}

const pendulumSide = 96

// resolveLipschitz checks the constants and fills in their defaults.
func (c *Config) resolveLipschitz() error {
	const least, most = 1e-6, 1e6
	if c.Lipschitz == nil {
		return nil
	}
	if c.Network != nil || c.architecture() == nil {
		return fmt.Errorf("only the quick profile's VAEs can be held to Lipschitz constants, not %s in the %s profile",
			c.Model, c.Profile)
	}
	l := *c.Lipschitz
	for _, value := range []float64{l.A, l.B, l.C, l.Beta, l.Sigma} {
		if !(value == 0 || value >= least && value <= most) {
			return fmt.Errorf("a Lipschitz constant or σ must be from 10⁻⁶ to 10⁶, not %v", value)
		}
	}
	if l.C > 0 && l.Sigma > 0 {
		return fmt.Errorf("σ is either fixed or learned with the constant c: give one of sigma = %v and c = %v",
			l.Sigma, l.C)
	}
	// Distances between images grow with their side, so the decoder's constant does, and the encoder's falls.
	info := c.Data.Info()
	size := math.Sqrt(float64(info.W*info.H)) / pendulumSide
	l.A = cmp.Or(l.A, defaultLipschitz.A*size)
	l.B = cmp.Or(l.B, defaultLipschitz.B/size)
	l.Beta = cmp.Or(l.Beta, defaultLipschitz.Beta)
	if l.C == 0 {
		l.Sigma = cmp.Or(l.Sigma, defaultLipschitz.Sigma)
	}
	c.Lipschitz = &l
	return nil
}

// lipschitzFlag writes resolved constants as --lipschitz takes them.
func lipschitzFlag(l *Lipschitz) string {
	switch {
	case l == nil:
		return ""
	case l.C > 0:
		return fmt.Sprintf("a=%v,b=%v,beta=%v,c=%v", l.A, l.B, l.Beta, l.C)
	}
	return fmt.Sprintf("a=%v,b=%v,beta=%v,sigma=%v", l.A, l.B, l.Beta, l.Sigma)
}

// boundedVAE is the quick VAE with every network held to its constant.
func boundedVAE(d design) recipe {
	held := *d.config.Lipschitz
	l := d.latent
	l.layer.Block = 1
	if l.layer.Mechanism == nil {
		l.layer.Mechanism = causal.BoundedNetwork(held.Beta, mechanismWidth, mechanismWidth)
		if l.masked {
			l.layer.Mechanism = causal.BoundedMask(held.Beta, mechanismWidth, mechanismWidth)
		}
		l.slope = func(params.Weights, int, int) float64 { return held.Beta }
	}
	// With a fixed σ there is no KL term, which could then only shrink a plain twin's latents.
	weights := lossWeights{align: quickWeights.align, mechanisms: quickWeights.mechanisms}
	if held.C > 0 {
		weights.kl = quickWeights.kl
	}
	patches := neural.PatchesFor(d.info.W, d.info.H)
	encoder := boundedEncoder(patches, l.width(), held)
	network := vae{
		encoding: encoding{latent: l, encoder: encoder, weights: weights, fullVariance: true},
		decoder:  boundedDecoder{patches: patches, latent: l, constant: held.A},
	}
	r := network.recipe(engine.Schedule{Steps: 2000, Batch: 32, Rate: 0.01})
	r.version = append(r.version, "bounded 1", held)
	return r
}

func boundedEncoder(patches neural.Patches, width int, held Lipschitz) encoder {
	const hiddenWidth, leastDeviation = 64, 1e-6
	return encoder{
		posterior: func(s *model.Scope, images *graph.Node) posterior {
			hidden := patches.BoundedRead(s, images, patchChannels, hiddenWidth, hiddenWidth)
			mean := graph.MulScalar(neural.Bounded(s.At("mean"), hidden, width), held.B)
			deviation := graph.AddScalar(graph.ZerosLike(mean), held.Sigma)
			if held.C > 0 {
				learned := softplus(neural.Bounded(s.At("variance"), hidden, width))
				deviation = graph.AddScalar(graph.MulScalar(learned, held.C), leastDeviation)
			}
			return posterior{mean: mean, logVariance: graph.MulScalar(graph.Log(deviation), 2)}
		},
		bounds: func(params.Weights) Bounds { return Bounds{Mean: held.B, Deviation: held.C} },
	}
}

// boundedDecoder is the quick decoder with a Lipschitz constant that it cannot exceed.
type boundedDecoder struct {
	patches  neural.Patches
	latent   latent
	constant float64
}

func (d boundedDecoder) levels(s *model.Scope, z *graph.Node) *graph.Node {
	return d.patches.BoundedPaint(s, d.latent.layer.Blocks(z), d.constant)
}

func (d boundedDecoder) decode(s *model.Scope, z *graph.Node) *graph.Node {
	return d.patches.Join(graph.ClipScalar(d.levels(s, z), 0, 1))
}

func (d boundedDecoder) reconstructionLoss(s *model.Scope, z, images *graph.Node) []neural.Term {
	return []neural.Term{term("pixels", pixelWeight, neural.ClippedError(d.levels(s, z), d.patches.Cut(images)))}
}

func (d boundedDecoder) bound(params.Weights) float64 { return d.constant }

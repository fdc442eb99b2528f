package models

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/neural"
)

// Lipschitz is the constants that a VAE's networks are held to by construction, so that its certificate is not 0.
type Lipschitz = margin.Lipschitz

// resolveLipschitz fills in the defaults, which were chosen on Pendulum's validation split. Distances
// between images grow with the root of their size, so the decoder's constant does, and the encoder's falls.
func (c Config) resolveLipschitz() (*Lipschitz, error) {
	if c.Network != nil || c.kind().family != vaes || c.Profile != Quick {
		return nil, fmt.Errorf("only the quick profile's VAEs can be held to Lipschitz constants, not %s in the %s profile", c.Model, c.Profile)
	}
	l, info := *c.Lipschitz, c.Data.Info()
	for _, value := range []float64{l.A, l.B, l.C, l.Beta, l.Sigma} {
		if !(value == 0 || value >= 1e-6 && value <= 1e6) {
			return nil, fmt.Errorf("a Lipschitz constant or σ must be from 10⁻⁶ to 10⁶, not %v", value)
		}
	}
	if l.C > 0 && l.Sigma > 0 {
		return nil, fmt.Errorf("σ is either fixed or learned with the constant c: give one of sigma = %v and c = %v", l.Sigma, l.C)
	}
	size := math.Sqrt(float64(info.W*info.H)) / 96
	l.A, l.B, l.Beta = cmp.Or(l.A, 200*size), cmp.Or(l.B, 0.4/size), cmp.Or(l.Beta, 1)
	if l.C == 0 {
		l.Sigma = cmp.Or(l.Sigma, 0.001)
	}
	return &l, nil
}

// bounded is the quick VAE with every network held to its constant.
func bounded(l latent, info dataset.Info, held Lipschitz) recipe {
	if l.layer.Block = 1; l.layer.Mechanism == nil {
		l.layer.Mechanism, l.slope = causal.BoundedNetwork(held.Beta, 32, 32), func(neural.Weights, string, int, int) float64 { return held.Beta }
		if l.masked {
			l.layer.Mechanism = causal.BoundedMask(held.Beta, 32, 32)
		}
	}
	patches := neural.PatchesFor(info.W, info.H)
	encode := func(s *model.Scope, images *graph.Node) posterior {
		hidden := patches.BoundedRead(s, images, 16, 64, 64)
		mean := graph.MulScalar(neural.Bounded(s.At("mean"), hidden, l.width()), held.B)
		deviation := graph.AddScalar(graph.ZerosLike(mean), held.Sigma)
		if held.C > 0 {
			deviation = graph.AddScalar(graph.MulScalar(softplus(neural.Bounded(s.At("variance"), hidden, l.width())), held.C), 1e-6)
		}
		return posterior{mean, graph.MulScalar(graph.Log(deviation), 2)}
	}
	// The constants do the work of the KL term: a plain twin's latents could otherwise only shrink.
	e := encoding{latent: l, encoder: encode, weights: weights{align: quickWeights.align, mechanisms: quickWeights.mechanisms}, whole: true}
	if held.C > 0 {
		e.weights.kl = quickWeights.kl
	}
	return recipe{
		network: vae{e, boundedPainter{patches, l, held.A}}, schedule: neural.Schedule{Steps: 2000, Batch: 32, Rate: 0.01}, draws: l.width(),
		bounds: func(neural.Weights) (a, b, c float64) { return held.A, held.B, held.C },
	}
}

type boundedPainter struct {
	patches neural.Patches
	latent  latent
	a       float64
}

func (p boundedPainter) draw(s *model.Scope, z *graph.Node) *graph.Node {
	return p.patches.Join(graph.ClipScalar(p.patches.BoundedPaint(s, p.latent.layer.Blocks(z), p.a), 0, 1))
}

func (p boundedPainter) miss(s *model.Scope, z, images *graph.Node) []neural.Term {
	return []neural.Term{term("pixels", pixelWeight, neural.ClippedError(p.patches.BoundedPaint(s, p.latent.layer.Blocks(z), p.a), p.patches.Cut(images)))}
}

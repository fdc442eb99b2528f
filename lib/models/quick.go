package models

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

// The quick profile: one latent number a variable, and the small patch networks.
// Its weights were chosen on Pendulum's validation split; that of the mechanisms, on a scene's known
// slopes; and that of the free latents, on Morpho-MNIST's validation split.

const pixelWeight, footprintWeight = 100, 0.01

var (
	// The mechanisms outweigh the rest, which would flatten them to pass on less of the sampling noise.
	quickWeights  = weights{kl: 0.01, align: 10, mechanisms: 20, free: 0.015}
	quickSchedule = neural.Schedule{Steps: 4000, Batch: 32, Rate: 0.004}
)

func quick(k kind, l latent, info dataset.Info) recipe {
	if l.layer.Block = 1; l.layer.Mechanism == nil {
		l.layer.Mechanism, l.slope = causal.Network(32, 32), causal.NetworkSlope
		if l.masked {
			l.layer.Mechanism, l.slope = causal.Mask(32, 32), causal.MaskSlope
		}
	}
	patches := neural.PatchesFor(info.W, info.H)
	p := painter{patches: patches, latent: l}
	for i, v := range info.Variables {
		if v.Binary && l.supervised && l.free > 0 {
			p.decided = append(p.decided, i)
		}
	}
	e := encoding{l, func(s *model.Scope, images *graph.Node) posterior {
		hidden := patches.Read(s, images, 16, 128, 128)
		return posterior{neural.Output(s.At("mean"), hidden, l.width()), neural.Output(s.At("variance"), hidden, l.width())}
	}, quickWeights, false}
	r := recipe{schedule: quickSchedule, draws: l.width()}
	switch k.family {
	case vaes:
		r.network, r.bounds = vae{e, p}, quickBounds(p)
	case gans:
		g := gan{
			latent: l, encoder: e.encoder, weights: quickWeights, variance: varianceScale, adversary: 0.01, cycle: p,
			generate: func(s *model.Scope, z *graph.Node, _ *neural.Batch) *graph.Node { return p.draw(s, z) },
			critic: jointCritic(func(s *model.Scope, images *graph.Node) *graph.Node {
				squares := graph.Sub(patches.Cut(images), neural.Background(s, images))
				codes := neural.ReLU(spectral.Dense(s.At("patch"), squares, 8))
				return neural.ReLU(spectral.Dense(s.At("hidden"), graph.Reshape(codes, -1, 8*patches.Count()), 64))
			}, 64, 1),
		}
		r.network, r.draws, r.schedule.Steps = g, 4*l.width(), 3000
		r.phases = g.phases(neural.Optimiser{Rate: 0.5, Beta1: 0.5, Beta2: 0.99}, neural.Adam, neural.Adam)
	case diffusions:
		r.network = diffusion{encoding: e, denoiser: retoucher{p}, times: []int{10, 60, 170, 360, 640, 999}, atOnce: 6}
		r.draws, r.schedule.Steps = r.draws+1+patches.Count()*patches.Size(), 3000
	}
	return r
}

// painter is the quick decoder and generator.
type painter struct {
	patches neural.Patches
	latent  latent
	// decided lists the binary variables that it sees as a plain yes or no. An encoder would
	// else spare the free latents by hiding an identity in how far such a one is from ±1, where do erases it.
	decided []int
}

// decisiveness makes a yes of all above 1/2.
const decisiveness = 2

// paint shows the network of the free latents the variables too, since how a face smiles depends on the face.
func (p painter) paint(s *model.Scope, z *graph.Node) (levels, footprint *graph.Node) {
	blocks := p.latent.layer.Blocks(z)
	if p.latent.free == 0 {
		return p.patches.Paint(s, blocks)
	}
	for _, i := range p.decided {
		blocks[i] = graph.ClipScalar(graph.MulScalar(blocks[i], decisiveness), -1, 1)
	}
	if len(p.decided) > 0 {
		z = graph.Concatenate(blocks, 1)
	}
	return p.patches.Paint(s, blocks[:len(blocks)-1], z)
}

func (p painter) draw(s *model.Scope, z *graph.Node) *graph.Node {
	levels, _ := p.paint(s, z)
	return p.patches.Join(graph.ClipScalar(levels, 0, 1))
}

func (p painter) miss(s *model.Scope, z, images *graph.Node) []neural.Term {
	levels, footprint := p.paint(s, z)
	return pixelTerms(levels, p.patches.Cut(images), footprint)
}

func pixelTerms(levels, target, footprint *graph.Node) []neural.Term {
	return []neural.Term{term("pixels", pixelWeight, neural.ClippedError(levels, target)), term("footprint", footprintWeight, footprint)}
}

// retoucher is the quick denoiser. It paints the code, and then corrects each
// square from what the noisy image shows, as far as the step lets that be trusted.
type retoucher struct{ painter }

// detail is the deviation that an image is expected to have from the painting of its code.
const detail = 0.05

// retouch corrects the painted levels, of which shown is the clipped ones.
func (r retoucher) retouch(s *model.Scope, noisy, t, levels, shown *graph.Node) *graph.Node {
	// Scaled so, the input has a variance near 1, and passing it on is the best linear estimate.
	sigma := sigmaAt(t)
	inverse := graph.Rsqrt(graph.AddScalar(graph.Square(sigma), detail*detail))
	seen := each(graph.Sub(noisy, shown), inverse)
	const width = 32
	s = s.At("retouch")
	time := neural.Output(s.At("time"), neural.Hidden(s.At("time"), timeWaves(t, 8), 32), width+1)
	hidden := graph.Reshape(neural.Dense(s.At("square"), seen, width, activation.TypeNone), -1, r.patches.Count(), width)
	hidden = neural.SiLU(graph.Add(hidden, graph.Reshape(neural.Columns(time, 0, width), -1, 1, width)))
	correction := neural.Output(s.At("output"), graph.Reshape(hidden, -1, width), r.patches.Size())
	correction = graph.Add(correction, each(seen, graph.Sigmoid(neural.Columns(time, width, 1))))
	return graph.Add(levels, each(correction, graph.MulScalar(inverse, detail*detail)))
}

func (r retoucher) begin(s *model.Scope, images, z *graph.Node) (*graph.Node, func(noisy, t *graph.Node) *graph.Node, func(*graph.Node) *graph.Node) {
	levels, _ := r.paint(s, z)
	shown := graph.ClipScalar(levels, 0, 1)
	return r.patches.Cut(images), func(noisy, t *graph.Node) *graph.Node { return r.retouch(s, noisy, t, levels, shown) }, r.patches.Join
}

// miss weighs all steps alike in the image, and draws the low ones more often, as DDIM visits them.
func (r retoucher) miss(s *model.Scope, batch neural.Batch, z *graph.Node) []neural.Term {
	t, target := graph.Floor(graph.MulScalar(graph.Square(batch.Uniform(1)), diffusionSteps-0.01)), r.patches.Cut(batch.Images)
	noisy, _ := addNoise(batch, target, sigmaAt(t))
	levels, footprint := r.paint(s, z)
	return pixelTerms(r.retouch(s, noisy, t, levels, graph.ClipScalar(levels, 0, 1)), target, footprint)
}

package models

import (
	"math"
	"strings"

	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

// dearSide is the size that DEAR's networks work at.
const dearSide = 64

func faces(info dataset.Info) bool { return strings.HasPrefix(info.Benchmark, "celeba") }

// paperFree is the authors' number of free latents. On CelebA only DEAR has any, up to 100 latents in all.
func paperFree(k kind, info dataset.Info) int {
	switch {
	case faces(info) && k.family == gans:
		return 100 - len(info.Variables)
	case faces(info):
		return 0
	case k.family == gans:
		return info.Free + 2
	}
	return info.Free
}

// paper is the authors' networks, losses and schedules. images is the size of the training split.
func paper(k kind, l latent, info dataset.Info, images int) (r recipe) {
	epochs := func(n, batch int, rate float64) neural.Schedule {
		return neural.Schedule{Steps: (n*images + batch - 1) / batch, Batch: batch, Rate: rate, Constant: true}
	}
	mechanism := func(m causal.Mechanism, slope causal.Slope) {
		if l.layer.Mechanism == nil {
			l.layer.Mechanism, l.slope = m, slope
		}
	}
	adam := neural.Optimiser{Rate: 1, Beta1: 0.9, Beta2: 0.999}
	switch k.family {
	case vaes:
		// The authors sum the KL over the latent, and halve their squared distances.
		if l.layer.Block = 4; faces(info) {
			l.layer.Block = faceBlock(l)
		}
		w := weights{kl: 0.1 * float64(l.width()), align: 0.5, free: 0.1}
		if l.masked {
			mechanism(causal.Mask(32), causal.MaskSlope)
			w.kl, w.mechanisms = 3*w.kl, 1/float64(l.labelled())
		}
		mechanism(causal.Network(32), causal.NetworkSlope)
		network := vae{encoding{l, denseEncoder(l.width()), w, false}, meanDecoder{l, densePart(info.W, info.H)}}
		if r = (recipe{schedule: epochs(100, 64, 1e-3), draws: l.width()}); faces(info) {
			if network.encoder, network.decoder = faceEncoder(l), (meanDecoder{l, facePart(info.W, info.H)}); info.W != faceSide {
				r.side = faceSide
			}
		}
		r.network, r.bounds = network, paperBounds(l)
	case gans:
		l.layer.Block = 1
		g := gan{
			latent: l, encoder: resNetEncoder(l.width()), generate: attentiveGenerator(info.W, info.H), critic: jointCritic(attentiveCritic, 512, 3),
			weights: weights{align: 5 / float64(l.labelled())}, variance: 1, adversary: 1,
		}
		r = recipe{network: g, schedule: epochs(1000, 128, 5e-5), draws: 2 * (2*l.width() + generatorDraws), side: dearSide}
		if faces(info) {
			r.schedule = epochs(200, 128, 5e-5)
		}
		r.phases = g.phases(neural.Optimiser{Rate: 2, Beta2: 0.999}, neural.Optimiser{Rate: 1, Beta2: 0.999}, neural.Optimiser{Rate: 20, Beta1: 0.9, Beta2: 0.999})
		return r
	case diffusions:
		if l.layer.Block = 16; faces(info) {
			l.layer.Block = 128
		}
		mechanism(causal.Network(l.labelled()), causal.NetworkSlope)
		d := diffusion{
			encoding: encoding{l, convEncoder(l.width()), weights{kl: float64(l.width()), align: 0.5}, false},
			denoiser: uNet{dropCodes: k.causal}, warmUp: 50_000, atOnce: 1,
		}
		for i := range 250 {
			d.times = append(d.times, int(math.Round(float64(i)*(diffusionSteps-1)/249)))
		}
		r = recipe{network: d, schedule: neural.Schedule{Steps: 50_000, Batch: 32, Rate: 1e-4, Constant: true}, draws: l.width() + 2 + 3*info.W*info.H}
		if k.causal {
			r.schedule.Steps = 35_000
		}
	}
	r.phases = []neural.Phase{{Loss: r.network.Loss, Optimisers: []neural.Optimiser{adam}}}
	return r
}

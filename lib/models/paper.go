package models

import (
	"strings"

	"cfrlab/internal/engine"
	"cfrlab/lib/dataset"
)

// Paper is the profile of the authors' networks, losses and schedules. It is for a GPU.
const Paper Profile = "paper"

var paperProfile = &profile{
	name:     Paper,
	defaults: Defaults{Features: "inception-tuned", Published: true},
	large:    true,
	vae:      &architecture{recipe: paperVAE, free: paperFree, rounding: roundNone},
	gan:      &architecture{recipe: paperGAN, free: dearFree, heavy: true, rounding: roundNone},
	diffusion: &architecture{
		recipe: paperDiffusion, free: paperFree, heavy: true, rounding: roundNone,
		noGradient: "no gradient through its 500 steps fits in memory, so attack its quick profile",
	},
}

// torchAdam is Adam with PyTorch's defaults.
var torchAdam = engine.Optimiser{Rate: 1, Beta1: 0.9, Beta2: 0.999}

// isCelebA reports whether the authors' networks for faces apply.
func isCelebA(info dataset.Info) bool { return strings.HasPrefix(info.Benchmark, "celeba") }

// paperFree is the authors' number of free latents for a VAE or a diffusion model. On CelebA they have none.
func paperFree(info dataset.Info) int {
	if isCelebA(info) {
		return 0
	}
	return info.Free
}

// epochs makes a schedule last for a number of passes over the training images.
func (d design) epochs(passes int, schedule engine.Schedule) engine.Schedule {
	images := len(dataset.Select(d.config.Data, dataset.Train, 0))
	schedule.Steps = (passes*images + schedule.Batch - 1) / schedule.Batch
	return schedule
}

// withTorchAdam trains a recipe of one phase with PyTorch's Adam.
func (r recipe) withTorchAdam() recipe {
	r.phases = []engine.Phase{{Loss: r.network.Loss, Optimisers: []engine.Optimiser{torchAdam}}}
	return r
}

package main

import (
	"fmt"

	"cfrlab/lib/backend"
)

// work is one comparison.
type work struct {
	title string
	// ours writes its inputs into dir, where the peers find them.
	ours      func(dir string, size int, on backend.Name) outcome
	size      int
	backends  []backend.Name
	peers     []peer
	tolerance float64 // of the relative distance between the two sides' outputs
	within    float64 // the target in seconds, for work with no peer
}

// peer is a function of peers/main.py, and how many times faster than it we aim to be.
type peer struct {
	name, function string
	target         float64
}

func works(gpu bool) (all []work) {
	plain, networks := []backend.Name{""}, []backend.Name{backend.Go, backend.CPU}
	add := func(title string, ours func(string, int, backend.Name) outcome, size int, backends []backend.Name, tolerance float64, peers ...peer) {
		all = append(all, work{title: title, ours: ours, size: size, backends: backends, tolerance: tolerance, peers: peers})
	}
	images := 48
	if gpu {
		networks, images = []backend.Name{backend.CUDA}, 2000
		all = append(all, work{title: "SCM-VAE's `paper` grid", ours: paperGrid, backends: networks, within: 120})
	}
	add("a `quick` training step, 32 images", trainingStep, 32, networks, 1e-4, peer{"PyTorch", "training_step", 2})
	add("the same, 256 images", trainingStep, 256, networks, 1e-4, peer{"PyTorch", "training_step", 2})
	for _, n := range []int{50, 500} {
		// The two sides' corruptions differ by up to a level, which these distances feel.
		add(fmt.Sprintf("the `quick` grid, N = %d", n), quickGrid, n, networks, 0.05, peer{"PyTorch, imagecorruptions", "grid", 3})
	}
	add("InceptionV3, an image", inceptionImages, images, networks, 1e-3, peer{"pytorch-fid", "inception", 2}, peer{"the same, channels last", "inception_channels_last", 1})
	if gpu {
		return all
	}
	for _, side := range []int{96, 224} {
		// Most corruptions are random, so the outputs are how far each moves the pixels.
		add(fmt.Sprintf("80 corruptions of %d×%[1]d, one core", side), corruptions, side, plain, 0.15, peer{"imagecorruptions", "corruptions", 10})
	}
	add("the same from 20 PNG files to 1,600", corruptFiles, 20, plain, 0.15, peer{"imagecorruptions", "corrupt_files", 4})
	add("Fréchet distance, d = 2,048, N = 500", frechetDistance, 500, plain, 1e-3, peer{"torchmetrics", "torchmetrics_distance", 20}, peer{"pytorch-fid", "pytorch_fid_distance", 0})
	add("the same, N = 1,461", frechetDistance, 1461, plain, 1e-3, peer{"torchmetrics", "torchmetrics_distance", 4}, peer{"pytorch-fid", "pytorch_fid_distance", 0})
	add("render a Pendulum image", render, 50, plain, 0.02, peer{"Matplotlib", "render", 200}, peer{"the same, on one figure", "render_on_one_figure", 0})
	return append(all, work{title: "a warm notebook cell on a stored model", ours: warmCell, backends: networks, within: 1.5})
}

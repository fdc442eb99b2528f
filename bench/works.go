package main

import (
	"fmt"
	"slices"

	"cfrlab/lib/backend"
)

// work is one comparison.
type work struct {
	title string
	// ours runs our side. It writes its inputs into dir, where the peers find them.
	ours func(dir string, size int, on backend.Name) outcome
	// size is passed to ours: a number of images, or the side of one in pixels.
	size int
	// backends starts with the default one, which the targets are for.
	backends []backend.Name
	peers    []peer
	// tolerance bounds the relative distance between the two sides' outputs.
	tolerance float64
	// within is the target in seconds, for work with no peer.
	within float64
}

// peer is another library's side of a comparison.
type peer struct {
	name string
	// function names the function of peers/main.py that runs it.
	function string
	// target is how many times faster than the peer we aim to be. It is 0 where there is no target.
	target float64
}

// works lists the comparisons in the order of the table.
func works() []work {
	if *gpu {
		return gpuWorks()
	}
	cpus := []backend.Name{backend.Go, backend.CPU}
	cell := work{title: "a warm notebook cell on a stored model", ours: warmCell, backends: cpus, within: 1.5}
	return slices.Concat(networkWorks(cpus), plainWorks(), []work{cell})
}

// stepWorks compares a step of training at two sizes of batch.
func stepWorks(backends []backend.Name) []work {
	step := func(title string, batch int) work {
		return work{
			title:     title,
			ours:      trainingStep,
			size:      batch,
			backends:  backends,
			peers:     []peer{{name: "PyTorch", function: "training_step", target: 2}},
			tolerance: 1e-4,
		}
	}
	return []work{step("a `quick` training step, 32 images", 32), step("the same, 256 images", 256)}
}

// networkWorks lists the comparisons that run a network.
func networkWorks(backends []backend.Name) []work {
	grid := func(images int) work {
		return work{
			title:    fmt.Sprintf("the `quick` grid, N = %d", images),
			ours:     quickGrid,
			size:     images,
			backends: backends,
			peers:    []peer{{name: "PyTorch, imagecorruptions", function: "grid", target: 3}},
			// The two sides' corrupted pixels differ by up to one level in 255, which changes the distances.
			tolerance: 0.05,
		}
	}
	inception := work{
		title:    "InceptionV3, an image",
		ours:     inceptionImages,
		size:     48,
		backends: backends,
		peers: []peer{
			{name: "pytorch-fid", function: "inception", target: 2},
			{name: "the same, channels last", function: "inception_channels_last", target: 1},
		},
		tolerance: 1e-3,
	}
	return append(stepWorks(backends), grid(50), grid(500), inception)
}

// plainWorks lists the comparisons that run no network.
func plainWorks() []work {
	noBackend := []backend.Name{""}
	// Most corruptions are random, so the two sides compare only how far each one changes the pixels.
	const corruptionTolerance = 0.15
	inMemory := func(side int) work {
		return work{
			title:     fmt.Sprintf("80 corruptions of %d×%[1]d, one core", side),
			ours:      corruptions,
			size:      side,
			backends:  noBackend,
			peers:     []peer{{name: "imagecorruptions", function: "corruptions", target: 10}},
			tolerance: corruptionTolerance,
		}
	}
	files := work{
		title:     "the same from 20 PNG files to 1,600",
		ours:      corruptFiles,
		size:      20,
		backends:  noBackend,
		peers:     []peer{{name: "imagecorruptions", function: "corrupt_files", target: 4}},
		tolerance: corruptionTolerance,
	}
	distance := func(title string, images int, target float64) work {
		return work{
			title:    title,
			ours:     frechetDistance,
			size:     images,
			backends: noBackend,
			peers: []peer{
				{name: "torchmetrics", function: "torchmetrics_distance", target: target},
				{name: "pytorch-fid", function: "pytorch_fid_distance"},
			},
			tolerance: 1e-3,
		}
	}
	standard := work{
		title:     "the same, N = 50,000",
		ours:      frechetDistance,
		size:      50_000,
		backends:  noBackend,
		peers:     []peer{{name: "NumPy, by Cholesky's factor", function: "numpy_distance", target: 2}},
		tolerance: 1e-9,
	}
	rendering := work{
		title:    "render a Pendulum image",
		ours:     render,
		size:     50,
		backends: noBackend,
		peers: []peer{
			{name: "Matplotlib", function: "render", target: 200},
			{name: "the same, on one figure", function: "render_on_one_figure"},
		},
		tolerance: 0.02,
	}
	return []work{
		inMemory(96),
		inMemory(224),
		files,
		distance("Fréchet distance, d = 2,048, N = 500", 500, 20),
		distance("the same, N = 1,461", 1461, 4),
		standard,
		rendering,
	}
}

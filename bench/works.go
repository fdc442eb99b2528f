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
	alone := []work{
		{title: "the default Pendulum study, from an empty store", ours: defaultStudy, backends: cpus[:1], within: 30},
		{title: "a warm notebook cell on a stored model", ours: warmCell, backends: cpus[:1], within: 0.7},
	}
	return slices.Concat(modelWorks(cpus), extractorWorks(cpus), plainWorks(), alone)
}

// stepWorks compares a step of training at two sizes of batch.
func stepWorks(backends []backend.Name, peers ...peer) []work {
	step := func(title string, batch int) work {
		return work{
			title:     title,
			ours:      trainingStep,
			size:      batch,
			backends:  backends,
			peers:     peers,
			tolerance: 1e-4,
		}
	}
	return []work{step("a `quick` training step, 32 images", 32), step("a `quick` training step, 256 images", 256)}
}

// modelWorks lists the comparisons that run a generative model.
func modelWorks(backends []backend.Name) []work {
	grid := func(images int) work {
		return work{
			title:    fmt.Sprintf("the `quick` grid, N = %d", images),
			ours:     quickGrid,
			size:     images,
			backends: backends[:1],
			peers:    []peer{{name: "PyTorch, imagecorruptions", function: "grid", target: 3}},
			// The two sides' corrupted pixels differ by up to one level in 255, which changes the distances.
			tolerance: 0.05,
		}
	}
	photo := work{
		title:     "a `photo` training step, 32 pairs",
		ours:      photoStep,
		size:      32,
		backends:  backends[:1],
		peers:     []peer{{name: "`torch.compile`, channels last", function: "photo_step", target: 1.2}},
		tolerance: 1e-4,
	}
	fastest := peer{name: "`torch.compile`, ONNX Runtime, imagecorruptions", function: "photo_study", target: 2}
	study := work{
		title:     "a `photo` study from files, 800 steps and N = 100",
		ours:      photoStudy,
		size:      5,
		backends:  backends[:1],
		peers:     []peer{fastest},
		tolerance: 0.05,
	}
	steps := stepWorks(backends, peer{name: "`torch.compile`", function: "compiled_training_step", target: 2})
	return append(steps, photo, grid(50), grid(500), study)
}

// extractorWorks lists the comparisons that run a pretrained network.
func extractorWorks(backends []backend.Name) []work {
	const side = 224
	extractor := func(title, name string, side int, peers ...peer) work {
		return work{
			title:     title + ", an image",
			ours:      extraction(name, side),
			size:      48,
			backends:  backends[:1],
			peers:     peers,
			tolerance: 1e-4,
		}
	}
	runtime := func(target float64) peer { return peer{name: "ONNX Runtime", function: "onnx_runtime", target: target} }
	inception := extractor("InceptionV3", "inception", imageSide,
		runtime(1.2), peer{name: "pytorch-fid", function: "inception"})
	inception.backends = backends
	rounded := extractor("InceptionV3 in 16 bits", "inception-int16", imageSide,
		peer{name: "PyTorch in bfloat16", function: "bfloat16", target: 2})
	rounded.tolerance = 0.05 // bfloat16 rounds coarsely
	return []work{
		inception,
		rounded,
		extractor("ResNet-18", "resnet18", side, runtime(1)),
		extractor("DINOv2", "dinov2", side, runtime(1)),
	}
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
		title:     "`cfrlab fid` on two files of 50,000 × 2,048",
		ours:      distanceOfFiles,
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
		distance("Fréchet distance, N = 1,461", 1461, 4),
		standard,
		rendering,
	}
}

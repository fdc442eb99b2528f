package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"cfrlab/internal/cuda"
	"cfrlab/internal/doctor"
	"cfrlab/internal/engine"
	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/study"
)

// weightsVariable gives our side the file of Inception's weights. Without it they are the default ones.
const weightsVariable = "BENCH_INCEPTION"

// tf32Tolerance bounds the relative distance between two sides that each round their factors to 10 bits.
const tf32Tolerance = 0.05

// checkGPU checks the card's results, and times it beside PyTorch. It needs no network, no Go and no clone.
func checkGPU(python string) {
	start := time.Now()
	card := must(cuda.Find())
	dir := must(os.MkdirTemp("", "cfrlab-bench"))
	defer func() { _ = os.RemoveAll(dir) }()
	must(0, os.CopyFS(dir, peerFiles))
	script := filepath.Join(dir, "peers", "main.py")
	// No time depends on the weights, and seeded ones need no download.
	measure(dir, python, script, "seeded_inception", dir, "cpu")
	must(0, os.Setenv(weightsVariable, filepath.Join(dir, "inception.pth")))
	must(0, os.Setenv("CFRLAB_STORE", filepath.Join(dir, "store")))

	text := fmt.Sprintf("%s; %s\n\n%s\n", card.Name, hardware(), compareAll(python, script))
	text += "The `cuda` backend " + must(doctor.SelfTest(ctx, backend.CUDA)) + ".\n"
	text += rerun(dir) + "\n"
	fmt.Print(text)
	log.Printf("it all took %v", time.Since(start).Round(time.Second))
	const page = "docs/gpu.md"
	if _, noClone := os.Stat(page); noClone == nil && *only == "" && !*rehearsal {
		updatePage(page, text)
	}
}

// rerun trains a convolutional model twice. The second run loads the programs that the first has compiled.
func rerun(dir string) string {
	config := models.Config{Data: data, Profile: models.Photo, Backend: backend.CUDA, Steps: 10}
	var first, second *models.Model
	compiling := seconds(func() { first = must(models.Train(ctx, config)) })
	forget(dir, "model")
	loading := seconds(func() { second = must(models.Train(ctx, config)) })
	if !reflect.DeepEqual(first.Weights, second.Weights) {
		log.Fatal("two runs of the same training gave other weights")
	}
	const format = "Ten `photo` steps give the same weights twice, in %s with compiling and in %s from stored programs."
	return fmt.Sprintf(format, duration(compiling), duration(loading))
}

// gpuWorks needs only PyTorch and NumPy of its peers.
func gpuWorks() []work {
	both := []backend.Name{backend.CUDA, backend.TF32}
	inceptionCount, gridCount := 2000, 1000
	if *rehearsal {
		inceptionCount, gridCount = 4, 4
	}
	inception := work{
		title: "InceptionV3, an image", ours: extraction("inception", imageSide), size: inceptionCount,
		backends:  both,
		peers:     []peer{{name: "PyTorch", function: "bare_inception", target: 1}},
		tolerance: 1e-3,
	}
	grid := work{
		title: fmt.Sprintf("a part of SCM-VAE's `paper` grid, N = %d", gridCount),
		ours:  paperGrid, size: gridCount, backends: both,
		peers:     []peer{{name: "PyTorch, given the corrupted images", function: "paper_grid", target: 2}},
		tolerance: 0.01,
	}
	return append(stepWorks(both[:1], peer{name: "PyTorch", function: "training_step", target: 2}), inception, grid)
}

// paperKinds draw nothing at random, so that the peer can be given the very images that the study makes.
func paperKinds() []corrupt.Kind {
	if *rehearsal {
		return must(corrupt.Named("contrast"))
	}
	return must(corrupt.Named(deterministicKinds...))
}

// paperGrid times cells of a study at the authors' size. Its outputs are their distances.
// The model trains for only a few steps, because the time of the grid does not depend on the weights.
func paperGrid(dir string, n int, on backend.Name) outcome {
	const severity = 5
	weights := os.Getenv(weightsVariable)
	must(0, os.WriteFile(filepath.Join(dir, "weights"), []byte(weights), 0o666))
	config := study.Config{
		Train:       models.Config{Data: data, Profile: models.Paper, Backend: on, Steps: 20},
		Features:    must(features.OpenInception(ctx, weights, on)),
		Images:      n,
		Corruptions: paperKinds(),
		Severities:  []int{severity},
	}
	export(dir, "model", must(models.Train(ctx, config.Train)).Weights)
	images := sample(dir, n, imageSide)
	for i, kind := range config.Corruptions {
		corrupted := must(corrupt.Images(ctx, images, kind.Name, severity))
		save(dir, fmt.Sprint("cell", i), engine.Pack(corrupted, n, imageSide, imageSide))
	}

	var result outcome
	for _, row := range must(study.Run(ctx, config)).Rows { // which also compiles, and stores the model's card
		result.Values = append(result.Values, row.Distance)
	}
	forget(dir, "cell")
	result.Seconds = seconds(func() { must(study.Run(ctx, config)) })
	return result
}

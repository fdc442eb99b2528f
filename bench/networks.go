package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/inception"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
	"cfrlab/lib/study"
)

// export gives the peer a network's weights.
func export(dir, prefix string, weights params.Weights) {
	for path, array := range weights {
		name := strings.ReplaceAll(strings.TrimPrefix(path, "/network"), "/", ".")
		save(dir, prefix+name, array.Tensor())
	}
}

// forget deletes one kind of entry from the store, so that the next run computes it again.
func forget(dir, kind string) {
	must(0, os.RemoveAll(filepath.Join(dir, "store", kind)))
}

// trainingStep times one step of training on Pendulum. Its outputs are the terms of the loss on one batch.
func trainingStep(dir string, batch int, on backend.Name) outcome {
	timedImages := 32_000
	if *rehearsal {
		timedImages = 2000
	}
	return timeStep(dir, models.Config{Data: data, Backend: on, Batch: batch}, timedImages)
}

// timeStep subtracts the time of a short run from that of a long one, so reading images counts and compiling does not.
func timeStep(dir string, config models.Config, timedImages int) outcome {
	config.Steps = 3
	m := must(models.Train(ctx, config))
	export(dir, "model", m.Weights)
	terms := lossTerms(dir, m)

	train := func(steps int) float64 {
		forget(dir, "model")
		config.Steps = steps
		return seconds(func() { must(models.Train(ctx, config)) })
	}
	const shortSteps = 5
	timedSteps := timedImages / config.Batch
	long := train(shortSteps + timedSteps)
	short := train(shortSteps)
	return outcome{Values: terms, Seconds: (long - short) / float64(timedSteps)}
}

// lossTerms returns the terms of m's loss on a batch of test images, and saves that batch for the peer.
func lossTerms(dir string, m *models.Model) []float64 {
	const mostDraws = 20_000
	set, batch := m.Config.Data, m.Config.Batch
	rows := make([][]float32, batch)
	for i, row := range dataset.Labels(set, dataset.Select(set, dataset.Test, batch)) {
		for _, label := range row {
			rows[i] = append(rows[i], float32(label))
		}
	}
	save(dir, "labels", tensors.FromValue(rows))
	images := engine.Pack(sampleOf(set, dir, batch, imageSide), batch, imageSide, imageSide)

	network := must(m.Computation())
	loss := engine.NewFunction(m.Backend, m.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		pixels, labels := engine.Unit(in[0]), in[1]
		// The peer, too, uses 1 for every random draw.
		draws := graph.Ones(labels.Graph(), shapes.Make(labels.DType(), batch, mostDraws))
		var values []*graph.Node
		for _, term := range network.Loss(s, neural.NewBatch(pixels, labels, draws, nil)) {
			values = append(values, term.Value)
		}
		return graph.Reshape(graph.Stack(values, 0), 1, -1)
	})
	return must(loss.Rows(ctx, 1, images, tensors.FromValue(rows)))[0]
}

// deterministicKinds are the corruptions that draw nothing at random, so both sides get the same distances.
var deterministicKinds = []string{"defocus_blur", "zoom_blur", "brightness", "contrast", "pixelate"}

// quickGrid times a study of a trained model on n images.
// Its outputs are the distances under the deterministic corruptions at severity 3.
func quickGrid(dir string, n int, on backend.Name) outcome {
	sample(dir, n, imageSide)
	config := study.Config{Train: models.Config{Data: data, Backend: on, Steps: 300}, Images: n}
	tuned := must(features.Tune(ctx, data, on))
	export(dir, "model", must(models.Train(ctx, config.Train)).Weights)
	export(dir, "tuned", tuned.Trained.Weights)

	result := outcome{Values: deterministicDistances(config)}
	result.Seconds = timed(func() {
		forget(dir, "cell")
		must(study.Run(ctx, config))
	})
	return result
}

// deterministicDistances returns those of a study under the [deterministicKinds] at severity 3.
func deterministicDistances(config study.Config) (distances []float64) {
	config.Severities = []int{3}
	for _, row := range must(study.Run(ctx, config)).Rows {
		if slices.Contains(deterministicKinds, row.Corruption) {
			distances = append(distances, row.Distance)
		}
	}
	return distances
}

// extraction returns our side of a pretrained extractor, on images of the given side.
// It times one image, as the mean over n. Its outputs are the features of the first four.
func extraction(name string, side int) func(dir string, n int, on backend.Name) outcome {
	return func(dir string, n int, on backend.Name) outcome {
		must(0, os.WriteFile(filepath.Join(dir, "extractor"), []byte(name), 0o666))
		choice := features.Choice{Name: name}
		if strings.HasPrefix(name, "inception") {
			choice.Weights = must(inception.Find(ctx, os.Getenv(weightsVariable))).Path
			must(0, os.WriteFile(filepath.Join(dir, "weights"), []byte(choice.Weights), 0o666))
		}
		images := must(dataset.Images(ctx, data, dataset.Select(data, dataset.Train, n)))
		for i, image := range images {
			images[i] = image.Fit(side, side)
		}
		save(dir, "images", engine.Pack(images, n, side, side))

		network := must(choice.Open(ctx, nil, on))
		extractBatch := func(batch *tensors.Tensor, _, count int) ([][]float64, error) {
			return network.Extract(ctx, batch, count)
		}
		extractAll := func() [][]float64 { return must(engine.Apply(ctx, images, side, side, extractBatch)) }
		return outcome{
			Values:  slices.Concat(extractAll()[:4]...),
			Seconds: timed(func() { extractAll() }) / float64(n),
		}
	}
}

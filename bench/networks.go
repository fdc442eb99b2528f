package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/datasets/pendulum"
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
		save(dir, prefix+strings.ReplaceAll(strings.TrimPrefix(path, "/network"), "/", "."), array.Tensor())
	}
}

func forget(dir string, kinds ...string) {
	for _, kind := range kinds {
		must(0, os.RemoveAll(filepath.Join(dir, "store", kind)))
	}
}

// trainingStep times whole runs of two lengths, so that reading images counts and compiling does not. Its outputs are the loss terms.
func trainingStep(dir string, batch int, on backend.Name) (o outcome) {
	config := models.Config{Data: data, Backend: on, Batch: batch, Steps: 3}
	m := must(models.Train(ctx, config))
	export(dir, "model", m.Weights)
	var labels [][]float32
	for _, row := range dataset.Labels(data, dataset.Select(data, dataset.Test, batch)) {
		labels = append(labels, []float32{float32(row[0]), float32(row[1]), float32(row[2]), float32(row[3])})
	}
	save(dir, "labels", tensors.FromValue(labels))
	o.Values = must(engine.NewFunction(on, m.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		var values []*graph.Node
		for _, term := range must(m.Computation()).Sampler.Loss(s, neural.NewBatch(engine.Unit(in[0]), in[1], graph.OnesLike(in[1]), nil)) {
			values = append(values, term.Value)
		}
		return graph.Reshape(graph.Stack(values, 0), 1, -1)
	}).Rows(ctx, 1, engine.Pack(sample(dir, batch, 96), batch, 96, 96), tensors.FromValue(labels)))[0]

	run := func(steps int) float64 {
		forget(dir, "model")
		start := time.Now()
		config.Steps = steps
		must(models.Train(ctx, config))
		return time.Since(start).Seconds()
	}
	steps := 16_000 / batch
	o.Seconds = (run(5+steps) - run(5)) / float64(steps)
	return o
}

// quickGrid's outputs are the distances under the corruptions that draw nothing at random.
func quickGrid(dir string, n int, on backend.Name) (o outcome) {
	sample(dir, n, 96)
	config := study.Config{Train: models.Config{Data: data, Backend: on, Steps: 300}, Images: n}
	tuned := must(features.Tune(ctx, data, on))
	export(dir, "model", must(models.Train(ctx, config.Train)).Weights)
	export(dir, "tuned", tuned.Trained.Weights)
	first := config
	first.Severities = []int{3}
	for _, r := range must(study.Run(ctx, first)).Rows {
		if slices.Contains([]string{"defocus_blur", "zoom_blur", "brightness", "contrast", "pixelate"}, r.Corruption) {
			o.Values = append(o.Values, r.Distance)
		}
	}
	o.Seconds = timed(func() {
		forget(dir, "cell")
		must(study.Run(ctx, config))
	})
	return o
}

func inceptionImages(dir string, n int, on backend.Name) outcome {
	must(0, os.WriteFile(filepath.Join(dir, "weights"), []byte(must(inception.Find(ctx, "")).Path), 0o666))
	images := must(dataset.Images(ctx, data, dataset.Select(data, dataset.Train, n)))
	save(dir, "images", engine.Pack(images, n, 96, 96))
	network := must(features.OpenInception(ctx, "", on))
	all := func() [][]float64 {
		return must(engine.Apply(ctx, images, 96, 96, func(batch *tensors.Tensor, _, n int) ([][]float64, error) { return network.Extract(ctx, batch, n) }))
	}
	return outcome{Values: slices.Concat(all()[:4]...), Seconds: timed(func() { all() }) / float64(n)}
}

// paperGrid trains only a little, which changes nothing in the time of the grid.
func paperGrid(_ string, _ int, on backend.Name) outcome {
	config := study.Config{Train: models.Config{Data: must(pendulum.New(0)), Profile: models.Paper, Backend: on, Steps: 20}}
	warm := config
	warm.Severities, warm.Images = []int{1}, 500
	must(study.Run(ctx, warm))
	start := time.Now()
	must(study.Run(ctx, config))
	return outcome{Seconds: time.Since(start).Seconds()}
}

// warmCell edits a cell that draws counterfactuals, and takes the mean time. GoNB's clock has whole seconds, so it edits often.
func warmCell(dir string, _ int, on backend.Name) outcome {
	const source = `import ("cfrlab/datasets/pendulum"; "cfrlab/lib/chart"; "cfrlab/lib/dataset"; "cfrlab/lib/models"; "cfrlab/lib/nb")
%%%%
ctx, data := nb.Context(), nb.Must(pendulum.New(1))
m := nb.Must(models.Train(ctx, models.Config{Data: data, Steps: 20}))
nb.Show(chart.Images("", nil, chart.Row{"", nb.Must(m.Counterfactual(ctx, nb.Must(dataset.Sample(ctx, data, 6)), dataset.Do{"light": 0.%02d}))}))`
	const edits = 15
	var cells []any
	for k := range 1 + edits {
		cells = append(cells, map[string]any{"cell_type": "code", "source": fmt.Sprintf(source, k), "metadata": struct{}{}, "outputs": []any{}, "execution_count": nil})
	}
	path := filepath.Join(dir, "cell.ipynb")
	must(0, os.WriteFile(path, must(json.Marshal(map[string]any{"nbformat": 4, "nbformat_minor": 4, "metadata": struct{}{}, "cells": cells})), 0o666))
	must(exec.Command("bin/cfrlab", "check", "--save", "--backend", string(on), path).Output())
	var ran struct {
		Cells []struct {
			Metadata struct{ Execution map[string]time.Time }
		}
	}
	must(0, json.Unmarshal(must(os.ReadFile(path)), &ran))
	first, last := ran.Cells[1].Metadata.Execution["iopub.status.busy"], ran.Cells[edits].Metadata.Execution["iopub.status.idle"]
	return outcome{Seconds: last.Sub(first).Seconds() / edits}
}

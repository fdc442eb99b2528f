package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"cfrlab/internal/engine"
	"cfrlab/lib/attack"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/onnx"
	"cfrlab/lib/picture"
	"cfrlab/lib/program"
	"cfrlab/lib/study"
)

const (
	vaeScript     = "bench/peers/causal_vae.py"
	outsideScript = "bench/peers/outside.py"
	outsideImages = 100
	// outsideTolerance is the largest relative difference of two figures that should be the same.
	outsideTolerance = 0.01
)

// outsideBench measures a causal VAE that is written in PyTorch: as a program, as ONNX, and wholly in Python.
type outsideBench struct {
	python string
	dir    string // holds the data, the model and the store
}

// outside fails unless the three ways agree. It keeps the trained model in dir, if one is given.
func outside(python, dir string) {
	if dir == "" {
		dir = must(os.MkdirTemp("", "cfrlab-bench"))
		defer func() { _ = os.RemoveAll(dir) }()
	}
	b := outsideBench{python: python, dir: dir}
	must(0, os.Setenv("CFRLAB_STORE", filepath.Join(dir, "store")))
	must(0, os.Setenv("OMP_NUM_THREADS", "1"))
	must(0, os.Setenv("PYTHONDONTWRITEBYTECODE", "1"))
	b.train()
	fmt.Println(hardware())
	b.compareGrids()
	b.attack()
	b.time()
}

func (b outsideBench) train() {
	if _, err := os.Stat(filepath.Join(b.dir, "vae.onnx")); err == nil {
		return
	}
	folder := filepath.Join(b.dir, "data")
	must(0, dataset.Export(ctx, data, folder))
	if output, err := exec.Command(b.python, vaeScript, "train", folder, b.dir).CombinedOutput(); err != nil {
		log.Panicf("training failed: %v\n%s", err, output)
	}
}

func (b outsideBench) open(on backend.Name) *onnx.Model {
	file := onnx.File{Path: filepath.Join(b.dir, "vae.onnx"), Name: "onnx", Data: data, Backend: on}
	return must(onnx.Open(ctx, file))
}

// peer returns the figures of a function of peers/outside.py.
func (b outsideBench) peer(function string) map[string]float64 {
	return measure(b.dir, b.python, outsideScript, function, b.dir).Parts
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func (b outsideBench) compareGrids() {
	served := program.New("program", shellQuote(b.python)+" "+vaeScript+" serve "+shellQuote(b.dir), data)
	defer served.Close()
	config := study.Config{
		Train: models.Config{Data: data, Backend: backend.Go}, Own: []models.Generator{served, b.open(backend.Go)},
		Images: outsideImages, Severities: []int{2, 5},
	}
	forget(b.dir, "cell")
	results := must(study.Run(ctx, config))
	distances := map[string]map[string]float64{"program": {}, "onnx": {}}
	for _, row := range results.Rows {
		distances[row.Model][fmt.Sprint(row.Intervention, " ", row.Corruption, " ", row.Severity)] = row.Distance
	}
	for _, card := range results.Cards {
		if card.Collapsed {
			log.Panicf("%s has collapsed, so its distances mean nothing", card.Model)
		}
	}
	b.saveCells(config)
	export(b.dir, "tuned", must(features.Tune(ctx, data, backend.Go)).Trained.Weights)
	inPython := b.peer("grid")

	fmt.Printf("\n| %d figures | differ by at most |\n|---|---|\n", len(inPython))
	agree("distances: ONNX and the program", distances["onnx"], distances["program"])
	agree("distances: ONNX and Python", distances["onnx"], inPython)
	agree("distances: the program and Python", distances["program"], inPython)
}

// saveCells writes the clean and the corrupted images of a study.
func (b outsideBench) saveCells(config study.Config) {
	plan, info := must(config.Plan(ctx)), data.Info()
	images := must(dataset.Images(ctx, data, plan.Items))
	save(b.dir, "images", engine.Pack(images, len(images), info.W, info.H))
	cells := filepath.Join(b.dir, "cells")
	must(0, os.MkdirAll(cells, 0o777))
	for _, kind := range plan.Corruptions {
		for _, severity := range plan.Severities {
			var corrupted []*picture.Image
			for k, image := range images {
				name := data.Item(plan.Items[k]).Name
				corrupted = append(corrupted, must(kind.Apply(ctx, image, severity, plan.Seeds[0], name)))
			}
			save(cells, fmt.Sprint(kind.Name, " ", severity), engine.Pack(corrupted, len(images), info.W, info.H))
		}
	}
}

// agree prints a row with the largest relative difference of two sets of figures, and fails if it is too large.
func agree(title string, ours, theirs map[string]float64) {
	if len(ours) != len(theirs) || len(ours) == 0 {
		log.Panicf("%s: there are %d and %d figures", title, len(ours), len(theirs))
	}
	worst := 0.0
	for name, value := range ours {
		gap := math.Abs(value/theirs[name] - 1)
		if !(gap <= outsideTolerance) {
			log.Panicf("%s: %s is %v and %v", title, name, value, theirs[name])
		}
		worst = max(worst, gap)
	}
	fmt.Printf("| %s | %.0e |\n", title, worst)
}

// attack perturbs images by one grey level, and has PyTorch confirm how far their reconstructions move.
func (b outsideBench) attack() {
	info := data.Info()
	attacker := must(attack.New(b.open(backend.Go)))
	perturbed, damage, err := attacker.Batch(ctx, b.batch(), nil, margin.Level(3*info.W*info.H))
	must(0, err)
	save(b.dir, "perturbed", perturbed)
	ours := map[string]float64{}
	for i, distance := range damage {
		ours[strconv.Itoa(i)] = distance
	}
	agree(fmt.Sprintf("an attack's damage to %d images: ONNX and PyTorch", len(ours)), ours, b.peer("damage"))
	fmt.Printf("\nThe attack moves a reconstruction by a median of %.1f times its own norm.\n",
		margin.Median(damage)/margin.Level(3*info.W*info.H))
}

// batch is the first of the images that saveCells wrote.
func (b outsideBench) batch() []*picture.Image {
	return must(dataset.Sample(ctx, data, outsideImages))[:engine.BatchSize]
}

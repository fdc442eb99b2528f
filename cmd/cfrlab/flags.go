package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/datasets"
	"cfrlab/datasets/graphs"
	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/frechet"
	"cfrlab/lib/models"
	"cfrlab/lib/study"
)

func addBackendFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "backend", "", "cuda, cpu or go (default CFRLAB_BACKEND, else cuda with a GPU, else the faster of the others)")
}

// dataFlags choose a data set.
type dataFlags struct {
	name, truth string
	noise       float64
}

func (f *dataFlags) addNoise(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.noise, "noise", 1, "scale of the effects' own noise; 0 is a set as published, and the default of the paper profile")
}

func (f *dataFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "dataset", "pendulum", "data set: "+strings.Join(datasets.Names(), ", "))
	cmd.Flags().StringVar(&f.truth, "truth", "", "graph that a scene is rendered from")
	f.addNoise(cmd)
}

func (f *dataFlags) open() (_ dataset.Set, err error) {
	options := datasets.Options{Noise: &f.noise}
	if f.truth != "" {
		if options.Truth, err = graphs.Open(f.truth); err != nil {
			return nil, err
		}
	}
	return datasets.Open(f.name, options)
}

// trainFlags choose a model.
type trainFlags struct {
	dataFlags
	graph, model, profile, backend, layer, edges string
	seed                                         int64
	steps, batch, free                           int
	changed                                      func(flag string) bool
}

func (f *trainFlags) add(cmd *cobra.Command, modelUsage string) {
	f.dataFlags.add(cmd)
	addBackendFlag(cmd, &f.backend)
	cmd.Flags().StringVar(&f.model, "model", models.Names()[0], modelUsage+": "+strings.Join(models.Names(), ", "))
	cmd.Flags().StringVar(&f.profile, "profile", "quick", "size of the networks: quick, or paper")
	cmd.Flags().Int64Var(&f.seed, "seed", 0, "seed of all that is random")
	cmd.Flags().StringVar(&f.layer, "layer", "", "causal layer: own or general (default the model's own)")
	cmd.Flags().StringVar(&f.edges, "edges", "", "edge weights: unit, given, learned or discovered (default the model's own)")
	cmd.Flags().IntVar(&f.free, "free", 0, "latents for what the labels do not cover (default the data set's)")
	cmd.Flags().IntVar(&f.batch, "batch", 0, "images in a training step (default the profile's)")
	f.changed = cmd.Flags().Changed
	cmd.Flags().IntVar(&f.steps, "steps", 0, "training steps (default the profile's)")
}

func (f *trainFlags) addGraph(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.graph, "graph", "", "graph file or built-in name (default the data set's own); with no --truth, a scene is rendered from it")
}

func (f trainFlags) config() (c models.Config, err error) {
	if strings.EqualFold(f.name, "scene") && f.truth == "" {
		f.truth, f.graph = f.graph, ""
	}
	if strings.EqualFold(f.profile, models.Paper) && !strings.EqualFold(f.name, "scene") && !f.changed("noise") {
		f.noise = 0 // as published
	}
	c = models.Config{
		Model: f.model, Profile: f.profile, Seed: f.seed, Backend: backend.Name(f.backend),
		Layer: f.layer, Edges: f.edges, Steps: f.steps, Batch: f.batch,
	}
	if f.changed("free") {
		c.Free = &f.free
	}
	if c.Data, err = f.open(); err == nil && f.graph != "" {
		c.Graph, err = graphs.Open(f.graph)
	}
	return c, err
}

// corruptionFlags choose the cells of the grid.
type corruptionFlags struct {
	kinds      []string
	severities []int
}

func (f *corruptionFlags) add(cmd *cobra.Command, kinds ...string) {
	usage := "corruptions by name, or noise, or all"
	if kinds == nil {
		usage += " (default the papers' 16)"
	}
	cmd.Flags().StringSliceVar(&f.kinds, "kind", kinds, usage)
	cmd.Flags().IntSliceVar(&f.severities, "severity", nil, "severities from 1 to 5 (default all)")
}

// studyFlags choose what is measured.
type studyFlags struct {
	trainFlags
	grid          corruptionFlags
	extractor     string
	seeds, images int
	c             float64
}

func (f *studyFlags) add(cmd *cobra.Command, modelUsage string, seeds int, kinds ...string) {
	f.trainFlags.add(cmd, modelUsage)
	f.grid.add(cmd, kinds...)
	cmd.Flags().StringVar(&f.extractor, "features", "tuned", "feature extractor: "+strings.Join(features.Names(), ", "))
	cmd.Flags().IntVar(&f.seeds, "seeds", seeds, "number of seeds, counting up from --seed")
	cmd.Flags().IntVar(&f.images, "images", 0, "number of test images (default 500; in the paper profile, all)")
	cmd.Flags().Float64Var(&f.c, "c", 0, "value that each variable is set to, in normalised units")
}

// config finds mistakes now, not after minutes of training, and makes the folder out if one is named.
func (f *studyFlags) config(cmd *cobra.Command, out string) (c study.Config, err error) {
	switch {
	case f.seeds < 1:
		return c, fmt.Errorf("--seeds must be at least 1, not %d", f.seeds)
	case cmd.Flags().Changed("images") && f.images < 2:
		return c, frechet.TooFew(f.images)
	}
	c = study.Config{Models: strings.Split(f.model, ","), Seeds: f.seeds, Images: f.images, C: f.c, Severities: f.grid.severities}
	if c.Train, err = f.trainFlags.config(); err != nil {
		return c, err
	}
	if c.Corruptions, err = corrupt.Named(f.grid.kinds...); err != nil {
		return c, err
	}
	if err = c.Check(); err == nil && out != "" {
		err = os.MkdirAll(out, 0o777)
	}
	if err == nil && cmd.Flags().Changed("features") {
		c.Features, err = features.Open(cmd.Context(), f.extractor, c.Train.Data, c.Train.Backend)
	}
	return c, err
}

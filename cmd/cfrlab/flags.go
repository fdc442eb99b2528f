package main

import (
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/datasets"
	"cfrlab/datasets/graphs"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
)

func addBackendFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "backend", "", "cuda, cpu or go (default CFRLAB_BACKEND, else cuda with a GPU, else the faster of the others)")
}

// dataFlags choose a data set and where networks run.
type dataFlags struct {
	name, backend string
	noise         float64
}

func (f *dataFlags) addNoise(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.noise, "noise", 1, "scale of the effects' own noise; 0 is the published set")
}

func (f *dataFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "dataset", "pendulum", "data set: "+strings.Join(datasets.Names(), ", "))
	addBackendFlag(cmd, &f.backend)
	f.addNoise(cmd)
}

func (f *dataFlags) open() (dataset.Set, error) {
	return datasets.Open(f.name, datasets.Options{Noise: &f.noise})
}

// trainFlags choose a model.
type trainFlags struct {
	dataFlags
	graph, model, profile string
	seed                  int64
	steps                 int
}

func (f *trainFlags) add(cmd *cobra.Command, modelUsage string) {
	f.dataFlags.add(cmd)
	cmd.Flags().StringVar(&f.graph, "graph", "", "graph file or built-in name (default the data set's own)")
	cmd.Flags().StringVar(&f.model, "model", models.Names()[0], modelUsage+": "+strings.Join(models.Names(), ", "))
	cmd.Flags().StringVar(&f.profile, "profile", "quick", "size of the networks: quick")
	cmd.Flags().Int64Var(&f.seed, "seed", 0, "seed of all that is random")
	cmd.Flags().IntVar(&f.steps, "steps", 0, "training steps (default the profile's)")
}

func (f *trainFlags) config() (c models.Config, err error) {
	c = models.Config{Model: f.model, Profile: f.profile, Seed: f.seed, Steps: f.steps, Backend: backend.Name(f.backend)}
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

func (f *corruptionFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.kinds, "kind", nil, "corruptions by name, or noise, or all (default the papers' 16)")
	cmd.Flags().IntSliceVar(&f.severities, "severity", nil, "severities from 1 to 5 (default all)")
}

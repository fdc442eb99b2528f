package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/datasets"
	"cfrlab/datasets/folder"
	"cfrlab/datasets/graphs"
	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/frechet"
	"cfrlab/lib/inception"
	"cfrlab/lib/metric"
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
	folder      folder.Options
	cmd         *cobra.Command
}

// addOptions adds the flags that shape a set, and not those that name it.
func (f *dataFlags) addOptions(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().IntVar(&f.folder.Side, "size", 0, "longer side that a folder's images are resized to (default their own, up to 128)")
	cmd.Flags().BoolVar(&f.folder.SkipMissing, "skip-missing", false, "leave out, and list, the rows of a folder's labels that lack an image or a label")
	cmd.Flags().Float64Var(&f.noise, "noise", 1, "scale of the effects' own noise; 0 is a set as published, and the default of the paper profile")
}

func (f *dataFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "dataset", "pendulum", "data set: "+strings.Join(datasets.Names(), ", ")+", or a folder of CelebA, Morpho-MNIST, or images with a labels.csv")
	cmd.Flags().StringVar(&f.truth, "truth", "", "graph that a scene is rendered from")
	f.addOptions(cmd)
}

// open takes the graphs that will be tried, which choose the variables of a folder.
func (f *dataFlags) open(tried ...*dag.Graph) (_ dataset.Set, err error) {
	options := datasets.Options{Folder: f.folder}
	if options.Folder.Graphs = tried; datasets.Builtin(f.name) || f.changed("noise") {
		options.Noise = &f.noise
	}
	if f.truth != "" {
		if options.Truth, err = graphs.Open(f.truth); err != nil {
			return nil, err
		}
	}
	set, err := datasets.Load(f.cmd.Context(), f.name, options)
	if err != nil {
		return nil, err
	}
	markInputs(f.cmd, f.truth)
	f.cmd.SetContext(dataset.WithInputs(f.cmd.Context(), set))
	return set, nil
}

func (f *dataFlags) changed(flag string) bool { return f.cmd.Flags().Changed(flag) }

// openUnder is open for the graph that a flag names, if it names one. A scene with no truth is rendered from it.
func (f dataFlags) openUnder(graph string, tried ...*dag.Graph) (set dataset.Set, g *dag.Graph, err error) {
	if strings.EqualFold(f.name, "scene") && f.truth == "" {
		f.truth, graph = graph, ""
	}
	if graph != "" {
		if g, err = graphs.Open(graph); err != nil {
			return nil, nil, err
		}
		markInputs(f.cmd, graph)
		tried = append(tried, g)
	}
	set, err = f.open(tried...)
	return set, g, err
}

// trainFlags choose a model.
type trainFlags struct {
	dataFlags
	graph, model, profile, backend, layer, edges string
	lipschitz                                    []string
	seed                                         int64
	steps, batch, free                           int
}

func (f *trainFlags) add(cmd *cobra.Command, modelUsage string) {
	f.dataFlags.add(cmd)
	addBackendFlag(cmd, &f.backend)
	cmd.Flags().StringVar(&f.model, "model", models.Names()[0], modelUsage+": "+strings.Join(models.Names(), ", "))
	cmd.Flags().StringVar(&f.profile, "profile", "quick", "size of the networks: quick, or paper")
	cmd.Flags().Int64Var(&f.seed, "seed", 0, "seed of all that is random")
	cmd.Flags().StringVar(&f.layer, "layer", "", "causal layer: own, general or linear (default the model's own)")
	cmd.Flags().StringVar(&f.edges, "edges", "", "edge weights: unit, given, learned or discovered (default the model's own)")
	cmd.Flags().IntVar(&f.free, "free", 0, "latents for what the labels do not cover (default the data set's)")
	cmd.Flags().StringSliceVar(&f.lipschitz, "lipschitz", nil, "hold a VAE's networks to constants: default, or any of a=,b=,beta= and a fixed sigma= or a learned one's c=")
	cmd.Flags().IntVar(&f.batch, "batch", 0, "images in a training step (default the profile's)")
	cmd.Flags().IntVar(&f.steps, "steps", 0, "training steps (default the profile's)")
}

func (f *trainFlags) addGraph(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.graph, "graph", "", "graph file or built-in name (default the data set's own); with no --truth, a scene is rendered from it")
}

func (f trainFlags) config(tried ...*dag.Graph) (c models.Config, err error) {
	profile, err := models.Profile(f.profile).Resolve()
	if err != nil {
		return c, err
	}
	if profile.Defaults().Published && !strings.EqualFold(f.name, "scene") && !f.changed("noise") {
		f.noise = 0 // as published
	}
	c = models.Config{
		Model: f.model, Profile: profile, Seed: f.seed, Backend: backend.Name(f.backend),
		Layer: models.Layer(f.layer), Edges: models.Edges(f.edges), Steps: f.steps, Batch: f.batch,
	}
	if f.changed("free") {
		c.Free = &f.free
	}
	if c.Lipschitz, err = parseLipschitz(f.lipschitz); err == nil {
		c.Data, c.Graph, err = f.openUnder(f.graph, tried...)
	}
	return c, err
}

func parseLipschitz(settings []string) (l *models.Lipschitz, err error) {
	for _, setting := range settings {
		if l = cmp.Or(l, new(models.Lipschitz)); setting == "default" {
			continue
		}
		name, text, _ := strings.Cut(setting, "=")
		field := map[string]*float64{"a": &l.A, "b": &l.B, "c": &l.C, "beta": &l.Beta, "sigma": &l.Sigma}[strings.TrimSpace(name)]
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if field == nil || err != nil || value <= 0 {
			return nil, fmt.Errorf("--lipschitz takes default, or a, b, c, beta or sigma with a value above 0, as in a=100,b=0.3; not %q", setting)
		}
		*field = value
	}
	return l, nil
}

// corruptionFlags choose the cells of the grid.
type corruptionFlags struct {
	kinds      []string
	severities []int
}

func (f *corruptionFlags) add(cmd *cobra.Command, kinds ...string) {
	usage := "corruptions by name, or noise, or all; in a study, also attack"
	if kinds == nil {
		usage += " (default the papers' 16)"
	}
	cmd.Flags().StringSliceVar(&f.kinds, "kind", kinds, usage)
	cmd.Flags().IntSliceVar(&f.severities, "severity", nil, "severities from 1 to 5 (default all)")
}

func addExtractorFlags(cmd *cobra.Command, choice *features.Choice, name, usage string) {
	cmd.Flags().StringVar(&choice.Name, "features", name, "feature extractor: "+strings.Join(features.Names(), ", ")+usage)
	cmd.Flags().StringVar(&choice.Weights, "weights", "", "Inception's weights: a .safetensors or PyTorch file, or a Hugging Face repository (default "+inception.Default+")")
}

// studyFlags choose what is measured.
type studyFlags struct {
	trainFlags
	grid          corruptionFlags
	extractor     features.Choice
	metric        string
	seeds, images int
	c             []float64
}

func (f *studyFlags) add(cmd *cobra.Command, modelUsage string, seeds int, kinds ...string) {
	f.trainFlags.add(cmd, modelUsage)
	f.grid.add(cmd, kinds...)
	addExtractorFlags(cmd, &f.extractor, "", " (default tuned; in the paper profile, inception-tuned)")
	cmd.Flags().StringVar(&f.metric, "metric", "frechet", "distance between features: frechet, kid or paired")
	cmd.Flags().IntVar(&f.seeds, "seeds", seeds, "number of seeds, counting up from --seed")
	cmd.Flags().IntVar(&f.images, "images", 0, "number of test images (default 500; in the paper profile, all)")
	cmd.Flags().Float64SliceVar(&f.c, "c", nil, "values that each variable is set to, in normalised units (default 0; with a yes/no variable, 0.8)")
}

func (f *studyFlags) config(tried ...*dag.Graph) (c study.Config, err error) {
	switch {
	case f.seeds < 1:
		return c, fmt.Errorf("--seeds must be at least 1, not %d", f.seeds)
	case f.changed("images") && f.images < 2:
		return c, frechet.TooFew(f.images)
	}
	c = study.Config{
		Models: strings.Split(f.model, ","), Seeds: f.seeds, Images: f.images, C: f.c, Severities: f.grid.severities,
		Extractor: f.extractor, Metric: metric.Metric(f.metric),
	}
	if c.Train, err = f.trainFlags.config(tried...); err != nil {
		return c, err
	}
	markInputs(f.cmd, f.extractor.Weights)
	c.Corruptions, err = corrupt.Named(f.grid.kinds...)
	return c, err
}

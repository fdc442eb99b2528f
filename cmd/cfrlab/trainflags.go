package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cfrlab/datasets/graphs"
	"cfrlab/lib/backend"
	"cfrlab/lib/dag"
	"cfrlab/lib/models"
)

func addBackendFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "backend", "",
		"cuda, cuda-tf32, cpu or go (default CFRLAB_BACKEND, else cuda with a GPU, else the faster on the CPU)")
}

// networkFlags shape a model that is trained here. A --variant takes them too.
type networkFlags struct {
	profile, layer, edges string
	lipschitz, augment    []string
	steps, batch, free    int
	rate, smooth          float64
	set                   *pflag.FlagSet
}

// trainingOnly lists the flags that do nothing unless a model is trained. --profile also sets a study's defaults.
var trainingOnly = []string{"layer", "edges", "free", "lipschitz", "augment", "smooth", "steps", "batch", "rate"}

func (f *networkFlags) add(flags *pflag.FlagSet) {
	f.set = flags
	flags.StringVar(&f.profile, "profile", "", fmt.Sprintf(
		"the networks: one of %v (default photo for data with free latents, otherwise quick)", models.Profiles()))
	flags.StringVar(&f.layer, "layer", "", "causal layer: own, general or linear (default the model's own)")
	flags.StringVar(&f.edges, "edges", "",
		"edge weights: unit, given, learned or discovered (default the model's own)")
	flags.IntVar(&f.free, "free", 0, "latents for what the labels do not cover (default the data set's)")
	flags.StringSliceVar(&f.lipschitz, "lipschitz", nil,
		"hold a VAE's networks to constants: default, or any of a=,b=,beta= and a fixed sigma= or a learned one's c=")
	flags.StringSliceVar(&f.augment, "augment", nil,
		"train on corrupted images: generic, papers (their 16), all, noise, or the names of corruptions")
	flags.Float64Var(&f.smooth, "smooth", 0, "train on Gaussian noise of this deviation, for pixels from 0 to 1")
	flags.IntVar(&f.batch, "batch", 0, "images in a training step (default the profile's)")
	flags.IntVar(&f.steps, "steps", 0, "training steps (default the profile's)")
	flags.Float64Var(&f.rate, "rate", 0, "learning rate (default the profile's)")
}

// config holds the flags that were given, and leaves the rest for their defaults.
func (f *networkFlags) config() (c models.Config, err error) {
	c = models.Config{
		Profile: models.Profile(f.profile), Layer: models.Layer(f.layer), Edges: models.Edges(f.edges),
		Steps: f.steps, Batch: f.batch, Rate: f.rate, Augment: f.augment, Smooth: f.smooth,
	}
	if f.set.Changed("free") {
		c.Free = &f.free
	}
	c.Lipschitz, err = parseLipschitz(f.lipschitz)
	return c, err
}

// lipschitzFields has each constant, by its name in --lipschitz.
func lipschitzFields(l *models.Lipschitz) map[string]*float64 {
	return map[string]*float64{"a": &l.A, "b": &l.B, "c": &l.C, "beta": &l.Beta, "sigma": &l.Sigma}
}

func parseLipschitz(settings []string) (*models.Lipschitz, error) {
	if len(settings) == 0 {
		return nil, nil
	}
	l := new(models.Lipschitz)
	fields := lipschitzFields(l)
	for _, setting := range settings {
		if setting == "default" {
			continue
		}
		name, text, _ := strings.Cut(setting, "=")
		field := fields[strings.TrimSpace(name)]
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if field == nil || err != nil || value <= 0 {
			return nil, fmt.Errorf("--lipschitz takes default, or a, b, c, beta or sigma with a value above 0, "+
				"as in a=100,b=0.3; not %q", setting)
		}
		*field = value
	}
	return l, nil
}

// trainFlags choose a data set, and a model to train on it.
type trainFlags struct {
	dataFlags
	network        networkFlags
	models         []string // as typed: each may list several, with commas
	graph, backend string
	seed           int64
	extrapolate    bool
}

func (f *trainFlags) add(cmd *cobra.Command, modelUsage string) {
	f.dataFlags.add(cmd)
	addBackendFlag(cmd, &f.backend)
	cmd.Flags().StringArrayVar(&f.models, "model", nil,
		fmt.Sprintf("%s: %s (default %s)", modelUsage, strings.Join(models.Names(), ", "), models.Names()[0]))
	f.network.add(cmd.Flags())
	cmd.Flags().Int64Var(&f.seed, "seed", 0, "seed of all that is random")
}

func (f *trainFlags) addGraph(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.graph, "graph", "",
		"graph file or built-in name (default the data set's own); with no --truth, a scene is rendered from it")
}

func (f *trainFlags) addExtrapolate(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.extrapolate, "extrapolate", false,
		"allow a value that lies further outside the labels than their range is wide")
}

// base opens the data set, and returns all of the configuration but the model's name.
func (f trainFlags) base(tried ...*dag.Graph) (models.Config, error) {
	c, err := f.network.config()
	if err != nil {
		return c, err
	}
	if c.Profile, err = c.Profile.Resolve(); err != nil {
		return c, err
	}
	hasAuthors := !f.isScene() && !strings.EqualFold(f.name, "portraits")
	if c.Profile.Defaults().Published && hasAuthors && !f.changed("noise") {
		f.noise = 0
	}
	c.Seed = f.seed
	c.Backend = backend.Name(f.backend)
	c.Extrapolate = f.extrapolate
	c.Data, c.Graph, err = f.openUnder(f.graph, tried...)
	return c, err
}

// training returns the resolved configuration of the one built-in model that --model names.
func (f trainFlags) training(tried ...*dag.Graph) (models.Config, error) {
	listed := f.listedModels()
	if len(listed) > 1 {
		return models.Config{}, errOneModel(f.cmd, len(listed))
	}
	c, err := f.base(tried...)
	if err != nil {
		return c, err
	}
	if len(listed) == 1 {
		c.Model = listed[0]
	}
	return c.Resolve()
}

func errOneModel(cmd *cobra.Command, given int) error {
	return fmt.Errorf("%s takes one model, not %d", cmd.Name(), given)
}

// parseVariant reads NAME=FLAGS, such as held=--model causalvae --lipschitz default.
func parseVariant(cmd *cobra.Command, text string) (models.Config, error) {
	name, line, found := strings.Cut(text, "=")
	if !found || name == "" || strings.HasPrefix(name, "-") {
		return models.Config{}, fmt.Errorf("--variant %q is not NAME=FLAGS, as in held='--lipschitz default'", text)
	}
	c, err := parseVariantFlags(cmd, line)
	if err != nil {
		return c, fmt.Errorf("--variant %s: %w", name, err)
	}
	c.Name = name
	return c, nil
}

func parseVariantFlags(cmd *cobra.Command, line string) (c models.Config, err error) {
	const allowed = "a variant takes --model, --graph, --profile, --layer, --edges, --free, --lipschitz, " +
		"--augment, --smooth, --steps, --batch and --rate"
	words, err := shellwords.Parse(line)
	if err != nil {
		return c, err
	}
	flags := pflag.NewFlagSet("variant", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	var network networkFlags
	network.add(flags)
	model := flags.String("model", "", "")
	graph := flags.String("graph", "", "")
	if err := flags.Parse(words); err != nil {
		return c, fmt.Errorf("%w; %s", err, allowed)
	}
	if flags.NArg() > 0 {
		return c, errors.New(allowed + ", not " + strconv.Quote(flags.Arg(0)))
	}
	if c, err = network.config(); err != nil {
		return c, err
	}
	c.Model = *model
	if *graph != "" {
		markInputs(cmd, *graph)
		c.Graph, err = graphs.Open(*graph)
	}
	return c, err
}

package models

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// Layer is a form of the causal layer.
type Layer string

// The forms of the causal layer.
const (
	Own     Layer = "own"     // the model's
	General Layer = "general" // z = π₁(P·π₂(η)), with learned piecewise linear π₁ and π₂
	Linear  Layer = "linear"  // z = P·η
)

// Edges says where the weights of the graph's edges come from.
type Edges string

// The sources of edge weights.
const (
	Unit       Edges = "unit"       // all are 1; the default of SCM-VAE and CausalDiffAE
	Given      Edges = "given"      // the graph's
	Learned    Edges = "learned"    // learned on the graph's structure; the default of the other layers
	Discovered Edges = "discovered" // learned with the structure too, under the acyclicity penalty
)

// The limits of a [Config].
const (
	maxFree  = 200
	maxBatch = 4096
	maxSteps = 1_000_000_000
	maxRate  = 10
)

// Config says what to train. Only Data is required.
type Config struct {
	Data    dataset.Set
	Graph   *dag.Graph // over some or all of Data's variables; by default Data's own
	Model   string     // one of [Names], by default "scmvae"; or your name for Network
	Name    string     // what results call the model; by default Model
	Profile Profile    // by default [Photo] for a data set with free latents, and otherwise [Quick]
	Seed    int64
	Backend backend.Name

	// Layer and Edges shape a causal model's layer. Twins have none, and ignore them.
	Layer Layer
	Edges Edges
	// Free is the number of latents for what the labels do not cover. By default
	// it is the data set's, or in the paper profile the authors'.
	Free *int
	// Steps, Batch and Rate, the learning rate, are by default the profile's.
	Steps, Batch int
	Rate         float64
	// Lipschitz, if set, holds a quick VAE's networks to constants. Those that are 0 get their defaults.
	Lipschitz *Lipschitz
	// Augment names corruptions to train on, against clean targets: "generic", "papers" for the papers' 16,
	// or any that a study takes. See docs/hardening.md.
	Augment []string
	// Smooth is the deviation of Gaussian noise to train on, for pixels from 0 to 1. The noise is drawn for each
	// value of each channel, and is not clipped. The trained model adds none by itself.
	Smooth float64

	// Network defines a model of your own, given the data set with the chosen graph. It takes no notice of
	// Profile, Layer, Edges and Free. It is stored by the graph that it builds, so it is trained again
	// when, and only when, that changes.
	Network func(info dataset.Info) Network

	// Extrapolate lets an intervention set a variable far outside its labels. It does not change the training.
	Extrapolate bool
}

// Intervenes reports whether do is defined for the model of a resolved c. It is
// not for a plain twin, none of whose latents stands for a variable.
func (c Config) Intervenes() bool { return c.kind().role != plainTwin }

// Causal reports whether the model of a resolved c uses its graph.
func (c Config) Causal() bool { return c.kind().role == causalModel }

// Resolve checks c and fills in its defaults, without training.
func (c Config) Resolve() (Config, error) {
	steps := []func() error{c.resolveNames, c.resolveData, c.resolveSizes, c.resolveLipschitz, c.resolveHardening}
	for _, step := range steps {
		if err := step(); err != nil {
			return c, err
		}
	}
	return c, nil
}

// choose finds value among the known names. An empty value is the first of them.
func choose[Name ~string](what string, value *Name, known ...Name) error {
	var texts []string
	for _, name := range known {
		texts = append(texts, string(name))
	}
	i, err := names.Find(what, cmp.Or(string(*value), texts[0]), texts)
	if err == nil {
		*value = known[i]
	}
	return err
}

func (c *Config) resolveNames() (err error) {
	if c.Network != nil {
		c.Model = cmp.Or(c.Model, c.Name, "custom")
	} else if err := choose("model", &c.Model, Names()...); err != nil {
		return err
	}
	c.Name = cmp.Or(c.Name, c.Model)
	if c.Profile, err = cmp.Or(c.Profile, c.defaultProfile()).Resolve(); err != nil {
		return err
	}
	if err := choose("layer", &c.Layer, Own, General, Linear); err != nil {
		return err
	}
	c.Edges = cmp.Or(c.Edges, c.defaultEdges())
	if err := choose("source of edge weights", &c.Edges, Unit, Given, Learned, Discovered); err != nil {
		return err
	}
	if !c.Causal() {
		c.Layer = Own
		c.Edges = Unit
	}
	if c.architecture() == nil && c.Lipschitz == nil {
		return fmt.Errorf("the %s profile has no networks for %s", c.Profile, c.Model)
	}
	c.Backend, err = c.Backend.Resolve()
	return err
}

func (c Config) defaultEdges() Edges {
	if c.Layer != Own {
		return Learned
	}
	return cmp.Or(c.kind().edges, Unit)
}

func (c *Config) resolveData() (err error) {
	if c.Data == nil {
		return errors.New("a model needs Data")
	}
	info := c.Data.Info()
	if n := len(info.Variables); n > causal.MaxVariables {
		return fmt.Errorf("%s has %d variables: the limit for a model is %d", info.Name, n, causal.MaxVariables)
	}
	if info.Graph == nil {
		return fmt.Errorf("the data set %q has no graph: set Graph in its Info", info.Name)
	}
	if c.Graph, err = cmp.Or(c.Graph, info.Graph).Over(info.Names()); err != nil {
		return fmt.Errorf("the graph does not fit %s: %w", info.Name, err)
	}
	return c.checkCategories()
}

// checkCategories refuses the settings that would treat a category's positions as amounts.
func (c Config) checkCategories() error {
	for _, v := range c.Data.Info().Variables {
		switch {
		case !v.IsCategory() || !c.Intervenes():
		case c.Lipschitz != nil:
			return fmt.Errorf("%s is a category, and a jump between its values has no Lipschitz constant", v.Name)
		case c.Edges == Discovered:
			return fmt.Errorf("%s is a category, and edges are discovered only among numbers and binary variables: "+
				"cfrlab graph test suggests edges for any", v.Name)
		}
	}
	return nil
}

func (c *Config) resolveSizes() error {
	c.Free = cmp.Or(c.Free, new(c.defaultFree()))
	switch {
	case *c.Free < 0 || *c.Free > maxFree:
		return fmt.Errorf("a model takes from 0 to %d free latents, not %d", maxFree, *c.Free)
	case c.Steps < 0 || c.Steps > maxSteps:
		return fmt.Errorf("training takes from 1 to %d steps, not %d", maxSteps, c.Steps)
	case c.Batch < 0 || c.Batch > maxBatch:
		return fmt.Errorf("a batch has from 1 to %d images, not %d", maxBatch, c.Batch)
	case !(c.Rate >= 0 && c.Rate <= maxRate):
		return fmt.Errorf("the learning rate must be above 0 and at most %d, not %v", maxRate, c.Rate)
	}
	return nil
}

func (c Config) defaultFree() int {
	if a := c.architecture(); a != nil && a.free != nil {
		return a.free(c.Data.Info())
	}
	return c.Data.Info().Free
}

// Info describes the model of a resolved c, as far as that is known before training. It has no key yet.
func (c Config) Info() Info {
	data := c.Data.Info()
	return Info{
		Name: c.Name, Settings: c.settings(), Builtin: c.Network == nil, Graph: c.Graph,
		NoDo: !c.Intervenes(), NoGraph: !c.Causal(), W: data.W, H: data.H, DataKey: data.Key, Seed: c.Seed,
		Smooth: c.Smooth, TrainedOn: c.trainedOn(),
	}
}

// setting is one choice in a [Config], as a command line would give it.
type setting struct {
	flag, value string
	isDefault   bool
}

// choices lists the settings of a resolved c that change the model, apart from its data, graph and seed.
func (c Config) choices() []setting {
	training := []setting{
		{flag: "steps", value: fmt.Sprint(c.Steps), isDefault: c.Steps == 0},
		{flag: "batch", value: fmt.Sprint(c.Batch), isDefault: c.Batch == 0},
		{flag: "rate", value: fmt.Sprint(c.Rate), isDefault: c.Rate == 0},
	}
	training = append(training, c.hardeningChoices()...)
	if c.Network != nil {
		return training
	}
	return append([]setting{
		{flag: "model", value: c.Model, isDefault: c.Model == c.Name},
		{flag: "profile", value: string(c.Profile), isDefault: c.Profile == c.defaultProfile()},
		{flag: "layer", value: string(c.Layer), isDefault: c.Layer == Own},
		{flag: "edges", value: string(c.Edges), isDefault: c.Edges == c.defaultEdges()},
		{flag: "free", value: fmt.Sprint(*c.Free), isDefault: *c.Free == c.defaultFree()},
		{flag: "lipschitz", value: lipschitzFlag(c.Lipschitz), isDefault: c.Lipschitz == nil},
	}, training...)
}

// settings lists the choices of a resolved c that differ from their defaults, such as "layer general; steps 500".
func (c Config) settings() string {
	var changed []string
	for _, s := range c.choices() {
		if !s.isDefault {
			changed = append(changed, s.flag+" "+s.value)
		}
	}
	return strings.Join(changed, "; ")
}

// Check returns what is wrong with interventions on the model of a resolved c.
func (c Config) Check(dos ...dataset.Do) error {
	return c.check(dataset.RangesOf(c.Data), dos)
}

func (c Config) check(ranges dataset.Ranges, dos []dataset.Do) error {
	for _, do := range dos {
		if len(do) > 0 && !c.Intervenes() {
			return fmt.Errorf("%s has no labels, so %v is not defined for it: use supervised-%s or a causal model",
				c.Name, do, c.Model)
		}
		if _, err := do.Resolve(c.Data.Info()); err != nil {
			return err
		}
	}
	if c.Extrapolate {
		return nil
	}
	return ranges.Check(c.Data.Info(), dos...)
}

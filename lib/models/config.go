package models

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cfrlab/internal/names"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// The profiles.
const (
	Quick = "quick" // small networks, for minutes on a laptop
	Paper = "paper" // the authors' networks, for a GPU
)

// The forms of the causal layer.
const (
	Own     = "own"     // the model's
	General = "general" // z = π₁(P·π₂(η)), with learned piecewise linear π₁ and π₂
	Linear  = "linear"  // z = P·η
)

// Where the edge weights come from.
const (
	Unit       = "unit"       // all are 1; the default of SCM-VAE and CausalDiffAE, whose mechanisms need no more
	Given      = "given"      // the graph's
	Learned    = "learned"    // on the graph's structure; the default of the other layers
	Discovered = "discovered" // with the structure too, under the acyclicity penalty
)

// Config says what to train. Only Data is required.
type Config struct {
	Data    dataset.Set
	Graph   *dag.Graph // over some or all of Data's variables; by default Data's own
	Model   string     // one of [Names], by default "scmvae"; or your name for Network
	Profile string     // by default [Quick]
	Seed    int64
	Backend backend.Name

	// Layer and Edges shape a causal model's layer. Twins have none, and ignore them.
	Layer, Edges string
	// Free is the number of latents for what the labels do not cover. By default
	// it is the data set's, or in the paper profile the authors'.
	Free *int
	// Steps and Batch are by default the profile's.
	Steps, Batch int
	// Lipschitz, if set, holds a quick VAE's networks to constants. Those that are 0 get their defaults.
	Lipschitz *Lipschitz

	// Network defines a model of your own, given the data set with the chosen
	// graph. It is stored by the hash of the program, so any edit trains it anew.
	Network func(info dataset.Info) Network
}

func (c Config) kind() kind {
	if i := slices.Index(Names(), c.Model); i >= 0 && c.Network == nil {
		return kinds[i]
	}
	return kind{causal: true, supervised: true}
}

// Intervenes reports whether do is defined for the model of a resolved c. It is
// not for a plain twin, none of whose latents stands for a variable.
func (c Config) Intervenes() bool { return c.kind().supervised }

// Causal reports whether the model of a resolved c uses its graph.
func (c Config) Causal() bool { return c.kind().causal }

// Resolve checks c and fills in its defaults, without training.
func (c Config) Resolve() (_ Config, err error) {
	if c.Data == nil {
		return c, errors.New("a model needs Data")
	}
	info := c.Data.Info()
	if len(info.Variables) > causal.MaxVariables {
		return c, fmt.Errorf("%s has %d variables: the limit for a model is %d", info.Name, len(info.Variables), causal.MaxVariables)
	}
	if c.Graph, err = cmp.Or(c.Graph, info.Graph).Over(info.Names()); err != nil {
		return c, fmt.Errorf("the graph does not fit %s: %w", info.Name, err)
	}
	choose := func(what string, value *string, known ...string) {
		i, unknown := names.Find(what, cmp.Or(*value, known[0]), known)
		*value, err = known[i], cmp.Or(err, unknown)
	}
	if c.Network == nil {
		choose("model", &c.Model, Names()...)
	}
	c.Model = cmp.Or(c.Model, "custom")
	choose("profile", &c.Profile, Quick, Paper)
	choose("layer", &c.Layer, Own, General, Linear)
	if c.Layer != Own || c.Model == "causalvae" || c.Model == "dear" {
		c.Edges = cmp.Or(c.Edges, Learned)
	}
	if choose("source of edge weights", &c.Edges, Unit, Given, Learned, Discovered); err != nil {
		return c, err
	}
	if !c.Causal() {
		c.Layer, c.Edges = Own, Unit
	}
	if c.Free == nil {
		if c.Free = new(info.Free); c.Profile == Paper {
			*c.Free = paperFree(c.kind(), info)
		}
	}
	if *c.Free < 0 || *c.Free > 200 || c.Steps < 0 || c.Batch < 0 || c.Batch > 4096 {
		return c, fmt.Errorf("a model takes up to 200 free latents, any steps and batches of up to 4,096, not %d, %d and %d", *c.Free, c.Steps, c.Batch)
	}
	if c.Lipschitz != nil {
		if c.Lipschitz, err = c.resolveLipschitz(); err != nil {
			return c, err
		}
	}
	c.Backend, err = c.Backend.Resolve()
	return c, err
}

// Check returns what is wrong with an intervention on the model of a resolved c.
func (c Config) Check(do dataset.Do) error {
	_, err := c.resolve(do)
	return err
}

func (c Config) resolve(do dataset.Do) (map[int]float64, error) {
	if len(do) > 0 && !c.Intervenes() {
		return nil, fmt.Errorf("%s has no labels, so %v is not defined for it: use supervised-%[1]s or a causal model", c.Model, do)
	}
	return do.Resolve(c.Data.Info())
}

package models

import (
	"cmp"
	"errors"
	"fmt"

	"cfrlab/internal/names"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// Config says what to train. Only Data is required.
type Config struct {
	Data    dataset.Set
	Graph   *dag.Graph // over some or all of Data's variables; by default Data's own
	Model   string     // one of [Names], by default "scmvae"; or your name for Network
	Profile string     // "quick"
	Seed    int64
	Backend backend.Name
	Steps   int // by default the profile's

	// Network defines a model of your own, given the data set with the chosen
	// graph. It is stored by the hash of the program, so any edit trains it anew.
	Network func(info dataset.Info) Network
}

// Names lists the built-in models.
func Names() []string { return []string{"scmvae", "causalvae"} }

// Resolve checks c and fills in its defaults, without training.
func (c Config) Resolve() (Config, error) {
	if c.Data == nil {
		return c, errors.New("a model needs Data")
	}
	info := c.Data.Info()
	if len(info.Variables) > causal.MaxVariables {
		return c, fmt.Errorf("%s has %d variables: the limit for a model is %d", info.Name, len(info.Variables), causal.MaxVariables)
	}
	var err error
	if c.Graph, err = cmp.Or(c.Graph, info.Graph).Over(info.Names()); err != nil {
		return c, fmt.Errorf("the graph does not fit %s: %w", info.Name, err)
	}
	if c.Network == nil {
		i, err := names.Find("model", cmp.Or(c.Model, Names()[0]), Names())
		if err != nil {
			return c, err
		}
		c.Model = Names()[i]
	}
	c.Model = cmp.Or(c.Model, "custom")
	if _, err := names.Find("profile", cmp.Or(c.Profile, "quick"), []string{"quick"}); err != nil {
		return c, err
	}
	c.Profile, c.Steps = "quick", cmp.Or(c.Steps, quick.Steps)
	c.Backend, err = c.Backend.Resolve()
	return c, err
}

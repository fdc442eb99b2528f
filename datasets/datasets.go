// Package datasets opens the built-in data sets by name.
package datasets

import (
	"cfrlab/datasets/pendulum"
	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
)

// Names lists the built-in data sets.
func Names() []string { return []string{"pendulum"} }

// Options changes how a set is rendered.
type Options struct {
	// Noise scales the effects' own noise. By default it is 1.
	Noise *float64
}

// Open returns a built-in data set.
func Open(name string, options Options) (dataset.Set, error) {
	if _, err := names.Find("data set", name, Names()); err != nil {
		return nil, err
	}
	noise := pendulum.DefaultNoise
	if options.Noise != nil {
		noise = *options.Noise
	}
	return pendulum.New(noise)
}

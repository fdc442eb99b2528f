// Package datasets opens the built-in data sets by name.
package datasets

import (
	"errors"

	"cfrlab/datasets/pendulum"
	"cfrlab/datasets/scene"
	"cfrlab/internal/names"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// Names lists the built-in data sets.
func Names() []string { return []string{"pendulum", "scene"} }

// Options changes how a set is rendered.
type Options struct {
	// Noise scales the effects' own noise. By default it is 1.
	Noise *float64
	// Truth is the graph that a scene is rendered from.
	Truth *dag.Graph
}

// Open returns a built-in data set.
func Open(name string, options Options) (dataset.Set, error) {
	i, err := names.Find("data set", name, Names())
	if err != nil {
		return nil, err
	}
	noise := 1.0
	if options.Noise != nil {
		noise = *options.Noise
	}
	if Names()[i] == "scene" {
		return scene.New(options.Truth, noise)
	}
	if options.Truth != nil {
		return nil, errors.New("pendulum has mechanisms of its own: only a scene is rendered from a graph")
	}
	return pendulum.New(noise)
}

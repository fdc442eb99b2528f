// Package datasets opens the built-in data sets by name.
package datasets

import (
	"fmt"

	"cfrlab/datasets/flow"
	"cfrlab/datasets/pendulum"
	"cfrlab/datasets/scene"
	"cfrlab/internal/names"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

// Names lists the built-in data sets.
func Names() []string { return []string{"pendulum", "flow", "scene"} }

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
	switch name = Names()[i]; {
	case name == "scene":
		return scene.New(options.Truth, noise)
	case options.Truth != nil:
		return nil, fmt.Errorf("%s has mechanisms of its own: only a scene is rendered from a graph", name)
	case name == "flow":
		return flow.New(noise)
	}
	return pendulum.New(noise)
}

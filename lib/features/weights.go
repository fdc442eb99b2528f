package features

import (
	"context"
	"sync"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/internal/pretrained"
)

// loaded is a network's weights, and the architecture that they turned out to be for.
type loaded[Architecture any] struct {
	weights      params.Weights
	architecture Architecture
}

// published describes how to get the weights of one pretrained network.
type published[Architecture any] struct {
	catalog pretrained.Catalog
	read    func(pretrained.Source) (params.Weights, Architecture, error)
	// standard is the architecture of the default weights, and bytes is their size.
	standard Architecture
	bytes    int64
}

// find returns the named weights, and a function that reads them once. Default weights are not
// read before that is called, so work that the store already holds never waits for them.
func (p published[Architecture]) find(
	ctx context.Context, name string, planner *engine.Planner,
) (source pretrained.Source, load func() (loaded[Architecture], error), err error) {
	if planner != nil && p.catalog.NeedsDownload(name) {
		// A dry run downloads nothing. It times the network on random weights.
		download := engine.Cost{What: "download " + p.catalog.Network, Bytes: p.bytes}
		planner.Missing = append(planner.Missing, download)
		random := loaded[Architecture]{weights: params.Weights{}, architecture: p.standard}
		return source, func() (loaded[Architecture], error) { return random, nil }, nil
	}
	source, err = p.catalog.Find(ctx, name)
	if err != nil {
		return source, nil, err
	}
	load = sync.OnceValues(func() (loaded[Architecture], error) {
		weights, architecture, err := p.read(source)
		return loaded[Architecture]{weights: weights, architecture: architecture}, err
	})
	if name != "" { // a user's file is refused now, and not after a model has been trained
		_, err = load()
	}
	return source, load, err
}

package models

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/causal"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/neural"
)

// A hardened model is one with [Config.Augment] or [Config.Smooth]. It keeps its family's loss on the clean
// images x, and gains a term that asks its encoder to read a distorted copy x̃ as it reads x:
//
//	drift = ‖Encode(x̃) − Encode(x)‖
//
// This is stability training (Zheng et al. 2016). The decoder learns from clean readings alone, so it stays sharp.
// If the image also reaches the decoder around z, a [restorer] learns to clean it on that way.

const (
	// hardeningVersion must change with the drift.
	hardeningVersion = "hardened 1"
	// maxSmooth is the largest deviation of the input noise. Pixels run from 0 to 1.
	maxSmooth = 10
	// The weights of the drift, as shares of that of the labels. A user's network is taken to weigh those by 1.
	augmentedDrift, smoothedDrift = 0.1, 0.3
	// allScopes is the scope of an optimiser that trains all weights.
	allScopes = ""
)

func (c *Config) resolveHardening() error {
	if !(c.Smooth >= 0 && c.Smooth <= maxSmooth) {
		return fmt.Errorf("smoothing takes a deviation from 0 to %d, for pixels from 0 to 1, not %v",
			maxSmooth, c.Smooth)
	}
	kinds, err := corrupt.ForTraining(c.Augment...)
	c.Augment = nil
	if len(kinds) > 0 {
		c.Augment = corrupt.ShortNames(kinds)
	}
	return err
}

// distortion is what a resolved c does to its training images.
func (c Config) distortion() engine.Distortion {
	kinds, _ := corrupt.ForTraining(c.Augment...) // they were checked
	if c.Data.Info().Grey {
		for i := range kinds {
			kinds[i] = kinds[i].Grey()
		}
	}
	return engine.Distortion{Corruptions: kinds, Noise: c.Smooth}
}

// trainedOn names the corruptions of the grid that the model of a resolved c sees in training.
func (c Config) trainedOn() (names []string) {
	seen := corrupt.Names(c.distortion().Corruptions)
	if c.Smooth > 0 || slices.Contains(seen, corrupt.Generic.Name) {
		seen = append(seen, corrupt.GaussianNoise)
	}
	for _, name := range corrupt.Names(corrupt.All()) {
		if slices.Contains(seen, name) {
			names = append(names, name)
		}
	}
	return names
}

// hardeningChoices is the part of [Config.choices] that is about hardening.
func (c Config) hardeningChoices() []setting {
	return []setting{
		{flag: "augment", value: strings.Join(c.Augment, ","), isDefault: len(c.Augment) == 0},
		{flag: "smooth", value: fmt.Sprint(c.Smooth), isDefault: c.Smooth == 0},
	}
}

// hardenedVersion adds the distortion to the version of a model that has one.
func hardenedVersion(version any, d engine.Distortion) any {
	if !d.Active() {
		return version
	}
	var keys []string
	for _, kind := range d.Corruptions {
		keys = append(keys, kind.Key())
	}
	return []any{version, hardeningVersion, keys, d.Noise}
}

// hardened adds the terms on distorted images to the recipe's last phase, which is the one that trains the encoder.
func (r recipe) hardened(c Config) recipe {
	r.phases = slices.Clone(r.phases)
	last := &r.phases[len(r.phases)-1]
	plain := last.Loss
	last.Loss = func(s *model.Scope, batch neural.Batch) []neural.Term {
		distorted := batch.Distorted
		batch.Distorted = nil
		terms := append(plain(s, batch), r.drift(s, c, distorted, batch.Images))
		if r.restorer != nil {
			terms = append(terms, r.restoration(s, distorted, batch.Images))
		}
		return terms
	}
	if len(c.Augment) > 0 && (c.Profile == Quick || c.Network != nil) {
		r.schedule.Steps += r.schedule.Steps / 2
	}
	if r.restorer == nil {
		return r
	}
	if last.Optimisers != nil && last.Optimisers[0].Scope != allScopes {
		last.Optimisers = append(slices.Clone(last.Optimisers), engine.Adam.On(restorerScope))
	}
	r.version = append(slices.Clone(r.version), restorerVersion)
	r.decoding = restoredDecoding{restorer: *r.restorer, inner: r.decoding}
	if r.abridged != nil {
		abridged := *r.abridged
		abridged.decoding = restoredDecoding{restorer: *r.restorer, inner: abridged.decoding}
		r.abridged = &abridged
	}
	return r
}

// reader is a built-in network.
type reader interface {
	// reading is the encoder's output, before any causal layer.
	reading(s *model.Scope, images *graph.Node) *graph.Node
	// labelWeight is the weight of the error of a reading in the network's own loss.
	labelWeight() float64
}

func (e encoding) reading(s *model.Scope, images *graph.Node) *graph.Node { return e.Encode(s, images) }
func (e encoding) labelWeight() float64                                   { return e.weights.align }

func (g gan) labelWeight() float64 { return g.weights.align }
func (g gan) reading(s *model.Scope, images *graph.Node) *graph.Node {
	return g.encoder.posterior(s.At(encoderScope), images).mean
}

// drift is the mean distance between the readings of distorted and of clean images. It is not squared, so that
// a mild distortion counts too, and an unreadable image does not outweigh the others.
func (r recipe) drift(s *model.Scope, c Config, distorted, clean *graph.Node) neural.Term {
	const softening = 0.02 // below this distance the loss is quadratic
	read := r.network.Encode
	weight := augmentedDrift
	if c.Smooth > 0 {
		weight = smoothedDrift
	}
	if builtin, ok := r.network.(reader); ok {
		read = builtin.reading
		weight *= builtin.labelWeight()
	}
	target := neural.Rows(graph.StopGradient(read(s, clean)), 0, distorted.Shape().Dim(0))
	squares := graph.ReduceSum(graph.Square(flat(graph.Sub(read(s, distorted), target))), 1)
	distances := graph.Sqrt(graph.AddScalar(squares, softening*softening))
	return term("drift", weight, graph.ReduceAllMean(distances), allScopes, encoderScope)
}

// restoration is the restorer's loss. A quarter of its images are clean, so that it learns to leave those alone.
func (r recipe) restoration(s *model.Scope, distorted, clean *graph.Node) neural.Term {
	n := distorted.Shape().Dim(0)
	kept := n / 4
	noise := withFirstRows(r.network.Encode(s, distorted), r.network.Encode(s, clean), kept)
	z := r.network.Intervene(s, noise, causal.Do{})
	clean = neural.Rows(clean, 0, n)
	return r.restorer.loss(s, withFirstRows(distorted, clean, kept), clean, z)
}

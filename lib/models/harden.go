package models

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/neural"
)

// A hardened model is one with [Config.Augment] or [Config.Smooth]. It keeps its family's loss on the clean
// images x, and gains a term that asks its encoder to read a distorted copy x̃ as it reads x:
//
//	drift = ‖Encode(x̃) − Encode(x)‖
//
// This is stability training (Zheng et al. 2016). The decoder learns from clean readings alone, so it stays sharp.

const (
	// hardeningVersion must change with the losses, the networks or the distortions of hardened models.
	hardeningVersion = "hardened 1"
	// maxSmooth is the largest deviation of the input noise. Pixels run from 0 to 1.
	maxSmooth   = 10
	driftWeight = 3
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

// hardened adds the drift to the loss of the recipe's last phase, which is the one that trains the encoder.
func (r recipe) hardened(c Config) recipe {
	read := r.network.Encode
	if direct, ok := r.network.(reader); ok {
		read = direct.reading
	}
	r.phases = slices.Clone(r.phases)
	last := &r.phases[len(r.phases)-1]
	plain := last.Loss
	last.Loss = func(s *model.Scope, batch neural.Batch) []neural.Term {
		terms := plain(s, batch)
		return append(terms, drift(read(s, batch.Inputs), read(s, batch.Images)))
	}
	return r
}

// reader is a built-in network. Its reading is its encoder's output, before any causal layer.
type reader interface {
	reading(s *model.Scope, images *graph.Node) *graph.Node
}

func (e encoding) reading(s *model.Scope, images *graph.Node) *graph.Node { return e.Encode(s, images) }

func (g gan) reading(s *model.Scope, images *graph.Node) *graph.Node {
	return g.encoder.posterior(s.At(encoderScope), images).mean
}

// drift is the mean distance between the readings of distorted and clean images. It is not squared, so that
// a mild distortion counts too, and an unreadable image does not outweigh the others.
func drift(distorted, clean *graph.Node) neural.Term {
	const softening = 0.02 // below this distance the loss is quadratic
	const allScopes = ""
	difference := flat(graph.Sub(distorted, graph.StopGradient(clean)))
	squares := graph.ReduceSum(graph.Square(difference), 1)
	distances := graph.Sqrt(graph.AddScalar(squares, softening*softening))
	return term("drift", driftWeight, graph.ReduceAllMean(distances), allScopes, encoderScope)
}

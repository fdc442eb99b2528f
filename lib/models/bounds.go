package models

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"cfrlab/internal/advice"

	"cfrlab/internal/params"
	"cfrlab/lib/dataset"
)

// Certifiable is a [Generator] whose Lipschitz constants can be bounded, which the margin theorem needs.
// It must also be [Differentiable], with a [Sampler].
type Certifiable interface {
	// Covered returns an error that wraps [ErrNotCovered] if the theorem does not apply after all.
	Covered() error
	// Bounds returns the constants of its encoder and its decoder.
	Bounds() (Bounds, error)
	// Gain is an upper bound on the Lipschitz constant of its causal layer under do.
	Gain(do dataset.Do) (float64, error)
}

// Bounds are upper bounds on a model's Lipschitz constants, from the weights of its layers.
type Bounds struct {
	Decoder, Mean, Deviation float64
	// Logarithmic says that Deviation bounds ln σ. σ itself then has a constant only near a given image.
	Logarithmic bool
}

// ErrNotCovered is the error for a model of which the margin theorem says nothing.
var ErrNotCovered = errors.New("the margin theorem does not cover it")

func notCovered(name, reason string) error {
	return fmt.Errorf("%s cannot be certified, as %w: %s", name, ErrNotCovered, reason)
}

const unknownLayers = "its layers are your own, so their constants are unknown; give them to margin.Constants"

// Covered returns why the model of a resolved c cannot be certified, if it cannot.
func (c Config) Covered() error {
	if c.Network != nil {
		return notCovered(c.Name, unknownLayers)
	}
	if reason := cmp.Or(c.kind().family.notCovered, c.architecture().notCovered); reason != "" {
		return notCovered(c.Name, reason)
	}
	if c.classes(c.layerGraph()) != nil {
		return notCovered(c.Name, "a category or a binary child jumps between its values, "+
			"and "+advice.Setting("--lipschitz", "Config.Lipschitz")+" trains a model whose binary variables do not")
	}
	return nil
}

// Covered returns why any model cannot be certified, if it cannot.
func Covered(g Generator) error {
	if certifiable, ok := g.(Certifiable); ok {
		return certifiable.Covered()
	}
	return notCovered(g.Info().Name, unknownLayers)
}

// Covered implements [Certifiable].
func (m *Model) Covered() error {
	c := m.Config
	c.Graph, _ = m.Graph.Over(c.Graph.Names()) // discovered edges may give a binary variable a parent
	return c.Covered()
}

// boundable is the network of a family that the margin theorem covers.
type boundable interface {
	bounds(w params.Weights) Bounds
	gain(w params.Weights, set []int) float64
}

// Bounds implements [Certifiable].
func (m *Model) Bounds() (Bounds, error) {
	if err := m.Covered(); err != nil {
		return Bounds{}, err
	}
	if side := m.recipe.side; side != 0 {
		return Bounds{}, fmt.Errorf("%s cannot be certified at this size, as it resizes images: use %s %d",
			m.Config.Name, advice.Setting("--size", "a folder.Options.Side of"), side)
	}
	return m.recipe.network.(boundable).bounds(m.Weights), nil
}

// Gain implements [Certifiable]: see [causal.Layer.Gain].
func (m *Model) Gain(do dataset.Do) (float64, error) {
	if err := m.Covered(); err != nil {
		return 0, err
	}
	set, err := m.resolve(do)
	if err != nil {
		return 0, err
	}
	return m.recipe.network.(boundable).gain(m.Weights, slices.Collect(maps.Keys(set))), nil
}

package models

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

// Sampler is a [Network] that samples η before its causal layer, as the margin theorem assumes.
type Sampler interface {
	Network
	// Deviation is the standard deviation of each number of η, about the mean that Encode gives.
	Deviation(s *model.Scope, images *graph.Node) *graph.Node
}

// Sampler returns the model's network, or nil if it samples no η.
func (m *Model) Sampler() Sampler {
	sampler, _ := m.recipe.network.(Sampler)
	return sampler
}

// Attackable returns why the model of a resolved c has no gradient to follow, if it has none.
func (c Config) Attackable() error {
	if c.Profile == Paper && c.kind().family == diffusions {
		return fmt.Errorf("no gradient through the 500 steps of %s fits in memory: attack its quick profile", c.Model)
	}
	return nil
}

// Differentiable returns the whole way from images to their counterfactuals as one graph.
func (m *Model) Differentiable() (func(s *model.Scope, images *graph.Node, do causal.Do) *graph.Node, error) {
	network := m.recipe.network
	d, stepwise := network.(diffusion)
	if err := m.Config.Attackable(); err != nil {
		return nil, err
	}
	return func(s *model.Scope, images *graph.Node, do causal.Do) *graph.Node {
		eta := network.Encode(s, images)
		z := network.Intervene(s, eta, do)
		if !stepwise {
			return network.(Network).Decode(s, z)
		}
		detail := d.walk(s, images, network.Intervene(s, eta, causal.Do{}), graph.Const(z.Graph(), d.strides(false)))
		return d.walk(s, detail, z, graph.Const(z.Graph(), d.strides(true)))
	}, nil
}

// ErrNotCovered is the error for a model of which the margin theorem says nothing.
var ErrNotCovered = errors.New("the margin theorem does not cover it")

// Covered returns why the model of a resolved c cannot be certified, if it cannot.
func (c Config) Covered() error {
	reason := map[family]string{
		gans:       "its encoder gives z itself, and the theorem needs η sampled before the causal layer",
		diffusions: "the image also reaches the decoder through x_T, around the encoder and the causal layer",
	}[c.kind().family]
	if c.Network != nil {
		reason = "its layers are your own, so their constants are unknown; give them to margin.Constants"
	}
	if reason == "" {
		return nil
	}
	return fmt.Errorf("%s cannot be certified, as %w: %s", c.Model, ErrNotCovered, reason)
}

// Bounds are upper bounds on a model's Lipschitz constants, from the weights of its layers.
type Bounds struct {
	Decoder, Mean, Deviation float64
	// Logarithmic says that Deviation bounds ln σ. σ itself then has no constant but near an image.
	Logarithmic bool
}

// Bounds returns the constants of the networks at the model's two ends.
func (m *Model) Bounds() (b Bounds, err error) {
	if err := m.Config.Covered(); err != nil {
		return b, err
	}
	if m.recipe.side != 0 {
		return b, fmt.Errorf("%s cannot be certified at this size, as it resizes images: use --size %d", m.Config.Model, m.recipe.side)
	}
	b.Decoder, b.Mean, b.Deviation = m.recipe.bounds(m.Weights)
	v := m.recipe.network.(vae)
	if v.masked && v.free == 0 && !v.whole {
		b.Deviation = 0
	}
	b.Logarithmic = m.Config.Profile == Quick && m.Config.Lipschitz == nil && b.Deviation > 0
	return b, nil
}

// Gain is an upper bound on the Lipschitz constant of the causal layer under do: see [causal.Layer.Gain].
func (m *Model) Gain(do dataset.Do) (float64, error) {
	set, err := m.Config.resolve(do)
	if err = errors.Join(m.Config.Covered(), err); err != nil {
		return 0, err
	}
	v := m.recipe.network.(vae)
	gain := v.layer.Gain(m.Weights, layerScope, v.slope, slices.Collect(maps.Keys(set)))
	if v.free > 0 { // they pass through
		gain = max(gain, 1)
	}
	return gain, nil
}

func quickBounds(p painter) func(neural.Weights) (a, b, c float64) {
	return func(w neural.Weights) (a, b, c float64) {
		if a = w.PaintBound("decoder", p.latent.layer.Graph.Len()); len(p.decided) > 0 {
			a *= decisiveness
		}
		trunk := w.ReadBound("encoder")
		return a, trunk * w.LayerBound("encoder/mean"), trunk * w.LayerBound("encoder/variance") / 2
	}
}

// paperBounds serves the dense networks and the convolutional ones, of which a model has the layers of only one.
// A pixel is in four windows of a 4×4 kernel at stride 2, which at most doubles a length. ELU and ReLU never lengthen.
func paperBounds(l latent) func(neural.Weights) (a, b, c float64) {
	const sigmoid, rootSoftplus = 0.25, 0.3192 // their steepest slopes
	return func(w neural.Weights) (a, b, c float64) {
		optional := func(scope string) float64 {
			if w.Count(scope) == 0 {
				return 1
			}
			return w.LayerBound(scope)
		}
		parts := l.layer.Graph.Len() + min(l.free, 1)
		for i := range parts {
			scope := fmt.Sprintf("decoder/part%d", i)
			a = math.Hypot(a, w.StackBound(scope, "dense%d", 0, 1)*optional(scope+"/first")*optional(scope+"/spread")*w.StackBound(scope, "up%d", 0, 2))
		}
		b = w.StackBound("encoder", "dense%d", 0, 1) * w.StackBound("encoder", "conv%d", 0, 2) * optional("encoder/last") * optional("encoder/output")
		if w.Count("encoder/output") > 0 && !l.masked {
			b *= 2
		}
		if c = b * rootSoftplus; l.free == 0 {
			c *= math.Sqrt(varianceScale)
		}
		return a * sigmoid / float64(parts), b, c
	}
}

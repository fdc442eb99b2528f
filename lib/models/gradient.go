package models

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/params"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

// Differentiable is a [Generator] whose gradient can be followed, which an attack needs.
type Differentiable interface {
	// Computation returns the model as one graph, or the reason why it has no usable gradient.
	Computation() (Computation, error)
}

// Computation is the whole way from images to their counterfactuals, as a GoMLX graph.
type Computation struct {
	Backend backend.Name
	Weights params.Weights
	// Build describes it. Images are [batch, H, W, 3] from 0 to 1, and s is the scope of Weights.
	Build func(s *model.Scope, images *graph.Node, do causal.Do) *graph.Node
	// DoInputs returns the values of the two nodes of Build's do, for a batch under one intervention.
	DoInputs func(rows int, do dataset.Do) (set, value *tensors.Tensor, err error)
	// Loss gives the terms that the model was trained on. It is nil for a model that was trained elsewhere.
	Loss func(s *model.Scope, batch neural.Batch) []neural.Term
	// Sampler is the model's network if that samples η, and otherwise nil.
	Sampler Sampler
}

// ComputationOf returns the graph of any model, or the reason why it cannot be attacked.
func ComputationOf(g Generator) (Computation, error) {
	if differentiable, ok := g.(Differentiable); ok {
		return differentiable.Computation()
	}
	return Computation{}, fmt.Errorf("%s gives no gradients, which an attack needs: "+
		"export it to ONNX, or write it as a models.Network", g.Info().Name)
}

// Attackable returns why the model of a resolved c has no gradient to follow, if it has none.
func (c Config) Attackable() error {
	if reason := c.architecture().noGradient; reason != "" {
		return fmt.Errorf("%s cannot be attacked in the %s profile: %s", c.Name, c.Profile, reason)
	}
	return nil
}

// Computation implements [Differentiable].
func (m *Model) Computation() (Computation, error) {
	network := m.recipe.network
	c := Computation{Backend: m.Backend, Weights: m.Weights, Loss: network.Loss}
	c.Sampler, _ = network.(Sampler)
	c.Build = func(s *model.Scope, images *graph.Node, do causal.Do) *graph.Node {
		if m.Config.Data.Info().Grey { // so that the gradient, and with it an attack, is grey too
			images = grey(images)
		}
		eta := network.Encode(s, images)
		z := network.Intervene(s, eta, do)
		factual := func() *graph.Node { return network.Intervene(s, eta, causal.Do{}) }
		return m.recipe.decoding.build(s, images, z, factual)
	}
	c.DoInputs = func(rows int, do dataset.Do) (set, value *tensors.Tensor, err error) { return m.doInputs(rows, do) }
	return c, m.Config.Attackable()
}

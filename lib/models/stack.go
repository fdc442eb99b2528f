package models

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/params"
	"cfrlab/lib/neural"
)

// layer is a part of a network, whose weights live in s.
type layer func(s *model.Scope, x *graph.Node) *graph.Node

// stack is layers that run one after another. The one list gives both the network and its Lipschitz bound.
type stack []stage

// stage is a layer of a [stack].
type stage struct {
	apply layer
	// scope holds the stage's weight matrix. It is empty if the stage has none.
	scope string
	// slope bounds the stage's Lipschitz constant, apart from the norm of that matrix.
	slope float64
}

func (st stack) apply(s *model.Scope, x *graph.Node) *graph.Node {
	for _, stage := range st {
		if stage.scope == "" {
			x = stage.apply(s, x)
		} else {
			x = stage.apply(s.At("%s", stage.scope), x)
		}
	}
	return x
}

// bound is the product of the stages' Lipschitz constants.
func (st stack) bound(w params.Weights) float64 {
	bound := 1.0
	for _, stage := range st {
		bound *= stage.slope
		if stage.scope != "" {
			bound *= w.Norm(stage.scope)
		}
	}
	return bound
}

// fixed is a stage with no weights and a Lipschitz constant of at most 1, such as ReLU or a change of shape.
func fixed(f func(x *graph.Node) *graph.Node) stage {
	return stage{slope: 1, apply: func(_ *model.Scope, x *graph.Node) *graph.Node { return f(x) }}
}

// flatten turns each item of a batch into a row.
var flatten = fixed(flat)

// sizedLayer is a method of [neural.Style] that takes the number of its outputs.
type sizedLayer func(s *model.Scope, x *graph.Node, outputs int) *graph.Node

func linear(scope string, slope float64, f sizedLayer, outputs int) stage {
	apply := func(s *model.Scope, x *graph.Node) *graph.Node { return f(s, x, outputs) }
	return stage{apply: apply, scope: scope, slope: slope}
}

func dense(scope string, width int) stage { return linear(scope, 1, neural.Torch.Dense, width) }

// windowOverlap is for a 4×4 kernel at stride 2. Each pixel lies in four windows, which multiplies a norm by √4.
const windowOverlap = 2

func halve(scope string, channels int) stage {
	return linear(scope, windowOverlap, neural.Torch.Halve, channels)
}

func double(scope string, channels int) stage {
	return linear(scope, windowOverlap, neural.Torch.Double, channels)
}

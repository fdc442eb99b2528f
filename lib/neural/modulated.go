package neural

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
)

// He starts weights with the variance that suits a layer before SiLU or ReLU (He et al. 2015).
var He = Style{Gain: math.Sqrt2}

// Small starts weights near 0, as the last layer of a network or of a residual branch should.
var Small = Style{Gain: 0.1}

// Modulated is a residual block on [batch, H, W, channels]: a 3×3 convolution, SiLU and a 1×1 convolution.
// A condition, which is [batch, any], scales and shifts each channel before the SiLU (FiLM, Perez et al. 2018).
func Modulated(s *model.Scope, x, condition *graph.Node) *graph.Node {
	channels := x.Shape().Dim(3)
	perChannel := func(scope string) *graph.Node {
		return graph.Reshape(Small.Dense(s.At("%s", scope), condition, channels), -1, 1, 1, channels)
	}
	hidden := Style{Gain: 1, NoBias: true}.Conv(s.At("wide"), x, channels, 1, 1)
	hidden = graph.Add(graph.Mul(hidden, graph.OnePlus(perChannel("scale"))), perChannel("shift"))
	return graph.Add(x, Style{Gain: Small.Gain, NoBias: true}.Dense(s.At("narrow"), SiLU(hidden), channels))
}

package models

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

// perceptron is dense layers of the given widths, with ELU between them.
func perceptron(s *model.Scope, x *graph.Node, widths ...int) *graph.Node {
	for i, width := range widths {
		if i > 0 {
			x = neural.ELU(x)
		}
		x = neural.Torch.Dense(s.At("dense%d", i), x, width)
	}
	return x
}

// softplusPosterior reads a mean, and a variance through softplus, from the two halves of x.
func softplusPosterior(x *graph.Node) posterior {
	halves := graph.Split(x, 1, 2)
	return posterior{halves[0], graph.Log(graph.AddScalar(softplus(halves[1]), 1e-8))}
}

func denseEncoder(width int) encoder {
	return func(s *model.Scope, images *graph.Node) posterior {
		return softplusPosterior(perceptron(s, graph.Reshape(images, images.Shape().Dim(0), -1), 900, 300, 2*width))
	}
}

// denseDecoder has a network for each variable, and takes the mean of their logits.
type denseDecoder struct {
	latent latent
	w, h   int
}

func (d denseDecoder) logits(s *model.Scope, z *graph.Node) *graph.Node {
	var all []*graph.Node
	for i, part := range d.latent.layer.Blocks(z) {
		all = append(all, perceptron(s.At("part%d", i), part, 300, 300, 1024, 3*d.w*d.h))
	}
	return graph.Reshape(graph.ReduceMean(graph.Stack(all, 0), 0), -1, d.h, d.w, 3)
}

// draw applies the sigmoid, which the authors' code forgets.
func (d denseDecoder) draw(s *model.Scope, z *graph.Node) *graph.Node {
	return graph.Sigmoid(d.logits(s, z))
}

// miss sums the cross-entropy across an image's width only. The authors' weights assume that scale.
func (d denseDecoder) miss(s *model.Scope, z, images *graph.Node) []neural.Term {
	logits := d.logits(s, z)
	return []neural.Term{term("pixels", float64(d.w), graph.ReduceAllMean(graph.Sub(softplus(logits), graph.Mul(logits, images))))}
}

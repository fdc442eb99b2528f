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

// part draws the logits of an image from one variable's block.
type part func(s *model.Scope, block *graph.Node) *graph.Node

func densePart(w, h int) part {
	return func(s *model.Scope, block *graph.Node) *graph.Node {
		return graph.Reshape(perceptron(s, block, 300, 300, 1024, 3*w*h), -1, h, w, 3)
	}
}

// meanDecoder has a network for each variable, and takes the mean of their logits.
type meanDecoder struct {
	latent latent
	part   part
}

func (d meanDecoder) logits(s *model.Scope, z *graph.Node) *graph.Node {
	var all []*graph.Node
	for i, block := range d.latent.layer.Blocks(z) {
		all = append(all, d.part(s.At("part%d", i), block))
	}
	return graph.ReduceMean(graph.Stack(all, 0), 0)
}

// draw applies the sigmoid, which the authors' code forgets.
func (d meanDecoder) draw(s *model.Scope, z *graph.Node) *graph.Node {
	return graph.Sigmoid(d.logits(s, z))
}

// miss sums the cross-entropy across an image's width only. The authors' weights assume that scale.
func (d meanDecoder) miss(s *model.Scope, z, images *graph.Node) []neural.Term {
	logits := d.logits(s, z)
	return []neural.Term{term("pixels", float64(images.Shape().Dim(2)), graph.ReduceAllMean(graph.Sub(softplus(logits), graph.Mul(logits, images))))}
}

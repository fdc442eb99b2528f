package models

import (
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/lib/neural"
)

// paperVAE is the authors' VAE: dense on drawn data, and convolutional on CelebA.
func paperVAE(d design) recipe {
	const denseBlock, hiddenWidth, passes = 4, 32, 100
	l := d.latent.sized(denseBlock, hiddenWidth)
	trunk := denseEncoder(l.width())
	part := densePart(d.info.W, d.info.H)
	side := 0
	if isCelebA(d.info) {
		l.layer.Block = faceBlock(l)
		trunk = faceEncoder(l)
		part = facePart(d.info.W, d.info.H)
		if d.info.W != faceSide {
			side = faceSide
		}
	}
	// The authors sum the KL over the latent, and halve their squared distances.
	weights := lossWeights{kl: 0.1 * float64(l.width()), align: 0.5, free: 0.1}
	if l.masked {
		weights.kl *= 3
		weights.mechanisms = 1 / float64(l.labelled())
	}
	network := vae{
		encoding: encoding{latent: l, encoder: softplusEncoder(trunk, l.free), weights: weights},
		decoder:  meanDecoder{latent: l, part: part},
	}
	r := network.recipe(d.epochs(passes, engine.Schedule{Batch: 64, Rate: 1e-3, Constant: true}))
	r.side = side
	return r.withTorchAdam()
}

// perceptron is dense layers of the given widths, with ELU between them.
func perceptron(widths ...int) (st stack) {
	for i, width := range widths {
		if i > 0 {
			st = append(st, fixed(neural.ELU))
		}
		st = append(st, dense(fmt.Sprint("dense", i), width))
	}
	return st
}

func denseEncoder(width int) stack { return append(stack{flatten}, perceptron(900, 300, 2*width)...) }

// densePart draws the logits of an image from one variable's block.
func densePart(w, h int) stack {
	toImage := fixed(func(x *graph.Node) *graph.Node { return graph.Reshape(x, -1, h, w, 3) })
	return append(perceptron(300, 300, 1024, 3*w*h), toImage)
}

// softplusPosterior reads a mean, and a variance through softplus, from the two halves of x.
func softplusPosterior(x *graph.Node) posterior {
	const leastVariance = 1e-8
	halves := graph.Split(x, 1, 2)
	return posterior{mean: halves[0], logVariance: graph.Log(graph.AddScalar(softplus(halves[1]), leastVariance))}
}

// softplusEncoder is a stack followed by [softplusPosterior], in a model with the given number of free latents.
func softplusEncoder(trunk stack, free int) encoder {
	const rootSoftplusSlope = 0.3192 // the steepest slope of √softplus, rounded up
	return encoder{
		posterior: func(s *model.Scope, images *graph.Node) posterior {
			return softplusPosterior(trunk.apply(s, images))
		},
		bounds: func(w params.Weights) Bounds {
			b := Bounds{Mean: trunk.bound(w)}
			b.Deviation = b.Mean * rootSoftplusSlope
			if free == 0 { // only free latents are sampled with all of their variance
				b.Deviation *= math.Sqrt(varianceScale)
			}
			return b
		},
	}
}

// meanDecoder has a network for each variable and one for the free latents, and takes the mean of their logits.
type meanDecoder struct {
	latent latent
	part   stack
}

func partScope(i int) string { return fmt.Sprint("part", i) }

func (d meanDecoder) logits(s *model.Scope, z *graph.Node) *graph.Node {
	var all []*graph.Node
	for i, block := range d.latent.layer.Blocks(z) {
		all = append(all, d.part.apply(s.At("%s", partScope(i)), block))
	}
	return graph.ReduceMean(graph.Stack(all, 0), 0)
}

// decode applies the sigmoid, which the authors' code forgets.
func (d meanDecoder) decode(s *model.Scope, z *graph.Node) *graph.Node {
	return graph.Sigmoid(d.logits(s, z))
}

// reconstructionLoss sums the cross-entropy across an image's width only. The authors' weights assume that scale.
func (d meanDecoder) reconstructionLoss(s *model.Scope, z, images *graph.Node) []neural.Term {
	logits := d.logits(s, z)
	crossEntropy := graph.Sub(softplus(logits), graph.Mul(logits, images))
	return []neural.Term{term("pixels", float64(images.Shape().Dim(2)), graph.ReduceAllMean(crossEntropy))}
}

// bound adds the parts' constants in quadrature, since each part reads a block of its own.
func (d meanDecoder) bound(w params.Weights) float64 {
	const sigmoidSlope = 0.25
	parts := d.latent.layer.Graph.Len() + min(d.latent.free, 1)
	sum := 0.0
	for i := range parts {
		sum = math.Hypot(sum, d.part.bound(w.At(partScope(i))))
	}
	return sum * sigmoidSlope / float64(parts)
}

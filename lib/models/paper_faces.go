package models

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

// This file has the convolutional VAEs for CelebA. CausalVAE's authors and SCM-VAE's differ in the encoder
// and in the size of a block. The twins take SCM-VAE's.

const faceSide = 128

func faceBlock(l latent) int {
	if l.masked {
		return 16
	}
	return 32
}

// resize is a stage that changes nothing at the right size. At any other, the model is not certified.
func resize(w, h int) stage {
	return fixed(func(x *graph.Node) *graph.Node { return neural.Resize(x, w, h) })
}

// faceEncoder gives the means and the variances of the latent, side by side.
func faceEncoder(l latent) stack {
	widths := []int{32, 64, 64, 64, 256}
	if l.masked {
		widths = []int{32, 32, 64, 64, 64}
	}
	st := stack{resize(faceSide, faceSide)}
	for i, channels := range widths {
		st = append(st, halve(fmt.Sprint("conv", i), channels), fixed(neural.ReLU))
	}
	if l.masked { // a 4×4 kernel on a 4×4 image is a dense layer
		return append(st, flatten, dense("last", 256), fixed(neural.ReLU), dense("output", 2*l.width()))
	}
	// The last convolution leaves 2×2 pixels, each with a quarter of the outputs.
	trim := fixed(func(x *graph.Node) *graph.Node { return neural.Columns(x, 0, 2*l.width()) })
	return append(st, halve("output", (l.width()+1)/2), flatten, trim)
}

// facePart draws the logits of an image from one variable's block.
func facePart(w, h int) stack {
	leaky := fixed(func(x *graph.Node) *graph.Node { return activation.LeakyReluWith(x, 0.2) })
	st := stack{dense("first", 128), leaky, linear("spread", 1, spread, 64)}
	for i, channels := range []int{64, 32, 32, 32, 3} {
		st = append(st, leaky, double(fmt.Sprint("up", i), channels))
	}
	return append(st, resize(w, h))
}

// spread is a transposed 4×4 convolution of a single pixel: a dense layer with one bias for each channel.
func spread(s *model.Scope, x *graph.Node, channels int) *graph.Node {
	const side = 4
	unbiased := neural.Style{Gain: neural.Torch.Gain, NoBias: true}
	x = graph.Reshape(unbiased.Dense(s, x, side*side*channels), -1, side, side, channels)
	return graph.Add(x, neural.Weight(s, "bias", x, 0, 1, 1, 1, channels))
}

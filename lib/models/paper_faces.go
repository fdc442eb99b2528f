package models

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/neural"
)

// The convolutional VAEs for CelebA. CausalVAE's authors and SCM-VAE's differ in the encoder and the
// size of a block; the twins take SCM-VAE's.

const faceSide = 128

func faceBlock(l latent) int {
	if l.masked {
		return 16
	}
	return 32
}

func faceEncoder(l latent) encoder {
	return func(s *model.Scope, images *graph.Node) posterior {
		x, widths := neural.Resize(images, faceSide, faceSide), []int{32, 64, 64, 64, 256}
		if l.masked {
			widths = []int{32, 32, 64, 64, 64}
		}
		for i, channels := range widths {
			x = neural.ReLU(neural.Torch.Halve(s.At("conv%d", i), x, channels))
		}
		batch := x.Shape().Dim(0)
		if l.masked { // a 4×4 kernel on a 4×4 image is a dense layer
			x = neural.ReLU(neural.Torch.Dense(s.At("last"), graph.Reshape(x, batch, -1), 256))
			return softplusPosterior(neural.Torch.Dense(s.At("output"), x, 2*l.width()))
		}
		// Four places, each with a quarter of the means and variances.
		x = graph.Reshape(neural.Torch.Halve(s.At("output"), x, (l.width()+1)/2), batch, -1)
		return softplusPosterior(neural.Columns(x, 0, 2*l.width()))
	}
}

func facePart(w, h int) part {
	return func(s *model.Scope, block *graph.Node) *graph.Node {
		leaky := func(x *graph.Node) *graph.Node { return activation.LeakyReluWith(x, 0.2) }
		unbiased := neural.Style{Gain: neural.Torch.Gain, NoBias: true}
		x := graph.Reshape(unbiased.Dense(s.At("spread"), leaky(neural.Torch.Dense(s.At("first"), block, 128)), 4*4*64), -1, 4, 4, 64)
		x = graph.Add(x, neural.Weight(s.At("spread"), "bias", x, 0, 1, 1, 1, 64))
		for i, channels := range []int{64, 32, 32, 32, 3} {
			x = neural.Torch.Double(s.At("up%d", i), leaky(x), channels)
		}
		return neural.Resize(x, w, h)
	}
}

package models

import (
	"math"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"cfrlab/lib/dataset"
	"cfrlab/lib/neural"
)

const (
	// photoSide is the longest side that the photo networks work at. Larger images are shrunk to it.
	photoSide = 128
	// photoPatch is the side of the squares that they cut images into.
	photoPatch = 4
	// logStretch is the k of the levels u = ln(1 + k·x) / ln(1 + k), which run from 0 to 1 as x does.
	logStretch = 32
	// midLevel is a typical u, and levelGain gives typical differences from it a size near 1.
	midLevel, levelGain = 0.6, 4
)

// photoLayout converts between images and the levels that the photo networks work on. Those are logarithmic,
// so that a change of light adds to them, and are laid out as [batch, rows, columns, values of a square].
type photoLayout struct {
	w, h    int // of the data set's images
	patches neural.Patches
}

func newPhotoLayout(info dataset.Info) photoLayout {
	scale := min(1, photoSide/float64(max(info.W, info.H)))
	shrunk := func(side int) int { return max(1, int(math.Round(scale*float64(side)))) }
	patches := neural.Patches{W: shrunk(info.W), H: shrunk(info.H), Side: photoPatch, Grey: info.Grey}
	return photoLayout{w: info.W, h: info.H, patches: patches}
}

// wholeLayout is a layout that never shrinks images.
func wholeLayout(info dataset.Info) photoLayout {
	patches := neural.Patches{W: info.W, H: info.H, Side: photoPatch, Grey: info.Grey}
	return photoLayout{w: info.W, h: info.H, patches: patches}
}

// side is [recipe.side]: 0 unless images are shrunk.
func (p photoLayout) side() int {
	if max(p.w, p.h) > photoSide {
		return photoSide
	}
	return 0
}

// grid lays out any tensor that has the same number of values for each square.
func (p photoLayout) grid(x *graph.Node, batch int) *graph.Node {
	rows, columns := p.patches.Grid()
	return graph.Reshape(x, batch, rows, columns, -1)
}

// pixels returns images as squares of their own values, from 0 to 1.
func (p photoLayout) pixels(images *graph.Node) *graph.Node {
	if p.patches.Grey {
		thirds := graph.ConstAs(images, [][]float64{{1.0 / 3}, {1.0 / 3}, {1.0 / 3}})
		images = graph.Reshape(graph.MatMul(graph.Reshape(images, -1, 3), thirds), -1, p.h, p.w, 1)
	}
	images = neural.Resize(images, p.patches.W, p.patches.H)
	return p.grid(p.patches.Cut(images), images.Shape().Dim(0))
}

// levels returns the logarithmic levels of images.
func (p photoLayout) levels(images *graph.Node) *graph.Node { return stretched(p.pixels(images)) }

// stretched returns the logarithmic levels of pixels.
func stretched(pixels *graph.Node) *graph.Node {
	// An attack may push a pixel below black.
	scaled := graph.MulScalar(graph.MaxScalar(pixels, 0), logStretch)
	return graph.MulScalar(graph.Log(graph.OnePlus(scaled)), 1/math.Log1p(logStretch))
}

// pixelsOf undoes the logarithm of levels, and does not clip them.
func pixelsOf(levels *graph.Node) *graph.Node {
	scaled := graph.Exp(graph.MulScalar(levels, math.Log1p(logStretch)))
	return graph.MulScalar(graph.AddScalar(scaled, -1), 1.0/logStretch)
}

// images undoes [photoLayout.levels].
func (p photoLayout) images(levels *graph.Node) *graph.Node {
	return p.joined(pixelsOf(graph.ClipScalar(levels, 0, 1)))
}

// joined undoes [photoLayout.pixels].
func (p photoLayout) joined(pixels *graph.Node) *graph.Node {
	images := neural.Resize(p.patches.Join(pixels), p.w, p.h)
	if p.patches.Grey {
		return graph.Concatenate([]*graph.Node{images, images, images}, 3)
	}
	return images
}

// centred gives levels a mean near 0 and a size near 1, as a network's input should have.
func centred(levels *graph.Node) *graph.Node {
	return graph.MulScalar(graph.AddScalar(levels, -midLevel), levelGain)
}

// detail takes from each square its own mean, in each channel.
func (p photoLayout) detail(levels *graph.Node) *graph.Node {
	const pixels = photoPatch * photoPatch
	size := p.patches.Size()
	channels := size / pixels
	matrix := make([][]float64, size)
	for i := range matrix {
		matrix[i] = make([]float64, size)
		for j := i % channels; j < size; j += channels {
			matrix[i][j] = -1.0 / pixels
		}
		matrix[i][i]++
	}
	product := graph.MatMul(graph.Reshape(levels, -1, size), graph.ConstAs(levels, matrix))
	return graph.Reshape(product, levels.Shape().Dimensions...)
}

// coarsened returns images at a fraction of their size, or at least one pixel.
func coarsened(images *graph.Node, by int) *graph.Node {
	return neural.Resize(images, max(1, images.Shape().Dim(2)/by), max(1, images.Shape().Dim(1)/by))
}

// blurred returns images without what is finer than the given number of pixels.
func blurred(images *graph.Node, by int) *graph.Node {
	return neural.Resize(coarsened(images, by), images.Shape().Dim(2), images.Shape().Dim(1))
}

// features returns, as a row for each image, the part of levels that is between 2 and 8 pixels in size.
// That is the size of what tells faces apart, such as the shapes of the eyes and the nose.
func (p photoLayout) features(levels *graph.Node) *graph.Node {
	half := coarsened(p.patches.Join(levels), 2)
	return flat(graph.Sub(half, blurred(half, 4)))
}

// warpDraws is the number of normal draws that [photoLayout.warp] takes for each image.
const warpDraws = 5

// warp returns a function that stretches, shifts and brightens each image's levels a little, as its draws say.
func (p photoLayout) warp(draws *graph.Node) func(levels *graph.Node) *graph.Node {
	const stretch, shift, brightening = 0.03, 0.012, 0.03 // deviations; the shift is a share of the side
	draw := func(k int, deviation float64) *graph.Node {
		return graph.Reshape(graph.MulScalar(neural.Columns(draws, k, 1), deviation), -1, 1, 1)
	}
	// resampling is [batch, n, n]: the linear interpolation of a line of n pixels.
	resampling := func(n, k int) *graph.Node {
		centre := float64(n-1) / 2
		line := graph.Iota(draws.Graph(), shapes.Make(draws.DType(), 1, n, 1), 1)
		from := graph.Mul(graph.AddScalar(line, -centre), graph.OnePlus(draw(k, stretch)))
		from = graph.Add(graph.AddScalar(from, centre), draw(k+1, shift*float64(n)))
		distance := graph.Sub(graph.ClipScalar(from, 0, float64(n-1)), graph.Reshape(line, 1, 1, n))
		return graph.MaxScalar(graph.OneMinus(graph.Abs(distance)), 0)
	}
	down, across := resampling(p.patches.H, 0), resampling(p.patches.W, 2)
	return func(levels *graph.Node) *graph.Node {
		images := graph.Einsum("bij,bjwc->biwc", down, p.patches.Join(levels))
		images = graph.Transpose(graph.Einsum("bij,bhjc->bihc", across, images), 1, 2)
		images = graph.Add(images, graph.ExpandAxes(draw(4, brightening), 3))
		return p.grid(p.patches.Cut(graph.MinScalar(images, 1)), levels.Shape().Dim(0))
	}
}

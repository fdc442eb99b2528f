package compiler

import (
	"math"

	"cfrlab/internal/vector"
)

// A convolution in 16-bit integers takes half the instructions. Each image is scaled so that its largest value is
// imageLevels, and each output's weights so that no sum can pass 32 bits. Both are rounded, their products are
// summed exactly, and the sums are scaled back. Eight bits would be faster still, but they move FID by up to 15%.
const imageLevels = 1<<13 - 1

// shouldRound reports whether a convolution can be done in integers, and is then faster.
func (c convolution) shouldRound() bool {
	_, hasWinograd := c.winograd()
	savesMore := hasWinograd && min(c.kernel.dims[0], c.kernel.dims[1]) > 1
	return c.kernel.node.constant && c.images.isNonNegative() && c.images.dims[3]%vector.Width == 0 && !savesMore
}

// roundedImages has [batch, height, width, channels / 2] words, and what one level stands for in each image.
type roundedImages struct{ words, level view }

// positive keeps a level from being 0, since it is divided by.
func positive(level view) view { return pointwise(vector.Max, level, scalar(1e-30)) }

func roundImages(images view) roundedImages {
	images = images.contiguous()
	batch, size, offset := images.dims[0], product(images.dims[1:]), images.offset
	level := positive(reduced(vector.Max, images, 1, 2, 3).times(1.0 / imageLevels)).copied()
	dims := []int{batch, images.dims[1], images.dims[2], images.dims[3] / 2}
	words := computed(dims, func(_ *team, out []float32, in [][]float32) {
		for i := range batch {
			vector.Narrow(as[int16](out)[i*size:][:size], in[0][offset+i*size:], 1/in[1][i])
		}
	}, images, level)
	return roundedImages{words: words, level: level.reshaped(batch, 1, 1, 1)}
}

// roundKernel returns [height, width, inputs / 2, outputs] words, and what one level stands for in each output.
func roundKernel(kernel view) (words, level view) {
	height, width, inputs, outputs := kernel.dims[0], kernel.dims[1], kernel.dims[2], kernel.dims[3]
	perOutput := func(op vector.Op, v view) view { return reduced(op, v, 0, 1, 2).reshaped(1, 1, 1, outputs) }
	// No image is negative, so a sum is largest if only the weights of one sign count.
	// Rounding adds half a level to each.
	sumOfPositive := func(v view) view { return perOutput(vector.Add, pointwise(vector.Max, v, scalar(0))) }
	largestSum := pointwise(vector.Max, sumOfPositive(kernel), sumOfPositive(negated(kernel)))
	levelsOfSum := float32(math.MaxInt32/imageLevels - height*width*inputs)
	largestWeight := perOutput(vector.Max, pointwise(vector.Abs, kernel))
	level = positive(pointwise(vector.Max, largestSum.times(1/levelsOfSum), largestWeight.times(1.0/math.MaxInt16)))

	levels := pointwise(vector.Div, kernel, level).reshaped(height*width*inputs/2, 2, outputs)
	size := kernel.size()
	words = computed([]int{height, width, inputs / 2, outputs}, func(_ *team, out []float32, in [][]float32) {
		vector.Narrow(as[int16](out)[:size], in[0], 1)
	}, levels.transposed(0, 2, 1).copied())
	return words, level
}

// inIntegers is [convolution.lower] in 16 bits.
func (c convolution) inIntegers(images roundedImages) view {
	var kernelLevel view
	c.kernel, kernelLevel = roundKernel(c.kernel)
	c.images = paddedImages(images.words, c.borders)
	windows := c.windows(0, 1, 2)
	windows.pairs = true
	return pointwise(vector.Mul, multiplied(windows, c.weights()), pointwise(vector.Mul, images.level, kernelLevel))
}

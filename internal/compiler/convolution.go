package compiler

import "github.com/gomlx/compute"

// convolution slides a kernel over images. Its pairs have the vertical axis first.
type convolution struct {
	images view // [batch, height, width, inputs]
	kernel view // [height, width, inputs, outputs]
	// borders pad and dilate the images.
	borders [2]compute.PadAxis
	// steps move the window, and dilations spread the kernel.
	steps, dilations [2]int
	sides            [2]int // of the result
}

func (c convolution) isPlain() bool { return c.steps == [2]int{1, 1} && c.dilations == [2]int{1, 1} }

// winograd returns that algorithm, and reports whether it applies and saves work.
func (c convolution) winograd() (*winograd, bool) {
	w, saves := newWinograd(c.images, [2]int(c.kernel.dims[:2]), c.sides, c.kernel.dims[3])
	return w, saves && c.isPlain()
}

// lower returns [batch, height, width, outputs].
func (c convolution) lower() view {
	// A kernel's gradient comes as a convolution with the batch and the channels exchanged, whose
	// kernel is the gradient of a layer's result. Its own result is as small as the layer's kernel.
	if c.kernel.dims[0]*c.kernel.dims[1] > c.sides[0]*c.sides[1] && c.images.strides[0] < c.images.strides[3] {
		images, adjoint := c.images.transposed(3, 1, 2, 0), c.kernel.transposed(2, 0, 1, 3)
		w, saves := newWinograd(images, c.sides, [2]int(adjoint.dims[1:3]), adjoint.dims[3])
		if c.isPlain() && saves {
			return w.kernelGradient(w.padded(images, c.borders), adjoint).transposed(2, 0, 1, 3)
		}
		c.images = paddedImages(images, c.borders).transposed(3, 1, 2, 0)
		return multiplied(c.windows(1, 2, 0), c.weights()).transposed(2, 0, 1, 3)
	}
	if w, saves := c.winograd(); saves {
		return w.convolve(w.padded(c.images, c.borders), c.kernel)
	}
	c.images = paddedImages(c.images, c.borders)
	return multiplied(c.windows(0, 1, 2), c.weights())
}

// paddedImages returns images with their borders, and with the channels of each pixel together.
func paddedImages(images view, borders [2]compute.PadAxis) view {
	all := []compute.PadAxis{{}, borders[0], borders[1], {}}
	images = paddedInOrder(images, scalar(0), all, span(0, len(all)))
	if !images.axes(2, 4).isContiguous() {
		return images.copied()
	}
	return images
}

// windows returns the left factor of a convolution whose images are padded. It has a row for each window,
// and the rows overlap in memory. Its free axes are the batch, the height and the width, in the given order.
func (c convolution) windows(order ...int) stack {
	v, strides := c.images, c.images.strides
	v.dims = []int{v.dims[0], c.sides[0], c.sides[1], c.kernel.dims[0], c.kernel.dims[1], v.dims[3]}
	v.strides = []int{
		strides[0], strides[1] * c.steps[0], strides[2] * c.steps[1],
		strides[1] * c.dilations[0], strides[2] * c.dilations[1], strides[3],
	}
	return stack{view: v.transposed(append(order, 3, 4, 5)...), depthAxes: 3}
}

// weights returns the right factor.
func (c convolution) weights() stack { return stackOf(c.kernel, nil, []int{0, 1, 2}) }

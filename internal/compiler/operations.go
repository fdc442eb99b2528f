package compiler

import (
	"math"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"

	"cfrlab/internal/vector"
)

// These operations only change a view.

func (f *function) Reshape(x value, dims ...int) (value, error) {
	reshape := func(g base, in []value) (value, error) { return g.Reshape(in[0], dims...) }
	return f.record(reshape, func(in []view, dims []int) view { return in[0].reshaped(dims...) }, x)
}

func (f *function) Transpose(x value, order ...int) (value, error) {
	transpose := func(g base, in []value) (value, error) { return g.Transpose(in[0], order...) }
	return f.record(transpose, func(in []view, _ []int) view { return in[0].transposed(order...) }, x)
}

func (f *function) BroadcastInDim(x value, shape shapes.Shape, at []int) (value, error) {
	broadcast := func(g base, in []value) (value, error) { return g.BroadcastInDim(in[0], shape, at) }
	return f.record(broadcast, func(in []view, dims []int) view { return in[0].broadcast(dims, at) }, x)
}

func (f *function) Slice(x value, starts, limits, steps []int) (value, error) {
	slice := func(g base, in []value) (value, error) { return g.Slice(in[0], starts, limits, steps) }
	return f.record(slice, func(in []view, dims []int) view {
		v := in[0]
		for axis, dim := range dims {
			v = v.sliced(axis, starts[axis], dim, orOne(steps, axis))
		}
		return v
	}, x)
}

// orOne reads a list of steps or dilations, which may be left out.
func orOne(list []int, axis int) int {
	if len(list) == 0 {
		return 1
	}
	return list[axis]
}

func (f *function) Reverse(x value, axes ...int) (value, error) {
	reverse := func(g base, in []value) (value, error) { return g.Reverse(in[0], axes...) }
	return f.record(reverse, func(in []view, dims []int) view {
		v := in[0]
		for _, axis := range axes {
			v = v.sliced(axis, dims[axis]-1, dims[axis], -1)
		}
		return v
	}, x)
}

// These have kernels of their own.

func (f *function) Concatenate(axis int, parts ...value) (value, error) {
	concatenate := func(g base, in []value) (value, error) { return g.Concatenate(axis, in...) }
	return f.record(concatenate, func(in []view, dims []int) view { return concatenated(in, axis, dims) }, parts...)
}

func (f *function) Pad(x, fill value, borders ...compute.PadAxis) (value, error) {
	pad := func(g base, in []value) (value, error) { return g.Pad(in[0], in[1], borders...) }
	return f.record(pad, func(in []view, _ []int) view { return padded(in[0], in[1], borders) }, x, fill)
}

func (f *function) ReduceSum(x value, axes ...int) (value, error) {
	sum := func(g base, in []value) (value, error) { return g.ReduceSum(in[0], axes...) }
	return f.record(sum, func(in []view, _ []int) view { return reduced(vector.Add, in[0], axes...) }, x)
}

func (f *function) ReduceMax(x value, axes ...int) (value, error) {
	largest := func(g base, in []value) (value, error) { return g.ReduceMax(in[0], axes...) }
	return f.record(largest, func(in []view, _ []int) view { return reduced(vector.Max, in[0], axes...) }, x)
}

func (f *function) ReduceWindow(
	x value, reduction compute.ReduceOpType, window, steps, inputDilations, windowDilations []int, paddings [][2]int,
) (value, error) {
	pool := func(g base, in []value) (value, error) {
		return g.ReduceWindow(in[0], reduction, window, steps, inputDilations, windowDilations, paddings)
	}
	op, neutral := vector.Add, float32(0)
	if reduction == compute.ReduceOpMax {
		op, neutral = vector.Max, float32(math.Inf(-1))
	} else if reduction != compute.ReduceOpSum {
		return f.record(pool, nil, x)
	}
	return f.record(pool, func(in []view, dims []int) view {
		apart := steps
		if len(apart) == 0 {
			apart = window
		}
		v := padded(in[0], scalar(neutral), bordersOf(paddings, inputDilations, len(dims)))
		for axis, dim := range dims { // a window is reduced along one axis after another
			total := v.sliced(axis, 0, dim, apart[axis])
			for k := 1; k < window[axis]; k++ {
				total = pointwise(op, total, v.sliced(axis, k*orOne(windowDilations, axis), dim, apart[axis]))
			}
			v = total
		}
		return v
	}, x)
}

// bordersOf returns the borders that paddings and dilations, which may be left out, give to n axes.
func bordersOf(paddings [][2]int, dilations []int, n int) []compute.PadAxis {
	borders := make([]compute.PadAxis, n)
	for axis := range borders {
		borders[axis].Interior = orOne(dilations, axis) - 1
		if len(paddings) > 0 {
			borders[axis].Start = paddings[axis][0]
			borders[axis].End = paddings[axis][1]
		}
	}
	return borders
}

func (f *function) DotGeneral(
	a value, aDepth, aBatch []int, b value, bDepth, bBatch []int, config compute.DotGeneralConfig,
) (value, error) {
	dot := func(g base, in []value) (value, error) {
		return g.DotGeneral(in[0], aDepth, aBatch, in[1], bDepth, bBatch, config)
	}
	return f.record(dot, func(in []view, _ []int) view {
		return matrixProduct(stackOf(in[0], aBatch, aDepth), stackOf(in[1], bBatch, bDepth))
	}, a, b)
}

func (f *function) ConvGeneral(
	x, kernel value, axes compute.ConvolveAxesConfig, steps []int, paddings [][2]int,
	inputDilations, kernelDilations []int, channelGroups, batchGroups int,
) (value, error) {
	convolve := func(g base, in []value) (value, error) {
		return g.ConvGeneral(
			in[0], in[1], axes, steps, paddings, inputDilations, kernelDilations, channelGroups, batchGroups)
	}
	if channelGroups > 1 || batchGroups > 1 || len(axes.InputSpatial) != 2 {
		f.unsupported = true
	}
	return f.record(convolve, func(in []view, dims []int) view {
		outputOrder := slices.Concat([]int{axes.OutputBatch}, axes.OutputSpatial, []int{axes.OutputChannels})
		imageOrder := slices.Concat([]int{axes.InputBatch}, axes.InputSpatial, []int{axes.InputChannels})
		kernelOrder := slices.Concat(axes.KernelSpatial, []int{axes.KernelInputChannels, axes.KernelOutputChannels})
		c := convolution{
			images:    in[0].transposed(imageOrder...),
			kernel:    in[1].transposed(kernelOrder...),
			borders:   [2]compute.PadAxis(bordersOf(paddings, inputDilations, 2)),
			steps:     [2]int{orOne(steps, 0), orOne(steps, 1)},
			dilations: [2]int{orOne(kernelDilations, 0), orOne(kernelDilations, 1)},
			sides:     [2]int(pick(dims, axes.OutputSpatial)),
		}
		if f.builder.backend.options.Int16 && c.shouldRound() {
			if _, known := f.rounded[x]; !known {
				f.rounded[x] = roundImages(c.images)
			}
			return c.inIntegers(f.rounded[x]).transposed(inverse(outputOrder)...)
		}
		return c.lower().transposed(inverse(outputOrder)...)
	}, x, kernel)
}

// These are rare or small, and are left to the Go backend.

func (f *function) Iota(shape shapes.Shape, axis int) (value, error) {
	return f.record(func(g base, _ []value) (value, error) { return g.Iota(shape, axis) }, nil)
}

func (f *function) ReduceMin(x value, axes ...int) (value, error) {
	return f.record(func(g base, in []value) (value, error) { return g.ReduceMin(in[0], axes...) }, nil, x)
}

func (f *function) CumSum(x value, axis int, options compute.CumSumOptions) (value, error) {
	return f.record(func(g base, in []value) (value, error) { return g.CumSum(in[0], axis, options) }, nil, x)
}

func (f *function) ArgMinMax(x value, axis int, dtype dtypes.DType, isMin bool) (value, error) {
	return f.record(func(g base, in []value) (value, error) { return g.ArgMinMax(in[0], axis, dtype, isMin) }, nil, x)
}

func (f *function) Gather(
	x, indices value, indexAxis int, offsetAxes, collapsedAxes, indexMap, sizes []int, sorted bool,
) (value, error) {
	return f.record(func(g base, in []value) (value, error) {
		return g.Gather(in[0], in[1], indexAxis, offsetAxes, collapsedAxes, indexMap, sizes, sorted)
	}, nil, x, indices)
}

func (f *function) ScatterSum(
	x, indices, updates value, indexAxis int, windowAxes, insertedAxes, indexMap []int, sorted, unique bool,
) (value, error) {
	return f.record(func(g base, in []value) (value, error) {
		return g.ScatterSum(in[0], in[1], in[2], indexAxis, windowAxes, insertedAxes, indexMap, sorted, unique)
	}, nil, x, indices, updates)
}

// These are declined, so that GoMLX spells them out.

func (*function) FusedActivation(value, compute.ActivationConfig) (value, error) {
	return nil, compute.ErrNotImplemented
}

func (*function) FusedSoftmax(value, int) (value, error) { return nil, compute.ErrNotImplemented }

func (*function) FusedLayerNorm(_, _, _ value, _ compute.FusedLayerNormConfig) (value, error) {
	return nil, compute.ErrNotImplemented
}

func (*function) FusedDense(_, _, _ value, _ compute.DenseConfig) (value, error) {
	return nil, compute.ErrNotImplemented
}

func (*function) FusedScaledDotProductAttention(
	_, _, _ value, _ compute.AttentionAxesLayout, _ *compute.ScaledDotProductAttentionConfig,
) (value, []value, error) {
	return nil, nil, compute.ErrNotImplemented
}

package compiler

import (
	"slices"

	"cfrlab/internal/vector"
)

// pointwise returns op of one or two operands, which are broadcast against each other.
func pointwise(op vector.Op, operands ...view) view {
	var dims []int
	for _, v := range operands {
		if len(dims) == 0 {
			dims = slices.Clone(v.dims)
		}
		for axis, dim := range v.dims {
			dims[axis] = max(dims[axis], dim)
		}
	}
	inputs := make([]view, len(operands))
	for i, v := range operands {
		inputs[i] = v.expanded(dims)
	}
	// Along an axis on which no operand varies, one element is computed, and is then broadcast.
	needed := slices.Clone(dims)
	for axis := range dims {
		if !slices.ContainsFunc(inputs, func(v view) bool { return v.strides[axis] != 0 }) {
			needed[axis] = 1
		}
	}
	order := orderFor(needed, inputs)
	for i := range inputs {
		inputs[i].dims = needed
		inputs[i] = inputs[i].transposed(order...)
	}
	result := newNode(pick(needed, order), inputs...)
	result.node.op = op
	result.node.nonNegative = op == vector.Max && slices.ContainsFunc(inputs, view.isNonNegative)
	return result.transposed(inverse(order)...).expanded(dims)
}

// The operations that package vector lacks are made from those that it has.

func (v view) plus(number float32) view  { return pointwise(vector.Add, v, scalar(number)) }
func (v view) times(number float32) view { return pointwise(vector.Mul, v, scalar(number)) }
func (v view) reciprocal() view          { return pointwise(vector.Div, scalar(1), v) }
func not(truth view) view                { return pointwise(vector.Equal, truth, scalar(0)) }
func logistic(x view) view               { return pointwise(vector.Exp, x.times(-1)).plus(1).reciprocal() }

func where(condition, onTrue, onFalse view) view {
	kept := pointwise(vector.KeepIf, onTrue, condition)
	return pointwise(vector.Add, kept, pointwise(vector.KeepUnless, onFalse, condition))
}

func sign(x view) view {
	// Two large factors take even the smallest number past 1. The clipping keeps a 0 and a NaN.
	huge := x.times(1e30).times(1e30)
	return pointwise(vector.Min, pointwise(vector.Max, huge, scalar(-1)), scalar(1))
}

// erf is formula 7.1.26 of Abramowitz and Stegun, whose error is at most 1.5e-7 before rounding.
func erf(x view) view {
	t := pointwise(vector.Abs, x).times(0.3275911).plus(1).reciprocal()
	series := t.times(-1.061405429)
	for _, coefficient := range []float32{1.453152027, -1.421413741, 0.284496736, -0.254829592} {
		series = pointwise(vector.Mul, series.plus(coefficient), t)
	}
	bell := pointwise(vector.Exp, pointwise(vector.Mul, x, x).times(-1))
	size := pointwise(vector.Mul, bell, series).plus(1)
	return pointwise(vector.Mul, sign(x), size)
}

// mapped applies a function of package math, one number at a time. It serves those that networks use on few numbers.
func mapped(f func(float64) float64, v view) view {
	const work = 100
	order := orderFor(v.dims, []view{v})
	v = v.transposed(order...).contiguous()
	offset, size := v.offset, v.size()
	return computed(v.dims, func(t *team, out []float32, in [][]float32) {
		t.share(size, work, func(first, last int, _ *scratch) {
			for i := first; i < last; i++ {
				out[i] = float32(f(float64(in[0][offset+i])))
			}
		})
	}, v).transposed(inverse(order)...)
}

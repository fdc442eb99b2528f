package compiler

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"

	"cfrlab/internal/vector"
)

// Short names for the methods below and in operations.go, which implement [compute.Function].
type (
	value = compute.Value
	base  = compute.Function
)

func (f *function) unary(method func(base, value) (value, error), lower lowering, x value) (value, error) {
	return f.record(func(g base, in []value) (value, error) { return method(g, in[0]) }, lower, x)
}

func (f *function) binary(method func(base, value, value) (value, error), lower lowering, x, y value) (value, error) {
	return f.record(func(g base, in []value) (value, error) { return method(g, in[0], in[1]) }, lower, x, y)
}

// each lowers an operation that package vector has.
func each(op vector.Op) lowering {
	return func(in []view, _ []int) view { return pointwise(op, in...) }
}

// swapped is [each] with the two operands exchanged.
func swapped(op vector.Op) lowering {
	return func(in []view, _ []int) view { return pointwise(op, in[1], in[0]) }
}

// applied lowers a function of one view.
func applied(f func(view) view) lowering {
	return func(in []view, _ []int) view { return f(in[0]) }
}

// slowly lowers a function of package math.
func slowly(f func(float64) float64) lowering {
	return func(in []view, _ []int) view { return mapped(f, in[0]) }
}

func same(in []view, _ []int) view { return in[0] }
func negated(x view) view          { return x.times(-1) }

func (f *function) Identity(x value) (value, error) { return f.unary(base.Identity, same, x) }
func (f *function) Neg(x value) (value, error)      { return f.unary(base.Neg, applied(negated), x) }
func (f *function) Abs(x value) (value, error)      { return f.unary(base.Abs, each(vector.Abs), x) }
func (f *function) Sign(x value) (value, error)     { return f.unary(base.Sign, applied(sign), x) }
func (f *function) Floor(x value) (value, error)    { return f.unary(base.Floor, each(vector.Floor), x) }
func (f *function) Ceil(x value) (value, error)     { return f.unary(base.Ceil, slowly(math.Ceil), x) }
func (f *function) Round(x value) (value, error)    { return f.unary(base.Round, nil, x) }
func (f *function) Sqrt(x value) (value, error)     { return f.unary(base.Sqrt, each(vector.Sqrt), x) }
func (f *function) Exp(x value) (value, error)      { return f.unary(base.Exp, each(vector.Exp), x) }
func (f *function) Expm1(x value) (value, error)    { return f.unary(base.Expm1, slowly(math.Expm1), x) }
func (f *function) Log(x value) (value, error)      { return f.unary(base.Log, each(vector.Log), x) }
func (f *function) Log1p(x value) (value, error)    { return f.unary(base.Log1p, slowly(math.Log1p), x) }
func (f *function) Logistic(x value) (value, error) {
	return f.unary(base.Logistic, applied(logistic), x)
}
func (f *function) Tanh(x value) (value, error) { return f.unary(base.Tanh, slowly(math.Tanh), x) }
func (f *function) Erf(x value) (value, error)  { return f.unary(base.Erf, applied(erf), x) }
func (f *function) Sin(x value) (value, error)  { return f.unary(base.Sin, slowly(math.Sin), x) }
func (f *function) Cos(x value) (value, error)  { return f.unary(base.Cos, slowly(math.Cos), x) }

func (f *function) Add(x, y value) (value, error) { return f.binary(base.Add, each(vector.Add), x, y) }
func (f *function) Sub(x, y value) (value, error) { return f.binary(base.Sub, each(vector.Sub), x, y) }
func (f *function) Mul(x, y value) (value, error) { return f.binary(base.Mul, each(vector.Mul), x, y) }
func (f *function) Div(x, y value) (value, error) { return f.binary(base.Div, each(vector.Div), x, y) }
func (f *function) Max(x, y value) (value, error) { return f.binary(base.Max, each(vector.Max), x, y) }
func (f *function) Min(x, y value) (value, error) { return f.binary(base.Min, each(vector.Min), x, y) }
func (f *function) Pow(x, y value) (value, error) { return f.binary(base.Pow, nil, x, y) }

func (f *function) Rsqrt(x value) (value, error) {
	return f.unary(base.Rsqrt, func(in []view, _ []int) view {
		return pointwise(vector.Sqrt, in[0]).reciprocal()
	}, x)
}

func (f *function) IsFinite(x value) (value, error) {
	return f.unary(base.IsFinite, func(in []view, _ []int) view {
		return pointwise(vector.LessOrEqual, pointwise(vector.Abs, in[0]), scalar(math.MaxFloat32))
	}, x)
}

func (f *function) Equal(x, y value) (value, error) {
	return f.binary(base.Equal, each(vector.Equal), x, y)
}

func (f *function) NotEqual(x, y value) (value, error) {
	return f.binary(base.NotEqual, func(in []view, _ []int) view { return not(pointwise(vector.Equal, in...)) }, x, y)
}

func (f *function) LessThan(x, y value) (value, error) {
	return f.binary(base.LessThan, each(vector.Less), x, y)
}

func (f *function) LessOrEqual(x, y value) (value, error) {
	return f.binary(base.LessOrEqual, each(vector.LessOrEqual), x, y)
}

func (f *function) GreaterThan(x, y value) (value, error) {
	return f.binary(base.GreaterThan, swapped(vector.Less), x, y)
}

func (f *function) GreaterOrEqual(x, y value) (value, error) {
	return f.binary(base.GreaterOrEqual, swapped(vector.LessOrEqual), x, y)
}

func (f *function) LogicalNot(x value) (value, error) {
	return f.unary(base.LogicalNot, applied(not), x)
}

func (f *function) LogicalAnd(x, y value) (value, error) {
	return f.binary(base.LogicalAnd, each(vector.Min), x, y)
}

func (f *function) LogicalOr(x, y value) (value, error) {
	return f.binary(base.LogicalOr, each(vector.Max), x, y)
}

func (f *function) Where(condition, onTrue, onFalse value) (value, error) {
	choose := func(g base, in []value) (value, error) { return g.Where(in[0], in[1], in[2]) }
	lower := func(in []view, _ []int) view { return where(in[0], in[1], in[2]) }
	return f.record(choose, lower, condition, onTrue, onFalse)
}

func (f *function) Clamp(least, x, most value) (value, error) {
	clamp := func(g base, in []value) (value, error) { return g.Clamp(in[0], in[1], in[2]) }
	return f.record(clamp, func(in []view, _ []int) view {
		return pointwise(vector.Min, pointwise(vector.Max, in[1], in[0]), in[2])
	}, least, x, most)
}

func (f *function) ConvertDType(x value, dtype dtypes.DType) (value, error) {
	convert := func(g base, in []value) (value, error) { return g.ConvertDType(in[0], dtype) }
	if pixels := f.views[x]; dtype == dtypes.Float32 && pixels.node != nil && pixels.node.bytes {
		converted, err := f.Function.ConvertDType(x, dtype)
		if _, known := f.views[converted]; err == nil && !known {
			f.views[converted] = pixels.copied() // a pointwise node widens the bytes that it reads
		}
		return converted, err
	}
	if dtype == dtypes.Bool {
		return f.record(convert, func(in []view, _ []int) view { return not(not(in[0])) }, x)
	}
	return f.record(convert, same, x)
}

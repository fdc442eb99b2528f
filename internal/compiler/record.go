package compiler

import (
	"math"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"

	"cfrlab/internal/vector"
)

// function is the main function of a graph. Each operation goes to the Go backend, whose values the caller gets.
// Those in operations.go are also recorded.
type function struct {
	compute.Function
	builder *builder

	views      map[compute.Value]view
	rounded    map[compute.Value]roundedImages // so that layers with one input round it once
	parameters []*node
	outputs    []*node
	signature
	// unsupported says that the record is incomplete, so the Go backend must run the whole graph.
	unsupported bool
}

func (f *function) Builder() compute.Builder { return f.builder }

// isFloat reports whether the elements of a shape are held as floats.
func isFloat(shape shapes.Shape) bool {
	return shape.DType == dtypes.Float32 || shape.DType == dtypes.Bool
}

// stored is the shape in which a tensor is held.
func stored(shape shapes.Shape) shapes.Shape {
	if isFloat(shape) {
		return shapes.Make(dtypes.Float32, shape.Dimensions...)
	}
	return shape
}

// typedNode is [newNode] for elements of any type.
func typedNode(shape shapes.Shape, inputs ...view) view {
	v := newNode(shape.Dimensions, inputs...)
	v.node.words = wordsFor(int(stored(shape).ByteSize()))
	v.node.bytes = shape.DType == dtypes.Uint8
	return v
}

// accept returns a value's shape, and reports whether the record can hold it and is still complete.
func (f *function) accept(value compute.Value) (shapes.Shape, bool) {
	shape, err := f.Shape(value)
	// Tables of offsets have 32 bits, which must also hold the padding of a convolution.
	if err != nil || shape.IsDynamic() || shape.Size() == 0 || shape.Size() > math.MaxInt32/4 {
		f.unsupported = true
	}
	return shape, !f.unsupported
}

func (f *function) Parameter(name string, shape shapes.Shape, sharding *compute.ShardingSpec) (compute.Value, error) {
	value, err := f.Function.Parameter(name, shape, sharding)
	if err != nil {
		return nil, err
	}
	if shape.DType == dtypes.Bool || shape.DType.IsFloat() && shape.DType != dtypes.Float32 {
		f.unsupported = true
	}
	if _, ok := f.accept(value); ok {
		v := typedNode(shape)
		v.node.constant = false
		f.views[value] = v
		f.parameters = append(f.parameters, v.node)
		f.names = append(f.names, name)
		f.inputShapes = append(f.inputShapes, shape)
	}
	return value, nil
}

func (f *function) Constant(flat any, dims ...int) (compute.Value, error) {
	value, err := f.Function.Constant(flat, dims...)
	if err != nil {
		return nil, err
	}
	shape, ok := f.accept(value)
	if _, known := f.views[value]; known || !ok {
		return value, nil
	}
	v := typedNode(shape)
	v.node.data = make([]float32, v.node.words)
	if truths, ok := flat.([]bool); ok {
		for i, truth := range truths {
			v.node.data[i] = vector.Truth(truth)
		}
	} else {
		copyFlat(flatOf(v.node.data, shape), flat)
		v.node.nonNegative = isFloat(shape) && shape.IsScalar() && v.node.data[0] >= 0
	}
	f.views[value] = v
	return value, nil
}

// ConstantFromBuffer declines, and GoMLX then calls Constant.
func (f *function) ConstantFromBuffer(compute.Buffer, bool) (compute.Value, error) {
	return nil, compute.ErrNotImplemented
}

func (f *function) Return(outputs []compute.Value, shardings []*compute.ShardingSpec) error {
	for _, output := range outputs {
		shape, ok := f.accept(output)
		v, known := f.views[output]
		if !ok || !known || shape.DType == dtypes.Bool {
			f.unsupported = true
			break
		}
		// Each output is computed straight into a buffer of its own.
		if !v.isWhole() || v.node.constant || len(v.node.inputs) == 0 || slices.Contains(f.outputs, v.node) {
			v = copyOf(v, shape)
		}
		f.outputs = append(f.outputs, v.node)
		f.outputShapes = append(f.outputShapes, shape)
	}
	return f.Function.Return(outputs, shardings)
}

// copyOf returns a node that copies v in every call.
func copyOf(v view, shape shapes.Shape) view {
	duplicate := typedNode(shape, v)
	duplicate.node.constant = false
	if !isFloat(shape) {
		duplicate.node.kernel = func(_ *team, out []float32, in [][]float32) error {
			copy(out, in[0])
			return nil
		}
	}
	return duplicate
}

// call adds one operation to a function of the Go backend.
type call func(f compute.Function, in []compute.Value) (compute.Value, error)

// lowering records an operation on floats, whose result has the given dimensions.
type lowering func(in []view, dims []int) view

// record makes a call, and records its result with lower. If lower is nil, or the operation is not on floats,
// the Go backend will run that one operation.
func (f *function) record(c call, lower lowering, operands ...compute.Value) (compute.Value, error) {
	value, err := c(f.Function, operands)
	if err != nil {
		return nil, err
	}
	shape, _ := f.accept(value)
	allFloats := isFloat(shape)
	var in []view
	var inShapes []shapes.Shape
	for _, operand := range operands {
		v, known := f.views[operand]
		f.unsupported = f.unsupported || !known
		operandShape, _ := f.accept(operand)
		allFloats = allFloats && isFloat(operandShape)
		in = append(in, v)
		inShapes = append(inShapes, operandShape)
	}
	if _, known := f.views[value]; known || f.unsupported { // the Go backend gives an equal operation the same value
		return value, nil
	}
	if lower != nil && allFloats {
		f.views[value] = lower(in, shape.Dimensions)
		return value, nil
	}
	f.views[value], err = f.delegate(c, in, inShapes, shape)
	return value, err
}

// delegate returns a node that the Go backend computes, as a function with one operation.
func (f *function) delegate(c call, in []view, inShapes []shapes.Shape, shape shapes.Shape) (view, error) {
	base := f.builder.backend.Backend
	e, err := compileAlone(base, c, inShapes, shape)
	if err != nil {
		return view{}, err
	}
	for i, v := range in {
		if !v.isWhole() {
			in[i] = v.copied()
		}
	}
	result := typedNode(shape, in...)
	result.node.kernel = func(_ *team, out []float32, in [][]float32) error {
		return runOnBase(base, e, [][]float32{out}, in)
	}
	return result, nil
}

// compileAlone compiles one call, between tensors in the shapes in which they are [stored].
func compileAlone(base compute.Backend, c call, in []shapes.Shape, out shapes.Shape) (compute.Executable, error) {
	b := base.Builder("one operation")
	main := b.Main()
	var operands []compute.Value
	for i, shape := range in {
		parameter, err := main.Parameter(string(rune('a'+i)), stored(shape), nil)
		if err != nil {
			return nil, err
		}
		operand, err := main.ConvertDType(parameter, shape.DType)
		if err != nil {
			return nil, err
		}
		operands = append(operands, operand)
	}
	result, err := c(main, operands)
	if err != nil {
		return nil, err
	}
	if result, err = main.ConvertDType(result, stored(out).DType); err != nil {
		return nil, err
	}
	if err := main.Return([]compute.Value{result}, nil); err != nil {
		return nil, err
	}
	return b.Compile()
}

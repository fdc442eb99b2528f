package neural

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/backend"
)

// scopeName is the scope of a network's own weights. The optimiser is given
// this scope and not the root, where it would also train what is not a weight.
const scopeName = "network"

// Function is one computation of a trained network. It is compiled on first
// use, so work that the store already holds never loads a backend.
type Function struct {
	backend backend.Name
	weights Weights
	build   func(s *model.Scope, inputs []*graph.Node) []*graph.Node

	mu   sync.Mutex
	exec *model.Exec
}

// NewFunction returns the function that build describes, on the given weights.
func NewFunction(name backend.Name, weights Weights, build func(s *model.Scope, inputs []*graph.Node) *graph.Node) *Function {
	return NewFunctions(name, weights, func(s *model.Scope, inputs []*graph.Node) []*graph.Node { return []*graph.Node{build(s, inputs)} })
}

// NewFunctions is [NewFunction] for several results, which [Function.CallAll] returns.
func NewFunctions(name backend.Name, weights Weights, build func(s *model.Scope, inputs []*graph.Node) []*graph.Node) *Function {
	return &Function{backend: name, weights: weights, build: build}
}

// Call runs the function. The result stays on the device until [Free].
func (f *Function) Call(ctx context.Context, inputs ...*tensors.Tensor) (*tensors.Tensor, error) {
	results, err := f.CallAll(ctx, inputs...)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// CallAll is [Function.Call] for several results.
func (f *Function) CallAll(ctx context.Context, inputs ...*tensors.Tensor) (results []*tensors.Tensor, err error) {
	defer recoverAs(&err)
	exec, err := f.compiled(ctx)
	if err != nil {
		return nil, err
	}
	return call(exec, inputs)
}

// Rows runs a function whose result is a matrix, and returns its first n rows.
func (f *Function) Rows(ctx context.Context, n int, inputs ...*tensors.Tensor) ([][]float64, error) {
	matrix, err := f.Call(ctx, inputs...)
	if err != nil {
		return nil, err
	}
	return Rows(matrix, n)
}

func (f *Function) compiled(ctx context.Context) (*model.Exec, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.exec == nil {
		device, err := f.backend.OpenConcurrent(ctx)
		if err != nil {
			return nil, err
		}
		f.exec, err = model.NewExec(device, f.weights.store(), func(s *model.Scope, inputs []*graph.Node) []*graph.Node {
			return f.build(s.At(scopeName), inputs)
		})
		if err != nil {
			return nil, err
		}
		f.exec.DonateStore() // the Go backend then packs the weights once, not in every call
	}
	return f.exec, ctx.Err()
}

func call(exec *model.Exec, inputs []*tensors.Tensor) ([]*tensors.Tensor, error) {
	args := make([]any, len(inputs))
	for i, input := range inputs {
		args[i] = input
	}
	results, err := exec.Call(args...)
	if err != nil {
		return nil, networkError(err)
	}
	return results, nil
}

func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = networkError(cause)
	}
}

// ErrOutOfMemory is the error of a network that does not fit its device.
var ErrOutOfMemory = errors.New("the device is out of memory: lower --batch or --size, take --profile quick, " +
	"stop other programs on the GPU (nvidia-smi lists them), or use --backend go. Finished work is kept")

// networkError drops the stack trace and program text that follow GoMLX's first line.
func networkError(cause any) error {
	text := fmt.Sprint(cause)
	if strings.Contains(text, "RESOURCE_EXHAUSTED") || strings.Contains(strings.ToLower(text), "out of memory") {
		return ErrOutOfMemory
	}
	line, _, _ := strings.Cut(text, "\n")
	if _, reason, wrapped := strings.Cut(line, " panicked: "); wrapped {
		line = reason
	}
	return fmt.Errorf("the network cannot run: %s", line)
}

// Free releases tensors now: the garbage collector does not see device memory.
func Free(all ...*tensors.Tensor) {
	for _, t := range all {
		if t != nil {
			_ = t.FinalizeAll() // fails only if it is freed already
		}
	}
}

// Unit converts 8-bit images to floats from 0 to 1, and passes floats through.
func Unit(images *graph.Node) *graph.Node {
	if images.DType() != dtypes.Uint8 {
		return images
	}
	return graph.MulScalar(graph.ConvertDType(images, dtypes.Float32), 1.0/255)
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"cfrlab/internal/advice"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/params"
	"cfrlab/lib/backend"
)

// Function is one computation of a trained network. It is compiled on first
// use, so work that the store already holds never loads a backend. Its programs are freed with it.
type Function struct {
	backend backend.Name
	weights params.Weights
	build   MultiBuilder

	mu   sync.Mutex
	exec *model.Exec
}

// Builder describes a computation with one result. s is the scope of the network's weights.
type Builder func(s *model.Scope, inputs []*graph.Node) *graph.Node

// MultiBuilder is a [Builder] of several results.
type MultiBuilder func(s *model.Scope, inputs []*graph.Node) []*graph.Node

// NewFunction returns the function that build describes, on the given weights.
func NewFunction(on backend.Name, weights params.Weights, build Builder) *Function {
	return NewFunctions(on, weights, func(s *model.Scope, inputs []*graph.Node) []*graph.Node {
		return []*graph.Node{build(s, inputs)}
	})
}

// NewFunctions is [NewFunction] for several results, which [Function.CallAll] returns.
func NewFunctions(on backend.Name, weights params.Weights, build MultiBuilder) *Function {
	return &Function{backend: on, weights: weights, build: build}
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
	defer runtime.KeepAlive(f) // its cleanup must wait for the call
	exec, err := f.compiled(ctx)
	if err != nil {
		return nil, err
	}
	if f.backend.OnGPU() {
		onCard.Lock()
		defer onCard.Unlock()
	}
	return call(exec, inputs)
}

// onCard lets one call at a time onto a GPU. A card runs them in turn anyway,
// and each call that waited there would hold its working memory meanwhile.
var onCard sync.Mutex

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
		// GoMLX keeps an Exec and its weights until Finalize, so a cleanup calls that once f is dropped.
		// The Exec must then not hold f, nor f.build, which may lead back to f through its model.
		self := weak.Make(f)
		build := func(root *model.Scope, inputs []*graph.Node) []*graph.Node {
			return self.Value().build(root.At(params.Scope), inputs)
		}
		f.exec, err = model.NewExec(device, f.weights.Store(), build)
		if err != nil {
			return nil, err
		}
		f.exec.DonateStore() // the Go backend then packs the weights once, not in every call
		runtime.AddCleanup(f, (*model.Exec).Finalize, f.exec)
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
var ErrOutOfMemory = errors.New("the device is out of memory: " +
	advice.Setting("lower --batch or --size, take --profile quick",
		"lower Batch or the images' size, take models.Quick") +
	", stop other programs on the GPU (nvidia-smi lists them), or use " +
	advice.Setting("--backend go", "backend.Go") + ". Finished work is kept")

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

// MissingWeights builds a graph on the weights, and lists those that it asked for in vain.
// It fails if a weight has a shape that the graph cannot use. Nothing is compiled or run.
func MissingWeights(
	ctx context.Context, weights params.Weights, build func(s *model.Scope, g *graph.Graph),
) (missing []string, err error) {
	defer recoverAs(&err)
	device, err := backend.Go.OpenConcurrent(ctx)
	if err != nil {
		return nil, err
	}
	g := graph.NewGraph(device, "check")
	defer g.Finalize()
	variables := weights.Store()
	defer variables.Finalize()
	build(variables.RootScope().At(params.Scope), g)
	for v := range variables.IterVariables() {
		if _, given := weights[v.Path()]; !given {
			missing = append(missing, v.Path())
		}
	}
	slices.Sort(missing)
	return missing, nil
}

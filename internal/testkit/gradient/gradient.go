// Package gradient holds layers to finite differences, because some of GoMLX's gradients are silently wrong.
package gradient

import (
	"fmt"
	"math"
	"testing"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/backend"
)

// OnEachBackend runs test on both CPU backends, and on CUDA if there is a GPU.
func OnEachBackend(t *testing.T, test func(t *testing.T, on backend.Name)) {
	names := []backend.Name{backend.Go, backend.CPU}
	if backend.HasGPU() {
		names = append(names, backend.CUDA)
	}
	for _, name := range names {
		t.Run(string(name), func(t *testing.T) { test(t, name) })
	}
}

// Layer is the graph under test.
type Layer func(s *model.Scope, inputs []*graph.Node) *graph.Node

// Check compares the gradient of every input and weight with a central
// difference in float64, and then float32's, whose kernels differ, with float64's.
func Check(t *testing.T, layer Layer, shapes ...[]int) {
	OnEachBackend(t, func(t *testing.T, on backend.Name) {
		wide, narrow := newProbe(t, on, dtypes.Float64, layer, shapes), newProbe(t, on, dtypes.Float32, layer, shapes)
		// Leave the starting point, where weights of 0 would hide some gradients.
		for _, p := range []*probe{wide, narrow} {
			for k, values := range p.run()[1:] {
				p.move(k, 0.01, random("start", len(values)))
			}
		}
		exact, rounded := wide.run(), narrow.run()
		for k, name := range wide.names {
			const h = 1e-8 // small, so as not to step over a ReLU's kink
			want, direction := exact[1+k], random(name, len(exact[1+k]))
			size := floats.Norm(want, 2)
			wide.move(k, h, direction)
			above := wide.run()[0][0]
			wide.move(k, -2*h, direction)
			below := wide.run()[0][0]
			wide.move(k, h, direction)
			testkit.Near(t, name, floats.Dot(want, direction), (above-below)/(2*h), 1e-5*size+2e-7*(1+math.Abs(above)))
			testkit.Near(t, name+" in float32", floats.Distance(rounded[1+k], want, 2), 0, 2e-3*size+1e-6*(1+math.Abs(above)))
		}
	})
}

func random(name string, n int) []float64 {
	rng, values := seed.Rand(0, name), make([]float64, n)
	for i := range values {
		values[i] = float64(rng.Float32())
	}
	return values
}

type probe struct {
	exec    *model.Exec
	inputs  []any
	names   []string // of the inputs, then of the weights
	weights []*model.Variable
}

func newProbe(t *testing.T, on backend.Name, dtype dtypes.DType, layer Layer, shapes [][]int) *probe {
	p := new(probe)
	for k, dims := range shapes {
		size := 1
		for _, dim := range dims {
			size *= dim
		}
		p.names = append(p.names, fmt.Sprint("input ", k))
		p.inputs = append(p.inputs, tensors.FromFlatDataAndDimensions(random(fmt.Sprint(k), size), dims...))
	}
	p.exec = testkit.Must(model.NewExec(testkit.Must(on.Open(t.Context())), model.NewStore(), func(s *model.Scope, inputs []*graph.Node) []*graph.Node {
		s.SetTraining(inputs[0].Graph(), true)
		var targets []*graph.Node
		for _, input := range inputs {
			targets = append(targets, graph.ConvertDType(input, dtype))
		}
		out := graph.Reshape(layer(s, targets), -1)
		loss := graph.ReduceAllSum(graph.Mul(out, graph.ConstAs(out, random("output", out.Shape().Size()))))
		for v := range s.IterVariables() {
			if !v.Trainable { // running state must stand still between the probes
				v.SetNodeValue(graph.ConstTensor(loss.Graph(), testkit.Must(v.MustValue().LocalClone())))
				continue
			}
			p.names, p.weights, targets = append(p.names, v.Path()), append(p.weights, v), append(targets, v.NodeValue(loss))
		}
		results := append([]*graph.Node{loss}, autodiff.Gradient(loss, targets...)...)
		for i, result := range results {
			results[i] = graph.ConvertDType(result, dtypes.Float64)
		}
		return results
	}))
	return p
}

// run returns the loss and then the gradients.
func (p *probe) run() (results [][]float64) {
	for _, result := range p.exec.MustCall(p.inputs...) {
		results = append(results, tensors.MustCopyFlatData[float64](result))
	}
	return results
}

func (p *probe) move(k int, by float64, direction []float64) {
	moved := func(t *tensors.Tensor) *tensors.Tensor {
		if t.DType() == dtypes.Float32 {
			values := tensors.MustCopyFlatData[float32](t)
			for i := range values {
				values[i] += float32(by * direction[i])
			}
			return tensors.FromFlatDataAndDimensions(values, t.Shape().Dimensions...)
		}
		values := tensors.MustCopyFlatData[float64](t)
		floats.AddScaled(values, by, direction)
		return tensors.FromFlatDataAndDimensions(values, t.Shape().Dimensions...)
	}
	if k < len(p.inputs) {
		p.inputs[k] = moved(p.inputs[k].(*tensors.Tensor))
		return
	}
	weight := p.weights[k-len(p.inputs)]
	testkit.Must(0, weight.SetValue(moved(weight.MustValue())))
}

// Evaluate runs a layer on one array, with the given weights.
func Evaluate(
	t *testing.T, weights params.Weights, x params.Array, layer func(*model.Scope, *graph.Node) *graph.Node,
) []float32 {
	f := engine.NewFunction(backend.Go, weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return layer(s, in[0])
	})
	return tensors.MustCopyFlatData[float32](testkit.Must(f.Call(t.Context(), x.Tensor())))
}

// Package gradient tests a layer's gradients against finite differences, because some of GoMLX's are silently wrong.
// For a loss L, a direction d and a small step h, it checks that ∇L(x)·d ≈ (L(x + h·d) − L(x − h·d)) / 2h.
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
	"cfrlab/internal/setup"
	"cfrlab/internal/testkit"
	"cfrlab/lib/backend"
)

// OnEachBackend runs test on both CPU backends, and on CUDA if there is a GPU.
func OnEachBackend(t *testing.T, test func(t *testing.T, on backend.Name)) {
	names := []backend.Name{backend.Go}
	if setup.HasXLA {
		names = append(names, backend.CPU)
	}
	if backend.HasGPU() {
		names = append(names, backend.CUDA)
	}
	for _, name := range names {
		t.Run(string(name), func(t *testing.T) { test(t, name) })
	}
}

// Layer is the graph under test.
type Layer func(s *model.Scope, inputs []*graph.Node) *graph.Node

// step is the h of the central difference. It is small, so as not to step over the corner of a ReLU.
const step = 1e-8

// Check compares the gradient of every input and weight with a central difference, in float64.
// It then compares the gradients in float32, which has other kernels, with those in float64.
// The layer gets one random input for each of the shapes.
func Check(t *testing.T, layer Layer, shapes ...[]int) {
	OnEachBackend(t, func(t *testing.T, on backend.Name) { CheckOn(t, on, layer, shapes...) })
}

// CheckOn is [Check] on one backend.
func CheckOn(t *testing.T, on backend.Name, layer Layer, shapes ...[]int) {
	double := newProbe(t, on, dtypes.Float64, layer, shapes)
	single := newProbe(t, on, dtypes.Float32, layer, shapes)
	// Leave the starting point, where weights of 0 would hide some gradients.
	for _, p := range []*probe{double, single} {
		for k, values := range p.run().gradients {
			p.move(k, 0.01, random("start", len(values)))
		}
	}
	exact := double.run().gradients
	rounded := single.run().gradients
	for k, name := range double.names {
		direction := random(name, len(exact[k]))
		double.move(k, step, direction)
		above := double.run().loss
		double.move(k, -2*step, direction)
		below := double.run().loss
		double.move(k, step, direction)

		// Rounding errors grow with both the gradient and the loss.
		norm := floats.Norm(exact[k], 2)
		lossSize := 1 + math.Abs(above)
		slope := (above - below) / (2 * step)
		testkit.Near(t, name, floats.Dot(exact[k], direction), slope, 1e-5*norm+2e-7*lossSize)
		testkit.Near(t, name+" in float32", floats.Distance(rounded[k], exact[k], 2), 0, 2e-3*norm+1e-6*lossSize)
	}
}

// random returns n numbers in [0, 1) that follow from the name. Each is exact in float32.
func random(name string, n int) []float64 {
	rng := seed.Rand(0, name)
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(rng.Float32())
	}
	return values
}

// probe is a compiled layer, with inputs and weights that can be moved.
// Its loss is a fixed random weighting of the layer's outputs.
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
	lossAndGradients := func(s *model.Scope, inputs []*graph.Node) []*graph.Node {
		s.SetTraining(inputs[0].Graph(), true)
		var targets []*graph.Node
		for _, input := range inputs {
			targets = append(targets, graph.ConvertDType(input, dtype))
		}
		out := graph.Reshape(layer(s, targets), -1)
		loss := graph.ReduceAllSum(graph.Mul(out, graph.ConstAs(out, random("output", out.Shape().Size()))))
		for v := range s.IterVariables() {
			if !v.Trainable { // running state, such as batch norm's mean, must not change between runs
				v.SetNodeValue(graph.ConstTensor(loss.Graph(), testkit.Must(v.MustValue().LocalClone())))
				continue
			}
			p.names = append(p.names, v.Path())
			p.weights = append(p.weights, v)
			targets = append(targets, v.NodeValue(loss))
		}
		results := append([]*graph.Node{loss}, autodiff.Gradient(loss, targets...)...)
		for i, result := range results {
			results[i] = graph.ConvertDType(result, dtypes.Float64)
		}
		return results
	}
	p.exec = testkit.Must(model.NewExec(testkit.Must(on.Open(t.Context())), model.NewStore(), lossAndGradients))
	return p
}

// evaluation is the result of one run of a probe.
type evaluation struct {
	loss      float64
	gradients [][]float64 // in the order of the probe's names
}

func (p *probe) run() evaluation {
	results := p.exec.MustCall(p.inputs...)
	e := evaluation{loss: tensors.MustCopyFlatData[float64](results[0])[0]}
	for _, result := range results[1:] {
		e.gradients = append(e.gradients, tensors.MustCopyFlatData[float64](result))
	}
	return e
}

// move adds by·direction to the input or weight that has the k-th name.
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

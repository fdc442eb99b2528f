// Package compiler is a layer over GoMLX's Go backend that runs float32 networks on the loops of package vector.
//
// A graph is built on the Go backend, which checks it, and is recorded here at the same time. The record is then
// made fast in four ways:
//   - Transposing, slicing and broadcasting move no data: they only change a [view].
//   - Chains of pointwise operations run as one pass, a block at a time.
//   - A convolution is a matrix product over overlapping windows, or Winograd's algorithm where that saves work.
//   - What depends only on constants, such as a trained network's rearranged weights, is computed once.
//
// A rare operation, such as a gather, is handed to the Go backend alone. A graph with an operation that is not
// recorded, or with float64 inputs, runs on the Go backend as a whole. The recorded operations give the same bits
// on any number of cores.
//
// Read backend.go first, and then view.go, record.go and plan.go.
package compiler

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
)

// Backend is a [compute.Backend]. What it does not define is the base's.
type Backend struct {
	compute.Backend
	options Options
}

// Options are the settings of a [Backend].
type Options struct {
	// OneCore keeps each call to one core, for a caller that makes many calls at once.
	OneCore bool
	// Int16 rounds both factors of a convolution to 16-bit integers, where that is faster: see int16.go.
	Int16 bool
}

// Over returns the layer over a Go backend.
func Over(base compute.Backend, options Options) *Backend {
	return &Backend{Backend: base, options: options}
}

// Capabilities leaves out the base's fused operations, so that GoMLX spells them out. They are fused again here.
func (b *Backend) Capabilities() compute.Capabilities {
	c := b.Backend.Capabilities().Clone()
	for _, op := range []compute.OpType{
		compute.OpTypeFusedActivation, compute.OpTypeFusedActivationVJP,
		compute.OpTypeFusedDense, compute.OpTypeFusedDenseVJP,
		compute.OpTypeFusedLayerNorm, compute.OpTypeFusedLayerNormVJP,
		compute.OpTypeFusedSoftmax, compute.OpTypeFusedScaledDotProductAttention,
	} {
		delete(c.Operations, op)
	}
	c.SharedConstants = false
	return c
}

// Builder implements [compute.Backend].
func (b *Backend) Builder(name string) compute.Builder {
	base := b.Backend.Builder(name)
	built := &builder{Builder: base, backend: b}
	built.main = &function{Function: base.Main(), builder: built, views: map[compute.Value]view{}}
	built.main.rounded = map[compute.Value]roundedImages{}
	return built
}

type builder struct {
	compute.Builder
	backend *Backend
	main    *function
}

func (b *builder) Main() compute.Function { return b.main }

func (b *builder) Compile() (compute.Executable, error) {
	record := *b.main
	*b.main = function{Function: record.Function, builder: b} // GoMLX keeps the function, which must not keep weights
	if record.unsupported {
		base, err := b.Builder.Compile()
		if err != nil {
			return nil, err
		}
		return &baseExecutable{Executable: base, backend: b.backend}, nil
	}
	if base, ok := b.Builder.(interface{ Finalize() }); ok {
		base.Finalize()
	}
	if err := foldConstants(record.outputs); err != nil {
		return nil, err
	}
	return &executable{
		signature: record.signature, backend: b.backend, plan: newPlan(record.parameters, record.outputs),
	}, nil
}

// signature describes what a function takes and returns.
type signature struct {
	names                     []string
	inputShapes, outputShapes []shapes.Shape
}

func (s signature) Inputs() ([]string, []shapes.Shape) {
	return slices.Clone(s.names), slices.Clone(s.inputShapes)
}

func (s signature) Outputs() []shapes.Shape { return slices.Clone(s.outputShapes) }

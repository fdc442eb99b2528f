package compiler

import (
	"fmt"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
)

// executable is a recorded function, ready to run.
type executable struct {
	signature
	backend *Backend
	plan    *plan
}

func (e *executable) Finalize() { dropSpareArenas() }

func (e *executable) Execute(inputs []compute.Buffer, donate []bool, _ compute.DeviceNum) ([]compute.Buffer, error) {
	return e.backend.execute(e, inputs, donate, e.plan.heirs, func(out, in [][]float32) error {
		return e.plan.run(out, in, e.backend.options.OneCore)
	})
}

// baseExecutable is a function that the Go backend runs as a whole.
type baseExecutable struct {
	compute.Executable
	backend *Backend
}

func (e *baseExecutable) Execute(
	inputs []compute.Buffer, donate []bool, _ compute.DeviceNum,
) ([]compute.Buffer, error) {
	return e.backend.execute(e, inputs, donate, nil, func(out, in [][]float32) error {
		return runOnBase(e.backend.Backend, e.Executable, out, in)
	})
}

// execute checks the inputs of e, has run fill new buffers for its outputs, and frees the donated inputs.
func (b *Backend) execute(
	e compute.Executable, inputs []compute.Buffer, donate []bool, heirs map[int]int,
	run func(out, in [][]float32) error,
) ([]compute.Buffer, error) {
	defer func() {
		for i, donated := range donate {
			if donated {
				_ = inputs[i].Finalize() // it cannot fail
			}
		}
	}()
	_, inputShapes := e.Inputs()
	in, err := arraysOf(inputs, inputShapes)
	if err != nil {
		return nil, err
	}
	outputShapes := e.Outputs()
	outputs, out := make([]compute.Buffer, len(outputShapes)), make([][]float32, len(outputShapes))
	for i, donated := range donate {
		if heir, has := heirs[i]; has && donated {
			outputs[heir] = inputs[i].(*buffer).moved(outputShapes[heir])
		}
	}
	for i, shape := range outputShapes {
		if outputs[i] == nil {
			outputs[i] = b.newBuffer(shape)
		}
		out[i] = *outputs[i].(*buffer).words
	}
	if err := run(out, in); err != nil {
		return nil, err
	}
	return outputs, nil
}

func arraysOf(inputs []compute.Buffer, wanted []shapes.Shape) ([][]float32, error) {
	if len(inputs) != len(wanted) {
		return nil, fmt.Errorf("the function takes %d inputs, not %d", len(wanted), len(inputs))
	}
	arrays := make([][]float32, len(inputs))
	for i, input := range inputs {
		own, ok := input.(*buffer)
		if !ok || own.words == nil || !own.shape.Equal(wanted[i]) {
			return nil, fmt.Errorf("input %d is not a live buffer of this backend with the shape %s", i, wanted[i])
		}
		arrays[i] = *own.words
	}
	return arrays, nil
}

// runOnBase copies the inputs to the Go backend, runs one of its executables, and copies the outputs back.
func runOnBase(base compute.Backend, e compute.Executable, out, in [][]float32) error {
	_, inputShapes := e.Inputs()
	inputs := make([]compute.Buffer, len(in))
	for i, shape := range inputShapes {
		input, err := base.BufferFromFlatData(0, flatOf(in[i], shape), shape)
		if err != nil {
			return err
		}
		inputs[i] = input
	}
	outputs, err := e.Execute(inputs, nil, 0)
	if err != nil {
		return err
	}
	for i, shape := range e.Outputs() {
		if err := outputs[i].ToFlatData(flatOf(out[i], shape)); err != nil {
			return err
		}
	}
	return nil
}

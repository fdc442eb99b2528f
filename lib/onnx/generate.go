package onnx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/pixels"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
)

// cpuRows is the number of images in one call on a CPU, if the file leaves that open. A few stay in its cache.
const cpuRows = 10

// compile makes the two halves of the network. They are built when they first run.
func (m *Model) compile() {
	net := m.network
	m.rows = cmp.Or(net.fixedRows, cpuRows)
	if m.backend.OnGPU() {
		m.rows = cmp.Or(net.fixedRows, engine.BatchSize)
	}
	m.encode = engine.NewFunctions(m.backend, net.weights, func(s *model.Scope, in []*graph.Node) []*graph.Node {
		return net.newPass(s, in[0].Graph()).encode(engine.Unit(in[0]))
	})
	m.decode = engine.NewFunction(m.backend, net.weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		set, value, shared := in[0], in[1], in[2:]
		return net.newPass(s, set.Graph()).decode(shared, set, value)
	})
}

// Generate implements [models.Generator]. The layers that come before the intervention run once for all of dos.
func (m *Model) Generate(ctx context.Context, batch *tensors.Tensor, n int, dos []dataset.Do, use models.Use) error {
	if h, w := batch.Shape().Dim(1), batch.Shape().Dim(2); w != m.info.W || h != m.info.H {
		return fmt.Errorf("%s was opened for images of %d×%d, not %d×%d", m.info.Name, m.info.W, m.info.H, w, h)
	}
	encoded, err := m.encodeBatch(ctx, batch, n)
	defer encoded.free()
	if err != nil {
		return fmt.Errorf("%s: %w", m.info.Name, err)
	}
	for k, do := range dos {
		set, value, err := m.doInputs(m.rows, do)
		if err != nil {
			return err
		}
		drawn, err := m.decodeBatch(ctx, encoded, set, value)
		engine.Free(set, value)
		if err != nil {
			return fmt.Errorf("%s, under %v: %w", m.info.Name, do, err)
		}
		err = use(k, drawn)
		engine.Free(drawn)
		if err != nil {
			return err
		}
	}
	return nil
}

// doInputs returns set and value for a batch under one intervention. A variable that is not set has the value 0.
func (m *Model) doInputs(rows int, do dataset.Do) (set, value *tensors.Tensor, err error) {
	if len(do) > 0 && m.info.NoDo {
		return nil, nil, fmt.Errorf("%s reads neither set nor value, so %v is not defined for it", m.info.Name, do)
	}
	resolved, err := do.Resolve(m.data)
	if err != nil {
		return nil, nil, err
	}
	sets := make([]float32, len(m.columns))
	raw := make([]float32, len(m.columns))
	for column, v := range m.columns {
		if c, found := resolved[v]; found {
			sets[column] = 1
			raw[column] = float32(m.data.Variables[v].Raw(c))
		}
	}
	return repeatRow(sets, rows), repeatRow(raw, rows), nil
}

func repeatRow(row []float32, rows int) *tensors.Tensor {
	return tensors.FromFlatDataAndDimensions(slices.Repeat(row, rows), rows, len(row))
}

// encodedBatch is the first n images of a batch, after the encoder.
type encodedBatch struct {
	dims  []int // of the batch
	n     int
	calls [][]*tensors.Tensor // the shared values of each [Model.rows] images
}

func (e encodedBatch) free() { engine.Free(slices.Concat(e.calls...)...) }

func (m *Model) encodeBatch(ctx context.Context, batch *tensors.Tensor, n int) (encodedBatch, error) {
	e := encodedBatch{dims: batch.Shape().Dimensions, n: n}
	for first := 0; first < n; first += m.rows {
		images, err := takeRows(batch, first, m.rows)
		if err != nil {
			return e, err
		}
		shared, err := m.encode.CallAll(ctx, images)
		engine.Free(images)
		if err != nil {
			return e, err
		}
		e.calls = append(e.calls, shared)
	}
	return e, nil
}

// takeRows copies some images of a batch. Rows past its end are black.
func takeRows(batch *tensors.Tensor, first, rows int) (*tensors.Tensor, error) {
	shape := batch.Shape().Clone()
	shape.Dimensions[0] = rows
	part := tensors.FromShape(shape)
	var writeErr error
	readErr := batch.ConstBytes(func(from []byte) {
		rowBytes := len(from) / batch.Shape().Dim(0)
		writeErr = part.MutableBytes(func(to []byte) { copy(to, from[first*rowBytes:]) })
	})
	return part, errors.Join(readErr, writeErr)
}

// decodeBatch returns the counterfactuals, from 0 to 1. The batch's spare rows are black.
func (m *Model) decodeBatch(ctx context.Context, e encodedBatch, set, value *tensors.Tensor) (*tensors.Tensor, error) {
	all := tensors.FromShape(shapes.Make(dtypes.Float32, e.dims...))
	imageSize := all.Size() / e.dims[0]
	var err error
	tensors.MustMutableFlatData(all, func(flat []float32) {
		calls := e.calls
		for part := range slices.Chunk(flat[:e.n*imageSize], m.rows*imageSize) {
			if err = m.decodeInto(ctx, part, append([]*tensors.Tensor{set, value}, calls[0]...)); err != nil {
				return
			}
			calls = calls[1:]
		}
	})
	return all, err
}

// decodeInto makes one call, and keeps as many of its images as fit.
func (m *Model) decodeInto(ctx context.Context, into []float32, inputs []*tensors.Tensor) error {
	drawn, err := m.decode.Call(ctx, inputs...)
	if err != nil {
		return err
	}
	defer engine.Free(drawn)
	if err := tensors.ConstFlatData(drawn, func(flat []float32) { copy(into, flat) }); err != nil {
		return err
	}
	return pixels.Clip(into)
}

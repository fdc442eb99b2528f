package onnx

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/engine"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

const (
	sampleCount = 4
	// samePixel is how far two values may differ by rounding alone. It is a quarter of a grey level.
	samePixel = 1e-3
)

// onnx-gomlx's errors have no types, so they are told apart by their words.
var (
	// unimplemented is an operator that it lacks.
	unimplemented = regexp.MustCompile(`unimplemented ONNX op "(.*?)"`)
	// unfinished is an operator that it has, but not with the file's attributes.
	unfinished = regexp.MustCompile(`not (yet )?(implemented|supported)|unsupported|cannot materialize`)
	// misshapen is an operator whose inputs do not fit each other.
	misshapen = regexp.MustCompile(`(?i)broadcast|requested size|reshape|concatenate`)
)

// try runs the model on a few test images, to find the faults that its declared inputs do not show.
func (m *Model) try(ctx context.Context, data dataset.Set) (err error) {
	if m.samples, err = dataset.Sample(ctx, data, sampleCount); err != nil {
		return err
	}
	if len(m.samples) == 0 {
		return fmt.Errorf("%s has no test images to try it on", m.data.Name)
	}
	zeros := make([]float32, len(m.columns))
	reconstructed, err := m.draw(ctx, m.samples, zeros)
	if err != nil {
		return m.explain(err)
	}
	alone, err := m.draw(ctx, m.samples[:1], zeros)
	if err != nil {
		return err
	}
	if differ(alone, reconstructed[:len(alone)]) {
		return errors.New("what it draws for an image depends on the others in the batch: " +
			"call model.eval() before the export, and take no mean over the batch")
	}
	unset, err := m.draw(ctx, m.samples, slices.Repeat([]float32{1}, len(m.columns)))
	if err != nil || differ(unset, reconstructed) {
		return errors.Join(ctx.Err(), fmt.Errorf("its input %q changes what it draws even where %q is 0: "+
			"%s, in that order or by those names", m.network.value.name, m.network.set.name, contract))
	}
	return nil
}

// draw returns the pixels that the model draws with no variable set, and the given row as value.
func (m *Model) draw(ctx context.Context, images []*picture.Image, row []float32) ([]float32, error) {
	batch := engine.Pack(images, len(images), m.info.W, m.info.H)
	set, value := repeatRow(make([]float32, len(row)), m.rows), repeatRow(row, m.rows)
	defer engine.Free(batch, set, value)
	encoded, err := m.encodeBatch(ctx, batch, len(images))
	defer encoded.free()
	if err != nil {
		return nil, err
	}
	drawn, err := m.decodeBatch(ctx, encoded, set, value)
	if err != nil {
		return nil, err
	}
	defer engine.Free(drawn)
	return tensors.CopyFlatData[float32](drawn)
}

func differ(a, b []float32) bool {
	return !slices.EqualFunc(a, b, func(x, y float32) bool { return math.Abs(float64(x-y)) <= samePixel })
}

// explain adds the way on to an error from converting the graph.
func (m *Model) explain(err error) error {
	if match := unimplemented.FindStringSubmatch(err.Error()); match != nil {
		return unsupported("the operator " + match[1])
	}
	if unfinished.MatchString(err.Error()) {
		return fmt.Errorf("%w. %s", err, useProgram)
	}
	if m.network.fixedRows == 0 && misshapen.MatchString(err.Error()) {
		return fmt.Errorf("%w. Its batch size is left open, but the exporter may have written that of its example "+
			"into the graph: export it with a fixed batch size", err)
	}
	return err
}

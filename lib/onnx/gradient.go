package onnx

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/engine"
	"cfrlab/internal/seed"
	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
)

// GoMLX has no gradient for Identity, which onnx-gomlx uses often, as for z[:, i] = x. Adding one changes no other.
func init() {
	passOn := func(_ *graph.Node, atOutput []*graph.Node, _ shapes.Shape) []*graph.Node { return atOutput }
	autodiff.VJPRegistration[graph.NodeTypeIdentity] = passOn
}

// Computation implements [models.Differentiable]. The first call holds the gradient to finite differences.
func (m *Model) Computation() (models.Computation, error) {
	if err := m.checkGradient(); err != nil {
		return models.Computation{}, fmt.Errorf("%s cannot be attacked: %w", m.info.Name, err)
	}
	build := func(s *model.Scope, images *graph.Node, do causal.Do) *graph.Node {
		return graph.ClipScalar(m.build(s, images, do), 0, 1)
	}
	return models.Computation{Backend: m.backend, Weights: m.network.weights, Build: build, DoInputs: m.doInputs}, nil
}

// build is the whole network, for any number of images. One of a fixed batch size is repeated to cover them.
func (m *Model) build(s *model.Scope, images *graph.Node, do causal.Do) *graph.Node {
	g, total := images.Graph(), images.Shape().Dim(0)
	if do.Set == nil {
		none := graph.Zeros(g, shapes.Make(images.DType(), total, len(m.columns)))
		do = causal.Do{Set: none, Value: none}
	}
	rows := m.network.fixedRows
	if rows == 0 {
		rows = total
	}
	calls := divideUp(total, rows)
	split := func(x *graph.Node) []*graph.Node {
		spare := make([]compute.PadAxis, x.Rank())
		spare[0].End = calls*rows - total
		return graph.Split(graph.Pad(x, graph.ScalarZero(g, x.DType()), spare...), 0, calls)
	}
	sets, raw := split(do.Set), split(do.Value)
	var drawn []*graph.Node
	for i, part := range split(images) {
		p := m.network.newPass(s, g)
		p.differentiated = true
		drawn = append(drawn, p.decode(p.encode(part), sets[i], raw[i]))
	}
	return graph.Slice(graph.Concatenate(drawn, 0), graph.AxisRange(0, total))
}

const (
	// checkRows is the number of directions along which the gradient is checked, each on an image of its own.
	checkRows = 8
	// gradientTolerance is the largest relative error that passes. Rounding and the kinks of ReLU give up to a few
	// hundredths, and a wrong gradient gives about 1.
	gradientTolerance = 0.1
)

// checkSteps are the steps of the finite differences, for each pixel. One of them must agree:
// a long step crosses the kinks of a rough network, and a short one is lost in the rounding of a flat one.
var checkSteps = []float32{1e-3, 1e-4, 1e-2}

// gradientCheck compares two ways to get the slope of L(x) = ⟨weights, F(x)⟩ along a direction d:
//
//	⟨∇L(x), d⟩ ≈ (L(x + step·d) − L(x − step·d)) / (2·step)
//
// The weights and d are random signs.
type gradientCheck struct {
	function                               *engine.Function
	images, set, value, weights, direction *tensors.Tensor
}

// compareGradient returns an error unless the gradient agrees with finite differences,
// for the reconstruction and under an intervention.
func (m *Model) compareGradient(ctx context.Context) error {
	images := slices.Repeat(m.samples, checkRows)[:checkRows]
	c := gradientCheck{images: engine.Pack(images, checkRows, m.info.W, m.info.H)}
	c.weights = randomSigns("weights", c.images.Shape().Dimensions)
	c.direction = randomSigns("direction", c.images.Shape().Dimensions)
	defer engine.Free(c.images, c.weights, c.direction)
	c.function = engine.NewFunctions(m.backend, m.network.weights, m.buildCheck)

	dos := []dataset.Do{nil}
	if !m.info.NoDo {
		dos = append(dos, dataset.Do{m.data.Variables[0].Name: m.data.DefaultC()})
	}
	for _, do := range dos {
		var err error
		if c.set, c.value, err = m.doInputs(checkRows, do); err != nil {
			return err
		}
		relative, err := c.leastError(ctx)
		engine.Free(c.set, c.value)
		switch {
		case err != nil:
			return fmt.Errorf("GoMLX cannot take its gradient: %w", err)
		case math.IsNaN(relative):
			return fmt.Errorf("under %v its gradient is not a number (NaN)", do)
		case relative > gradientTolerance:
			return fmt.Errorf("its gradient differs from finite differences by %.0f%%. Either it has steps, "+
				"such as rounding or a codebook, or GoMLX's gradient of one of its operators is wrong, "+
				"as for a 1-D convolution with an even kernel", 100*relative)
		}
	}
	return nil
}

// buildCheck gives the terms of L at x + step·d, and those of its slope along d, as a row for each image.
func (m *Model) buildCheck(s *model.Scope, in []*graph.Node) []*graph.Node {
	images, do := engine.Unit(in[0]), causal.Do{Set: in[1], Value: in[2]}
	weights, direction, step := in[3], in[4], in[5]
	// A flat background would put many pixels on the same kink, as in a tie of max pooling, so it is roughened.
	const roughness = 0.03
	x := graph.Add(graph.ClipScalar(images, 2*roughness, 1-2*roughness), graph.MulScalar(weights, roughness))
	x = graph.Add(x, graph.Mul(direction, step))
	terms := graph.Mul(m.build(s, x, do), weights)
	slopes := graph.Mul(autodiff.Gradient(graph.ReduceAllSum(terms), x)[0], direction)
	return []*graph.Node{graph.Reshape(terms, checkRows, -1), graph.Reshape(slopes, checkRows, -1)}
}

// leastError returns the relative error of the slopes, at the step where that is least.
func (c gradientCheck) leastError(ctx context.Context) (float64, error) {
	_, slopes, err := c.at(ctx, 0)
	if err != nil {
		return 0, err
	}
	least := math.Inf(1)
	for _, step := range checkSteps {
		ahead, _, err := c.at(ctx, step)
		if err != nil {
			return 0, err
		}
		behind, _, err := c.at(ctx, -step)
		if err != nil {
			return 0, err
		}
		differences := floats.SubTo(make([]float64, checkRows), ahead, behind)
		floats.Scale(1/float64(2*step), differences)
		size := max(floats.Norm(differences, 2), floats.Norm(slopes, 2), math.SmallestNonzeroFloat64)
		least = min(least, floats.Distance(differences, slopes, 2)/size)
		if least <= gradientTolerance {
			break
		}
	}
	return least, nil
}

// at returns L and its slope for each image, one step along the direction. The sums are taken in float64.
func (c gradientCheck) at(ctx context.Context, step float32) (losses, slopes []float64, err error) {
	results, err := c.function.CallAll(ctx, c.images, c.set, c.value, c.weights, c.direction, tensors.FromScalar(step))
	if err != nil {
		return nil, nil, err
	}
	if losses, err = rowSums(results[0]); err != nil {
		return nil, nil, err
	}
	slopes, err = rowSums(results[1])
	return losses, slopes, err
}

func rowSums(matrix *tensors.Tensor) ([]float64, error) {
	rows, err := engine.Rows(matrix, checkRows)
	sums := make([]float64, len(rows))
	for i, row := range rows {
		sums[i] = floats.Sum(row)
	}
	return sums, err
}

func randomSigns(purpose string, dims []int) *tensors.Tensor {
	rng := seed.Rand(0, "gradient check", purpose)
	signs := tensors.FromScalarAndDimensions(float32(1), dims...)
	tensors.MustMutableFlatData(signs, func(flat []float32) {
		for i := range flat {
			flat[i] = float32(2*rng.IntN(2) - 1)
		}
	})
	return signs
}

package doctor

import (
	"context"
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/engine"
	"cfrlab/lib/backend"
	"cfrlab/lib/neural"
)

const (
	stepTolerance    = 1e-5 // of a weight after one step, from its exact value
	backendTolerance = 1e-3 // of the relative distance between two backends' results
)

// SelfTest takes one step of gradient descent on a backend, checks it against
// the step worked out in plain Go, and says how it went.
func SelfTest(ctx context.Context, name backend.Name) (string, error) {
	if err := checkGradientStep(ctx, name); err != nil {
		return "", err
	}
	if name == backend.Go && !backend.SIMD {
		return "trains, but lacks the vector kernels: build cfrlab with GOEXPERIMENT=simd", nil
	}
	if name == backend.Go {
		return "trains correctly", nil
	}
	gap, err := gapFromGo(ctx, name)
	if err != nil {
		return "", err
	}
	if !(gap < backendTolerance) {
		return "", fmt.Errorf("a network's outputs and gradients are %.1e away from the go backend's", gap)
	}
	return fmt.Sprintf("trains correctly, and is within %.0e of the go backend", gap), nil
}

// checkGradientStep descends on the loss ‖x·w‖², whose gradient is 2·xᵀ·x·w.
func checkGradientStep(ctx context.Context, name backend.Name) error {
	device, err := name.Open(ctx)
	if err != nil {
		return err
	}
	const rate = 0.01
	x := [][]float32{{1, 2}, {3, 4}, {5, 6}}
	w := [][]float32{{0.5}, {-0.25}}
	stepped, err := graph.CallOnce(device, func(x, w *graph.Node) *graph.Node {
		loss := graph.ReduceAllSum(graph.Square(graph.MatMul(x, w)))
		return graph.Sub(w, graph.MulScalar(autodiff.Gradient(loss, w)[0], rate))
	}, x, w)
	if err != nil {
		return err
	}
	for k, got := range tensors.MustCopyFlatData[float32](stepped) {
		want := w[k][0]
		for _, row := range x {
			want -= rate * 2 * (row[0]*w[0][0] + row[1]*w[1][0]) * row[k]
		}
		if !(math.Abs(float64(got-want)) < stepTolerance) {
			return fmt.Errorf("a training step gave %v in place of %v", got, want)
		}
	}
	return nil
}

// gapFromGo returns the relative distance between the results of [probeNetwork] on a backend and on the go backend.
func gapFromGo(ctx context.Context, name backend.Name) (float64, error) {
	var results [2][]float64
	for i, on := range []backend.Name{backend.Go, name} {
		rows, err := engine.NewFunction(on, nil, probeNetwork).Rows(ctx, 1, tensors.FromScalar(float32(0)))
		if err != nil {
			return 0, err
		}
		results[i] = rows[0]
	}
	return floats.Distance(results[0], results[1], 2) / floats.Norm(results[0], 2), nil
}

// probeNetwork runs random images forwards and backwards through the kinds of layer that the models use.
// It returns one row: a layer's activations and then the images' gradient, each scaled to length 1.
func probeNetwork(s *model.Scope, in []*graph.Node) *graph.Node {
	const (
		count, side, colours = 4, 16, 3
		channels, groups     = 32, 4
	)
	images := neural.Weight(s, "images", in[0], 1, count, side, side, colours)
	x := neural.Torch.Conv(s.At("wide"), images, channels, 1, 2)
	x = neural.SiLU(neural.GroupNorm(s.At("norm"), x, groups))
	x = neural.Torch.Double(s.At("double"), x, colours)

	patches := neural.PatchesFor(side, side)
	encoded := patches.Read(s.At("read"), x, 16, 32, 2)
	decoded, _ := patches.Paint(s.At("paint"), []*graph.Node{encoded})
	gradient := autodiff.Gradient(graph.ReduceAllSum(graph.Square(decoded)), images)[0]
	return graph.Concatenate([]*graph.Node{unitRow(x), unitRow(gradient)}, 1)
}

func unitRow(x *graph.Node) *graph.Node { return graph.L2Normalize(graph.Reshape(x, 1, -1), 1) }

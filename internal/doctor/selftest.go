package doctor

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/backend"
	"cfrlab/lib/neural"
)

// SelfTest takes one step of gradient descent on a backend, checks it against
// the step worked out in plain Go, and says how it went.
func SelfTest(ctx context.Context, name backend.Name) (string, error) {
	device, err := name.Open(ctx)
	if err != nil {
		return "", err
	}
	const rate = 0.01
	x, w := [][]float32{{1, 2}, {3, 4}, {5, 6}}, [][]float32{{0.5}, {-0.25}}
	stepped, err := graph.CallOnce(device, func(x, w *graph.Node) *graph.Node {
		loss := graph.ReduceAllSum(graph.Square(graph.MatMul(x, w)))
		return graph.Sub(w, graph.MulScalar(autodiff.Gradient(loss, w)[0], rate))
	}, x, w)
	if err != nil {
		return "", err
	}
	for k, got := range tensors.MustCopyFlatData[float32](stepped) {
		want := w[k][0]
		for _, row := range x {
			want -= rate * 2 * (row[0]*w[0][0] + row[1]*w[1][0]) * row[k]
		}
		if !(math.Abs(float64(got-want)) < 1e-5) {
			return "", fmt.Errorf("a training step gave %v in place of %v", got, want)
		}
	}
	if name != backend.Go {
		gap, err := gapFromGo(ctx, name)
		if err != nil || !(gap < 1e-3) {
			return "", cmp.Or(err, fmt.Errorf("a network's outputs and gradients are %.1e away from the go backend's", gap))
		}
		return fmt.Sprintf("trains correctly, and is within %.0e of the go backend", gap), nil
	}
	if !backend.SIMD {
		return "trains, but 40 times slower than it could: build cfrlab with GOEXPERIMENT=simd", nil
	}
	return "trains correctly", nil
}

// gapFromGo runs the kinds of layer that the models use, forwards and backwards, and returns the relative distance between the two backends.
func gapFromGo(ctx context.Context, name backend.Name) (float64, error) {
	var results [2][]float64
	for i, on := range []backend.Name{backend.Go, name} {
		rows, err := neural.NewFunction(on, nil, func(s *model.Scope, in []*graph.Node) *graph.Node {
			images, patches := neural.Weight(s, "images", in[0], 1, 4, 16, 16, 3), neural.PatchesFor(16, 16)
			x := neural.SiLU(neural.GroupNorm(s.At("norm"), neural.Torch.Conv(s.At("wide"), images, 32, 1, 2), 4))
			x = neural.Torch.Double(s.At("double"), x, 3)
			levels, _ := patches.Paint(s.At("paint"), []*graph.Node{patches.Read(s.At("read"), x, 16, 32, 2)})
			back := autodiff.Gradient(graph.ReduceAllSum(graph.Square(levels)), images)[0]
			return graph.Concatenate([]*graph.Node{graph.L2Normalize(graph.Reshape(x, 1, -1), 1), graph.L2Normalize(graph.Reshape(back, 1, -1), 1)}, 1)
		}).Rows(ctx, 1, tensors.FromScalar(float32(0)))
		if err != nil {
			return 0, err
		}
		results[i] = rows[0]
	}
	return floats.Distance(results[0], results[1], 2) / floats.Norm(results[0], 2), nil
}

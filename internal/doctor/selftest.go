package doctor

import (
	"context"
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/lib/backend"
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
	if name == backend.Go && !backend.SIMD {
		return "trains, but 40 times slower than it could: build cfrlab with GOEXPERIMENT=simd", nil
	}
	return "trains correctly", nil
}

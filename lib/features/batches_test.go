package features

import (
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/lib/backend"
	"cfrlab/lib/picture"
)

func TestFilesOfMixedSizesReachAGPUInWholeBatches(t *testing.T) {
	// This network gives each image its mean level, and the size of the batch that it came in.
	network := engine.NewFunction(backend.Go, nil, func(_ *model.Scope, in []*graph.Node) *graph.Node {
		levels := graph.ReduceMean(in[0], 1, 2, 3)
		sizes := graph.MulScalar(graph.OnesLike(levels), in[0].Shape().Dim(0))
		return graph.Stack([]*graph.Node{levels, sizes}, 1)
	})
	e := &Inception{backend: backend.CUDA, network: func() (*engine.Function, error) { return network, nil }}
	const count = engine.BatchSize + 3
	rows := testkit.Must(e.extractEach(t.Context(), count, func(i int) (*picture.Image, error) {
		image := picture.New(5+i, 60-i)
		for k := range image.Pix {
			image.Pix[k] = uint8(4 * i)
		}
		return image, nil
	}))
	for i := range count {
		testkit.Near(t, "the level", rows[i][0], float64(4*i)/255, 0.004)
		testkit.Near(t, "the batch", rows[i][1], engine.BatchSize, 0)
	}
}

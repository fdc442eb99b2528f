package neural_test

import (
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/lib/backend"
	"cfrlab/lib/neural"
)

type nodes = []*graph.Node

func TestGradients(t *testing.T) {
	patches, rows, images := neural.PatchesFor(10, 7), []int{5, 3}, []int{2, 7, 10, 3}
	for name, c := range map[string]struct {
		layer  gradient.Layer
		shapes [][]int
	}{
		"Dense":  {func(s *model.Scope, x nodes) *graph.Node { return neural.Dense(s, x[0], 20, activation.TypeRelu) }, [][]int{rows}},
		"Tall":   {func(s *model.Scope, x nodes) *graph.Node { return neural.Dense(s, x[0], 20, activation.TypeSilu) }, [][]int{{70, 5}}},
		"Output": {func(s *model.Scope, x nodes) *graph.Node { return neural.Output(s, x[0], 2) }, [][]int{rows}},
		"Hidden": {func(s *model.Scope, x nodes) *graph.Node { return neural.Hidden(s, x[0], 33, 4) }, [][]int{rows}},
		"Waves":  {func(_ *model.Scope, x nodes) *graph.Node { return neural.Waves(x[0], 3) }, [][]int{rows}},
		"Read":   {func(s *model.Scope, x nodes) *graph.Node { return patches.Read(s, x[0], 4, 8) }, [][]int{images}},
		"Paint": {func(s *model.Scope, x nodes) *graph.Node {
			levels, footprint := patches.Paint(s, x)
			return graph.Add(patches.Join(levels), footprint)
		}, [][]int{{2, 1}, {2, 1}}},
		"SquaredError": {func(_ *model.Scope, x nodes) *graph.Node { return neural.SquaredError(x[0], x[1]) }, [][]int{rows, rows}},
		"ClippedError": {func(_ *model.Scope, x nodes) *graph.Node {
			return neural.ClippedError(graph.AddScalar(graph.MulScalar(x[0], 3), -1), x[1])
		}, [][]int{rows, rows}},
	} {
		t.Run(name, func(t *testing.T) { gradient.Check(t, c.layer, c.shapes...) })
	}
}

func TestPatchesAreSquaresAndJoinUndoesCut(t *testing.T) {
	patches, image := neural.PatchesFor(6, 5), neural.Array{Dims: []int{1, 5, 6, 3}}
	for i := range 90 {
		image.Values = append(image.Values, float32(1+i))
	}
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		run := func(build func(*graph.Node) *graph.Node) []float32 {
			f := neural.NewFunction(on, nil, func(_ *model.Scope, x nodes) *graph.Node { return build(x[0]) })
			return tensors.MustCopyFlatData[float32](testkit.Must(f.Call(t.Context(), image.Tensor())))
		}
		// The second square's second row is pixels (4,1) and (5,1), then padding.
		if got := run(patches.Cut)[48+12:][:12]; !slices.Equal(got, []float32{31, 32, 33, 34, 35, 36, 0, 0, 0, 0, 0, 0}) {
			t.Errorf("got %v", got)
		}
		if got := run(func(x *graph.Node) *graph.Node { return patches.Join(patches.Cut(x)) }); !slices.Equal(got, image.Values) {
			t.Errorf("got %v", got)
		}
	})
}

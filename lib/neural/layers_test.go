package neural_test

import (
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/mat"

	"cfrlab/internal/engine"
	"cfrlab/internal/params"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/lib/backend"
	"cfrlab/lib/neural"
)

type nodes = []*graph.Node

func TestGradients(t *testing.T) {
	patches, rows, images := neural.PatchesFor(10, 7), []int{5, 3}, []int{2, 7, 10, 3}
	conv := func(style neural.Style, radius, stride int) gradient.Layer {
		return func(s *model.Scope, x nodes) *graph.Node { return style.Conv(s, x[0], 16, radius, stride) }
	}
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
		"Conv 1×1 strided": {conv(neural.Torch, 0, 2), [][]int{images}},
		"Conv 3×3":         {conv(neural.Torch, 1, 1), [][]int{{2, 6, 6, 16}}},
		"Conv 3×3 strided": {conv(neural.Torch, 1, 2), [][]int{images}},
		"Conv 7×7 strided": {conv(neural.Style{Gain: 1, NoBias: true}, 3, 2), [][]int{images}},
		"spectral Conv":    {conv(neural.Style{Gain: 1, Spectral: true}, 1, 1), [][]int{images}},
		"spectral Dense": {func(s *model.Scope, x nodes) *graph.Node {
			return neural.Style{Gain: 1, Spectral: true}.Dense(s, x[0], 7)
		}, [][]int{images}},
		"Halve":        {func(s *model.Scope, x nodes) *graph.Node { return neural.Torch.Halve(s, x[0], 5) }, [][]int{{2, 4, 6, 3}}},
		"Double":       {func(s *model.Scope, x nodes) *graph.Node { return neural.Torch.Double(s, x[0], 2) }, [][]int{{2, 2, 3, 3}}},
		"Interpolate":  {func(_ *model.Scope, x nodes) *graph.Node { return neural.Interpolate(x[0], 4, 9) }, [][]int{images}},
		"Bounded":      {func(s *model.Scope, x nodes) *graph.Node { return neural.BoundedHidden(s, x[0], 8, 4) }, [][]int{rows}},
		"BoundedRead":  {func(s *model.Scope, x nodes) *graph.Node { return patches.BoundedRead(s, x[0], 4, 8) }, [][]int{images}},
		"BoundedPaint": {func(s *model.Scope, x nodes) *graph.Node { return patches.BoundedPaint(s, x, 5) }, [][]int{{2, 1}, {2, 1}}},
		"BatchNorm":    {func(s *model.Scope, x nodes) *graph.Node { return neural.BatchNorm(s, x[0]) }, [][]int{images}},
		"GroupNorm":    {func(s *model.Scope, x nodes) *graph.Node { return neural.GroupNorm(s, x[0], 2) }, [][]int{{2, 3, 3, 6}}},
		"ELU":          {func(_ *model.Scope, x nodes) *graph.Node { return neural.ELU(graph.AddScalar(x[0], -0.5)) }, [][]int{rows}},
		"Upsample":     {func(_ *model.Scope, x nodes) *graph.Node { return neural.Upsample(x[0]) }, [][]int{images}},
		"Pool": {func(_ *model.Scope, x nodes) *graph.Node {
			return graph.Add(neural.Pool(x[0], graph.ReduceMax), neural.Pool(x[0], graph.ReduceMean))
		}, [][]int{{2, 4, 6, 3}}},
		"Resize":       {func(_ *model.Scope, x nodes) *graph.Node { return neural.Resize(x[0], 4, 9) }, [][]int{images}},
		"Attend":       {func(_ *model.Scope, x nodes) *graph.Node { return neural.Attend(x[0], x[1], x[2], 2) }, [][]int{{2, 4, 3}, {2, 5, 3}, {2, 5, 2}}},
		"SquaredError": {func(_ *model.Scope, x nodes) *graph.Node { return neural.SquaredError(x[0], x[1]) }, [][]int{rows, rows}},
		"ClippedError": {func(_ *model.Scope, x nodes) *graph.Node {
			return neural.ClippedError(graph.AddScalar(graph.MulScalar(x[0], 3), -1), x[1])
		}, [][]int{rows, rows}},
	} {
		t.Run(name, func(t *testing.T) { gradient.Check(t, c.layer, c.shapes...) })
	}
}

func TestLayersOnValuesWorkedByHand(t *testing.T) {
	x := params.Array{Dims: []int{1, 2, 2, 2}, Values: []float32{1, 10, 3, 10, 1, 30, 3, 30}}
	for name, c := range map[string]struct {
		layer func(s *model.Scope, x *graph.Node) *graph.Node
		want  []float64
	}{
		"GroupNorm": {func(s *model.Scope, x *graph.Node) *graph.Node { return neural.GroupNorm(s, x, 2) }, []float64{-1, -1, 1, -1, -1, 1, 1, 1}},
		"Pool":      {func(_ *model.Scope, x *graph.Node) *graph.Node { return neural.Pool(x, graph.ReduceMean) }, []float64{2, 20}},
		"Upsample":  {func(_ *model.Scope, x *graph.Node) *graph.Node { return neural.Upsample(x) }, []float64{1, 10, 1, 10, 3, 10, 3, 10, 1, 10}},
		"Resize":    {func(_ *model.Scope, x *graph.Node) *graph.Node { return neural.Resize(x, 4, 1) }, []float64{1, 20, 1.5, 20, 2.5, 20, 3, 20}},
	} {
		got := gradient.Evaluate(t, nil, x, c.layer)
		for i, want := range c.want {
			testkit.Near(t, name, float64(got[i]), want, 1e-4)
		}
	}
}

func TestPatchesAreSquaresAndJoinUndoesCut(t *testing.T) {
	patches, image := neural.PatchesFor(6, 5), params.Array{Dims: []int{1, 5, 6, 3}}
	for i := range 90 {
		image.Values = append(image.Values, float32(1+i))
	}
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		run := func(build func(*graph.Node) *graph.Node) []float32 {
			f := engine.NewFunction(on, nil, func(_ *model.Scope, x nodes) *graph.Node { return build(x[0]) })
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

// GoMLX's own convolutions are right forwards. Ours keep tap (2a+c, 2b+d) of a kernel at [a, b, c, d].
func TestHalveAndDoubleAreConvolutionsOfFourByFour(t *testing.T) {
	gaps := testkit.Must(engine.NewFunction(backend.Go, nil, func(s *model.Scope, x nodes) *graph.Node {
		images, style := neural.Weight(s, "images", x[0], 1, 2, 4, 6, 3), neural.Style{Gain: 1, NoBias: true}
		halved, doubled := style.Halve(s.At("down"), images, 5), style.Double(s.At("up"), images, 5)
		down := graph.TransposeAllAxes(graph.Reshape(neural.Weight(s.At("down"), "weights", images, 0), 2, 2, 2, 2, 15), 0, 2, 1, 3, 4)
		up := graph.TransposeAllAxes(graph.Reshape(neural.Weight(s.At("up"), "weights", images, 0), 3, 2, 2, 2, 2, 5), 1, 3, 2, 4, 0, 5)
		wantHalved := graph.Convolve(images, graph.Reshape(down, 4, 4, 3, 5)).Strides(2).PaddingPerDim([][2]int{{1, 1}, {1, 1}}).Done()
		wantDoubled := graph.Convolve(images, graph.Reverse(graph.Reshape(up, 4, 4, 3, 5), 0, 1)).
			InputDilationPerAxis(2, 2).PaddingPerDim([][2]int{{2, 2}, {2, 2}}).Done()
		relative := func(got, want *graph.Node) *graph.Node {
			return graph.Div(neural.SquaredError(got, want), neural.SquaredError(want, graph.ZerosLike(want)))
		}
		return graph.Reshape(graph.Stack(nodes{relative(halved, wantHalved), relative(doubled, wantDoubled)}, 0), 1, 2)
	}).Rows(t.Context(), 1, tensors.FromScalar(float32(0))))
	testkit.Near(t, "Halve", gaps[0][0], 0, 1e-10)
	testkit.Near(t, "Double", gaps[0][1], 0, 1e-10)
}

func TestABoundedLayerNeverLengthens(t *testing.T) {
	for _, size := range [][2]int{{40, 7}, {7, 40}, {9, 9}, {30, 1}} {
		rows := testkit.Must(engine.NewFunction(backend.Go, nil, func(s *model.Scope, x nodes) *graph.Node {
			return neural.Bounded(s, graph.ConvertDType(graph.Diagonal(x[0].Graph(), size[0]), x[0].DType()), size[1])
		}).Rows(t.Context(), size[0], tensors.FromScalar(float32(0))))
		matrix, array := mat.NewDense(size[0], size[1], slices.Concat(rows...)), params.Array{Dims: size[:]}
		for _, value := range matrix.RawMatrix().Data {
			array.Values = append(array.Values, float32(value))
		}
		var svd mat.SVD
		svd.Factorize(matrix, mat.SVDNone)
		testkit.Near(t, "its norm", svd.Values(nil)[0], 0.9, 0.100001)
		testkit.Near(t, "Array.Norm", array.Norm(), svd.Values(nil)[0], 1e-8)
	}
}

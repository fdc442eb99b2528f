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

// The shapes of the inputs that most layers are tested on.
var (
	rowsShape   = []int{5, 3}
	imagesShape = []int{2, 7, 10, 3}
)

func checkGradient(t *testing.T, name string, layer gradient.Layer, shapes ...[]int) {
	t.Run(name, func(t *testing.T) { gradient.Check(t, layer, shapes...) })
}

func TestDenseGradients(t *testing.T) {
	checkGradient(t, "Dense", func(s *model.Scope, x nodes) *graph.Node {
		return neural.Dense(s, x[0], 20, activation.TypeRelu)
	}, rowsShape)
	// From 64 rows on, Dense adds its bias in a step of its own.
	checkGradient(t, "Dense on many rows", func(s *model.Scope, x nodes) *graph.Node {
		return neural.Dense(s, x[0], 20, activation.TypeSilu)
	}, []int{70, 5})
	checkGradient(t, "spectral Dense", func(s *model.Scope, x nodes) *graph.Node {
		return neural.Style{Gain: 1, Spectral: true}.Dense(s, x[0], 7)
	}, imagesShape)
	checkGradient(t, "Output", func(s *model.Scope, x nodes) *graph.Node {
		return neural.Output(s, x[0], 2)
	}, rowsShape)
	checkGradient(t, "Hidden", func(s *model.Scope, x nodes) *graph.Node {
		return neural.Hidden(s, x[0], 33, 4)
	}, rowsShape)
	checkGradient(t, "BoundedHidden", func(s *model.Scope, x nodes) *graph.Node {
		return neural.BoundedHidden(s, x[0], 8, 4)
	}, rowsShape)
	checkGradient(t, "Waves", func(_ *model.Scope, x nodes) *graph.Node {
		return neural.Waves(x[0], 3)
	}, rowsShape)
	checkGradient(t, "ELU", func(_ *model.Scope, x nodes) *graph.Node {
		return neural.ELU(graph.AddScalar(x[0], -0.5))
	}, rowsShape)
	checkGradient(t, "Attend", func(_ *model.Scope, x nodes) *graph.Node {
		return neural.Attend(x[0], x[1], x[2], 2)
	}, []int{2, 4, 3}, []int{2, 5, 3}, []int{2, 5, 2})
}

func TestPatchGradients(t *testing.T) {
	patches := neural.PatchesFor(10, 7)
	latentShape := []int{2, 1}
	checkGradient(t, "Read", func(s *model.Scope, x nodes) *graph.Node {
		return patches.Read(s, x[0], 4, 8)
	}, imagesShape)
	checkGradient(t, "BoundedRead", func(s *model.Scope, x nodes) *graph.Node {
		return patches.BoundedRead(s, x[0], 4, 8)
	}, imagesShape)
	checkGradient(t, "Paint", func(s *model.Scope, x nodes) *graph.Node {
		levels, footprint := patches.Paint(s, x)
		return graph.Add(patches.Join(levels), footprint)
	}, latentShape, latentShape)
	checkGradient(t, "BoundedPaint", func(s *model.Scope, x nodes) *graph.Node {
		return patches.BoundedPaint(s, x, 5)
	}, latentShape, latentShape)
}

func TestConvolutionGradients(t *testing.T) {
	for _, c := range []struct {
		name           string
		style          neural.Style
		radius, stride int
		shape          []int
	}{
		{name: "1×1 strided", style: neural.Torch, radius: 0, stride: 2, shape: imagesShape},
		{name: "3×3", style: neural.Torch, radius: 1, stride: 1, shape: []int{2, 6, 6, 16}},
		{name: "3×3 strided", style: neural.Torch, radius: 1, stride: 2, shape: imagesShape},
		{name: "7×7 strided", style: neural.Style{Gain: 1, NoBias: true}, radius: 3, stride: 2, shape: imagesShape},
		{name: "spectral", style: neural.Style{Gain: 1, Spectral: true}, radius: 1, stride: 1, shape: imagesShape},
	} {
		checkGradient(t, c.name, func(s *model.Scope, x nodes) *graph.Node {
			return c.style.Conv(s, x[0], 16, c.radius, c.stride)
		}, c.shape)
	}
	checkGradient(t, "Halve", func(s *model.Scope, x nodes) *graph.Node {
		return neural.Torch.Halve(s, x[0], 5)
	}, []int{2, 4, 6, 3})
	checkGradient(t, "Double", func(s *model.Scope, x nodes) *graph.Node {
		return neural.Torch.Double(s, x[0], 2)
	}, []int{2, 2, 3, 3})
}

func TestModulatedGradients(t *testing.T) {
	gradient.Check(t, func(s *model.Scope, x []*graph.Node) *graph.Node {
		return neural.Modulated(s, x[0], x[1])
	}, []int{2, 3, 4, 5}, []int{2, 3})
}

func TestResamplingGradients(t *testing.T) {
	checkGradient(t, "Interpolate", func(_ *model.Scope, x nodes) *graph.Node {
		return neural.Interpolate(x[0], 4, 9)
	}, imagesShape)
	checkGradient(t, "Resize", func(_ *model.Scope, x nodes) *graph.Node {
		return neural.Resize(x[0], 4, 9)
	}, imagesShape)
	checkGradient(t, "Upsample", func(_ *model.Scope, x nodes) *graph.Node {
		return neural.Upsample(x[0])
	}, imagesShape)
	checkGradient(t, "Pool", func(_ *model.Scope, x nodes) *graph.Node {
		return graph.Add(neural.Pool(x[0], graph.ReduceMax), neural.Pool(x[0], graph.ReduceMean))
	}, []int{2, 4, 6, 3})
}

func TestNormalisationGradients(t *testing.T) {
	checkGradient(t, "BatchNorm", func(s *model.Scope, x nodes) *graph.Node {
		return neural.BatchNorm(s, x[0])
	}, imagesShape)
	checkGradient(t, "GroupNorm", func(s *model.Scope, x nodes) *graph.Node {
		return neural.GroupNorm(s, x[0], 2)
	}, []int{2, 3, 3, 6})
}

func TestLossGradients(t *testing.T) {
	checkGradient(t, "SquaredError", func(_ *model.Scope, x nodes) *graph.Node {
		return neural.SquaredError(x[0], x[1])
	}, rowsShape, rowsShape)
	checkGradient(t, "ClippedError", func(_ *model.Scope, x nodes) *graph.Node {
		levels := graph.AddScalar(graph.MulScalar(x[0], 3), -1) // from −1 to 2, so that some are clipped
		return neural.ClippedError(levels, x[1])
	}, rowsShape, rowsShape)
}

func TestLayersOnValuesWorkedByHand(t *testing.T) {
	x := params.Array{Dims: []int{1, 2, 2, 2}, Values: []float32{1, 10, 3, 10, 1, 30, 3, 30}}
	for name, c := range map[string]struct {
		layer func(s *model.Scope, x *graph.Node) *graph.Node
		want  []float64 // the first outputs
	}{
		"GroupNorm": {
			layer: func(s *model.Scope, x *graph.Node) *graph.Node { return neural.GroupNorm(s, x, 2) },
			want:  []float64{-1, -1, 1, -1, -1, 1, 1, 1},
		},
		"Pool": {
			layer: func(_ *model.Scope, x *graph.Node) *graph.Node { return neural.Pool(x, graph.ReduceMean) },
			want:  []float64{2, 20},
		},
		"Upsample": {
			layer: func(_ *model.Scope, x *graph.Node) *graph.Node { return neural.Upsample(x) },
			want:  []float64{1, 10, 1, 10, 3, 10, 3, 10, 1, 10},
		},
		"Resize": {
			layer: func(_ *model.Scope, x *graph.Node) *graph.Node { return neural.Resize(x, 4, 1) },
			want:  []float64{1, 20, 1.5, 20, 2.5, 20, 3, 20},
		},
	} {
		got := gradient.Evaluate(t, nil, x, c.layer)
		for i, want := range c.want {
			testkit.Near(t, name, float64(got[i]), want, 1e-4)
		}
	}
}

func TestPatchesAreSquaresAndJoinUndoesCut(t *testing.T) {
	patches := neural.PatchesFor(6, 5)
	image := params.Array{Dims: []int{1, 5, 6, 3}}
	for i := range 90 {
		image.Values = append(image.Values, float32(1+i))
	}
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		run := func(build func(*graph.Node) *graph.Node) []float32 {
			f := engine.NewFunction(on, nil, func(_ *model.Scope, x nodes) *graph.Node { return build(x[0]) })
			return tensors.MustCopyFlatData[float32](testkit.Must(f.Call(t.Context(), image.Tensor())))
		}
		// A square has 4×4 pixels. The second square's second row is pixels (4,1) and (5,1), then padding.
		const rowLength, squareLength = 4 * 3, 4 * 4 * 3
		row := run(patches.Cut)[squareLength+rowLength:][:rowLength]
		if !slices.Equal(row, []float32{31, 32, 33, 34, 35, 36, 0, 0, 0, 0, 0, 0}) {
			t.Errorf("got %v", row)
		}
		joined := run(func(x *graph.Node) *graph.Node { return patches.Join(patches.Cut(x)) })
		if !slices.Equal(joined, image.Values) {
			t.Errorf("got %v", joined)
		}
	})
}

// evaluate runs a graph that needs no input, and returns n rows. The graph gets a scalar, for its type.
func evaluate(t *testing.T, n int, build func(s *model.Scope, like *graph.Node) *graph.Node) [][]float64 {
	f := engine.NewFunction(backend.Go, nil, func(s *model.Scope, x nodes) *graph.Node { return build(s, x[0]) })
	return testkit.Must(f.Rows(t.Context(), n, tensors.FromScalar(float32(0))))
}

// The oracle is GoMLX's own convolution, whose forward pass is right.
// Halve and Double keep tap (2a+c, 2b+d) of a 4×4 kernel at [a, b, c, d], so the test reorders their weights.
func TestHalveAndDoubleAreConvolutionsOfFourByFour(t *testing.T) {
	const in, out = 3, 5 // channels
	style := neural.Style{Gain: 1, NoBias: true}
	relativeError := func(got, want *graph.Node) *graph.Node {
		ratio := graph.Div(neural.SquaredError(got, want), neural.SquaredError(want, graph.ZerosLike(want)))
		return graph.Reshape(ratio, 1, 1)
	}

	halveError := evaluate(t, 1, func(s *model.Scope, like *graph.Node) *graph.Node {
		images := neural.Weight(s, "images", like, 1, 2, 4, 6, in)
		got := style.Halve(s, images, out)
		taps := graph.Reshape(neural.Weight(s, "weights", images, 0), 2, 2, 2, 2, in*out)
		kernel := graph.Reshape(graph.TransposeAllAxes(taps, 0, 2, 1, 3, 4), 4, 4, in, out)
		want := graph.Convolve(images, kernel).Strides(2).PaddingPerDim([][2]int{{1, 1}, {1, 1}}).Done()
		return relativeError(got, want)
	})
	testkit.Near(t, "Halve", halveError[0][0], 0, 1e-10)

	doubleError := evaluate(t, 1, func(s *model.Scope, like *graph.Node) *graph.Node {
		images := neural.Weight(s, "images", like, 1, 2, 4, 6, in)
		got := style.Double(s, images, out)
		taps := graph.Reshape(neural.Weight(s, "weights", images, 0), in, 2, 2, 2, 2, out)
		kernel := graph.Reshape(graph.TransposeAllAxes(taps, 1, 3, 2, 4, 0, 5), 4, 4, in, out)
		flipped := graph.Reverse(kernel, 0, 1)
		want := graph.Convolve(images, flipped).InputDilationPerAxis(2, 2).PaddingPerDim([][2]int{{2, 2}, {2, 2}})
		return relativeError(got, want.Done())
	})
	testkit.Near(t, "Double", doubleError[0][0], 0, 1e-10)
}

func TestABoundedLayerNeverLengthens(t *testing.T) {
	sizes := []struct{ in, out int }{{in: 40, out: 7}, {in: 7, out: 40}, {in: 9, out: 9}, {in: 30, out: 1}}
	for _, size := range sizes {
		// On the identity matrix, the layer's output is its own matrix.
		rows := evaluate(t, size.in, func(s *model.Scope, like *graph.Node) *graph.Node {
			identity := graph.ConvertDType(graph.Diagonal(like.Graph(), size.in), like.DType())
			return neural.Bounded(s, identity, size.out)
		})
		matrix := mat.NewDense(size.in, size.out, slices.Concat(rows...))
		var svd mat.SVD
		svd.Factorize(matrix, mat.SVDNone)
		norm := svd.Values(nil)[0]
		testkit.Near(t, "its norm", norm, 0.9, 0.100001) // from 0.8 to 1

		array := params.Array{Dims: []int{size.in, size.out}}
		for _, value := range matrix.RawMatrix().Data {
			array.Values = append(array.Values, float32(value))
		}
		testkit.Near(t, "Array.Norm", array.Norm(), norm, 1e-8)
	}
}

package compiler

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/core/tensors/images"

	"cfrlab/internal/testkit"
)

// The oracle of these tests is GoMLX's own Go backend, in float64.
var plain = testkit.Must(gobackend.New("no_probe"))

type network func(in []*graph.Node) []*graph.Node

// watched notes a graph that runs on the Go backend as a whole, and so would agree with the oracle for free.
type watched struct {
	*Backend
	unsupported bool
}

type watchedBuilder struct {
	*builder
	by *watched
}

func (w *watched) Builder(name string) compute.Builder {
	return watchedBuilder{builder: w.Backend.Builder(name).(*builder), by: w}
}

func (b watchedBuilder) Compile() (compute.Executable, error) {
	b.by.unsupported = b.main.unsupported
	return b.builder.Compile()
}

func normal(rng *rand.Rand, dims ...int) []float32 {
	values := make([]float32, product(dims))
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return values
}

// evaluate runs a network on seeded inputs of the given dimensions. Those from firstConstant on are constants.
func evaluate(on compute.Backend, dtype dtypes.DType, n network, firstConstant int, dims ...[]int) [][]float32 {
	rng := rand.New(rand.NewPCG(1, 2))
	var inputs []any
	for _, d := range dims {
		inputs = append(inputs, tensors.FromFlatDataAndDimensions(normal(rng, d...), d...))
	}
	exec := graph.MustNewExec(on, func(in []*graph.Node) []*graph.Node {
		for _, constant := range inputs[firstConstant:] {
			in = append(in, graph.ConstTensor(in[0].Graph(), constant.(*tensors.Tensor)))
		}
		for i := range in {
			in[i] = graph.ConvertDType(in[i], dtype)
		}
		out := n(in)
		for i := range out {
			out[i] = graph.ConvertDType(out[i], dtypes.Float32)
		}
		return out
	})
	defer exec.Finalize()
	var results [][]float32
	for _, result := range exec.MustCall(inputs[:firstConstant]...) {
		results = append(results, tensors.MustCopyFlatData[float32](result))
	}
	return results
}

// check compares a network with the oracle, once with all inputs as parameters, and once with only the first.
func check(t *testing.T, about string, n network, dims ...[]int) {
	t.Helper()
	want := evaluate(plain, dtypes.Float64, n, len(dims), dims...)
	for _, firstConstant := range []int{len(dims), 1} {
		on := &watched{Backend: Over(plain, Options{})}
		got := evaluate(on, dtypes.Float32, n, firstConstant, dims...)
		if on.unsupported {
			t.Fatalf("%s was left to the Go backend", about)
		}
		for i := range want {
			checkNear(t, fmt.Sprintf("output %d of %s", i, about), got[i], want[i])
		}
	}
}

func checkNear(t *testing.T, about string, got, want []float32) {
	t.Helper()
	largest := 1e-3
	for _, x := range want {
		largest = max(largest, math.Abs(float64(x)))
	}
	for i, x := range want {
		if !(math.Abs(float64(got[i]-x)) <= 2e-5*largest) {
			t.Fatalf("%s: element %d is %v, not %v", about, i, got[i], x)
		}
	}
}

// withGradients adds the gradients of a weighted sum of y.
func withGradients(y *graph.Node, in ...*graph.Node) []*graph.Node {
	weights := normal(rand.New(rand.NewPCG(3, 4)), y.Shape().Dimensions...)
	weighted := graph.Mul(y, graph.Reshape(graph.ConstAs(y, weights), y.Shape().Dimensions...))
	return append(autodiff.Gradient(graph.ReduceAllSum(weighted), in...), y)
}

// mutate applies one random operation to x. other is an earlier tensor.
func mutate(rng *rand.Rand, x, other *graph.Node) *graph.Node {
	axis := rng.IntN(x.Rank())
	dims := slices.Clone(x.Shape().Dimensions)
	switch choice := rng.IntN(13); {
	case choice == 0:
		return graph.TransposeAllAxes(x, rng.Perm(x.Rank())...)
	case choice == 1:
		return graph.SliceAxis(x, axis, graph.AxisRangeToEnd(rng.IntN(1+dims[axis]/3)).Stride(1+rng.IntN(2)))
	case choice == 2:
		return graph.Reverse(x, axis)
	case choice == 3:
		return graph.Reshape(x, pick(dims, rng.Perm(x.Rank()))...)
	case choice == 4:
		return graph.Sub(x, graph.ReduceAndKeep(x, graph.ReduceMean, axis, (axis+2)%x.Rank()))
	case choice == 5:
		return graph.BroadcastToDims(graph.ReduceAndKeep(x, graph.ReduceMax, axis), dims...)
	case choice == 6 && x.Shape().Size() < 20_000:
		return graph.Concatenate([]*graph.Node{graph.Tanh(x), x}, axis)
	case choice == 7 && x.Shape().Size() < 20_000 && dims[axis] > 2:
		borders := make([]compute.PadAxis, x.Rank())
		borders[axis] = compute.PadAxis{Start: rng.IntN(4) - 1, End: rng.IntN(4) - 1, Interior: rng.IntN(2)}
		return graph.Pad(x, graph.Scalar(x.Graph(), x.DType(), 0.5), borders...)
	case choice == 8:
		return graph.Where(graph.GreaterThan(x, graph.ZerosLike(x)), graph.Sin(x), graph.Neg(x))
	case choice == 9:
		return graph.Mul(x, graph.Sigmoid(x))
	case other.Shape().Size() == x.Shape().Size():
		return graph.Add(graph.MulScalar(x, 0.5), graph.Reshape(other, dims...))
	}
	return graph.Add(x, graph.ReduceAllMean(other))
}

func TestRandomGraphsMatchTheGoBackend(t *testing.T) {
	for seed := range uint64(150) {
		check(t, fmt.Sprint("graph ", seed), func(in []*graph.Node) []*graph.Node {
			rng := rand.New(rand.NewPCG(seed, 0))
			for range 14 {
				in = append(in, mutate(rng, in[len(in)-1-rng.IntN(2)], in[rng.IntN(len(in))]))
			}
			return append(in[len(in)-3:], in[rng.IntN(len(in))])
		}, []int{3, 4, 1 + int(seed%19), 18}, []int{18, 1 + int(seed%19), 4, 3})
	}
}

func TestProductsAndTheirGradients(t *testing.T) {
	for _, c := range []struct {
		equation string
		a, b     []int
	}{
		{"ik,kj->ij", []int{33, 70}, []int{70, 101}},
		{"ik,kj->ij", []int{2048, 20}, []int{20, 3}}, // the second gradient is cut into parts
		{"ik,kj->ij", []int{5, 1301}, []int{1301, 50}},
		{"ik,jk->ij", []int{4, 90}, []int{200, 90}},
		{"ki,kj->ji", []int{9, 17}, []int{9, 1}},
		{"bihc,bjhc->bhij", []int{2, 11, 3, 16}, []int{2, 13, 3, 16}},
		{"bij,bjwc->biwc", []int{3, 7, 8}, []int{3, 8, 5, 3}},
		{"kil,klj->ij", []int{40, 6, 30}, []int{40, 30, 7}},
	} {
		check(t, fmt.Sprint(c), func(in []*graph.Node) []*graph.Node {
			return withGradients(graph.Einsum(c.equation, in[0], in[1]), in...)
		}, c.a, c.b)
	}
}

func TestConvolutionsAndTheirGradients(t *testing.T) {
	for _, c := range []struct{ batch, h, w, inputs, outputs, down, across, step, dilation int }{
		// Winograd's algorithm serves these.
		{batch: 5, h: 17, w: 22, inputs: 16, outputs: 50, down: 3, across: 3, step: 1, dilation: 1},
		{batch: 1, h: 6, w: 61, inputs: 19, outputs: 16, down: 3, across: 3, step: 1, dilation: 1},
		{batch: 2, h: 13, w: 13, inputs: 16, outputs: 17, down: 5, across: 5, step: 1, dilation: 1},
		{batch: 2, h: 9, w: 15, inputs: 16, outputs: 16, down: 1, across: 7, step: 1, dilation: 1},
		{batch: 2, h: 15, w: 9, inputs: 16, outputs: 16, down: 7, across: 1, step: 1, dilation: 1},
		// These are matrix products.
		{batch: 2, h: 12, w: 11, inputs: 3, outputs: 20, down: 3, across: 3, step: 1, dilation: 1},
		{batch: 3, h: 13, w: 10, inputs: 70, outputs: 5, down: 3, across: 3, step: 2, dilation: 1},
		{batch: 1, h: 12, w: 11, inputs: 4, outputs: 1, down: 3, across: 3, step: 1, dilation: 2},
		{batch: 2, h: 5, w: 4, inputs: 20, outputs: 33, down: 1, across: 1, step: 1, dilation: 1},
	} {
		for _, border := range []int{0, 1} {
			padding := [][2]int{{border * (c.down / 2), border * (c.down / 2)}, {c.across / 2, c.across / 2}}
			check(t, fmt.Sprintf("%+v with border %d", c, border), func(in []*graph.Node) []*graph.Node {
				x, kernel := in[0], in[1]
				axis := images.ChannelsLast
				if border == 0 {
					axis = images.ChannelsFirst
					x = graph.TransposeAllAxes(x, 0, 3, 1, 2)
					kernel = graph.TransposeAllAxes(kernel, 3, 2, 0, 1)
				}
				layer := graph.Convolve(x, kernel).ChannelsAxis(axis).PaddingPerDim(padding)
				return withGradients(layer.Strides(c.step).Dilations(c.dilation).Done(), in...)
			}, []int{c.batch, c.h, c.w, c.inputs}, []int{c.down, c.across, c.inputs, c.outputs})
		}
	}
}

func TestPools(t *testing.T) {
	check(t, "pools", func(in []*graph.Node) []*graph.Node {
		first := graph.TransposeAllAxes(in[0], 0, 3, 1, 2)
		return []*graph.Node{
			graph.MaxPool(in[0]).Window(2).Done(),
			graph.MaxPool(first).ChannelsAxis(images.ChannelsFirst).Window(3).Strides(2).PadSame().Done(),
			graph.SumPool(first).ChannelsAxis(images.ChannelsFirst).Window(3).Strides(1).PadSame().Done(),
		}
	}, []int{2, 9, 12, 5})
}

func TestRareOperationsAreHandedOverAlone(t *testing.T) {
	check(t, "rare operations", func(in []*graph.Node) []*graph.Node {
		x := graph.Transpose(in[0], 0, 1)
		best := graph.ArgMax(x, 1)
		isEarly := graph.LessThan(graph.Iota(x.Graph(), shapes.Make(dtypes.Int32, 6), 0), best)
		bytes := graph.ConvertDType(graph.MulScalar(graph.Sigmoid(x), 200), dtypes.Uint8)
		return []*graph.Node{
			best, graph.Gather(in[0], graph.Reshape(best, -1, 1)), graph.Round(x), bytes,
			graph.Where(isEarly, graph.ReduceMin(x, 1), graph.ReduceSum(x, 1)),
		}
	}, []int{7, 6})
}

func TestAGraphWithAnUnknownOperationRunsOnTheGoBackend(t *testing.T) {
	n := func(in []*graph.Node) []*graph.Node { return []*graph.Node{graph.Exp(graph.Atan2(in[0], in[1]))} }
	dims := []int{4, 5}
	got := evaluate(Over(plain, Options{}), dtypes.Float32, n, 1, dims, dims)
	checkNear(t, "atan2", got[0], evaluate(plain, dtypes.Float64, n, 1, dims, dims)[0])
}

func TestAConvolutionInSixteenBits(t *testing.T) {
	x, kernel := []int{2, 9, 8, 64}, []int{3, 3, 64, 50}
	n := func(in []*graph.Node) []*graph.Node {
		relu := graph.MaxScalar(in[0], 0)
		// A flat image under weights of one sign makes the largest sums that there can be.
		flat := graph.MaxScalar(in[0], 100)
		return []*graph.Node{
			graph.Convolve(relu, in[1]).PadSame().Strides(2).Done(),
			graph.Convolve(flat, graph.Neg(graph.Abs(in[1]))).Strides(2).Done(),
		}
	}
	got := evaluate(Over(plain, Options{Int16: true}), dtypes.Float32, n, 1, x, kernel)
	for output, want := range evaluate(plain, dtypes.Float64, n, 1, x, kernel) {
		missed, total := 0.0, 0.0
		for i, y := range want {
			missed += math.Abs(float64(got[output][i] - y))
			total += math.Abs(float64(y))
		}
		// Floats would miss by under 1e-6.
		if share := missed / total; share < 5e-6 || share > 1e-3 {
			t.Errorf("rounding moves output %d by %.2g of its size", output, share)
		}
	}
}

// layer is a convolution, a sum and a deep product, each large enough to be shared among cores.
func layer(in []*graph.Node) []*graph.Node {
	y := graph.Sigmoid(graph.Convolve(in[0], in[1]).PadSame().Done())
	rows := graph.Reshape(y, -1, y.Shape().Dim(3))
	return append(withGradients(graph.Einsum("ki,kj->ij", rows, rows), in...), y)
}

func TestTheBitsDoNotDependOnTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	x, kernel := []int{8, 24, 24, 32}, []int{3, 3, 32, 32}
	alone := evaluate(Over(plain, Options{OneCore: true}), dtypes.Float32, layer, 2, x, kernel)
	shared := evaluate(Over(plain, Options{}), dtypes.Float32, layer, 2, x, kernel)
	if !slices.EqualFunc(alone, shared, slices.Equal) {
		t.Error("one core and five give different bits")
	}
}

func TestAnImageHasTheSameBitsAnywhereInItsBatch(t *testing.T) {
	results := evaluate(Over(plain, Options{}), dtypes.Float32, func(in []*graph.Node) []*graph.Node {
		features := func(x *graph.Node) *graph.Node {
			return graph.ReduceSum(graph.Exp(graph.Sigmoid(graph.Convolve(x, in[1]).PadSame().Done())), 1, 2)
		}
		return []*graph.Node{features(in[0]), graph.Reverse(features(graph.Reverse(in[0], 0)), 0)}
	}, 1, []int{7, 17, 19, 17}, []int{3, 3, 17, 21})
	if !slices.Equal(results[0], results[1]) {
		t.Error("reversing the batch changes the images' features")
	}
}

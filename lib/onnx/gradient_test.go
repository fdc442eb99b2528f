package onnx

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/attack"
	"cfrlab/lib/backend"
)

// convolving applies a kernel of 4×4 to the images. Unless the node states its strides, it is left to onnx-gomlx.
func convolving(statesStrides bool) *protos.GraphProto {
	conv := with(newNode("Conv", "levels", "images", "kernel"), "pads", []int64{1, 1, 2, 2})
	if statesStrides {
		with(conv, "strides", []int64{1, 1})
	}
	g := graphOf(conv, newNode("Sigmoid", "out", "levels"))
	kernel := tensors.MustCopyFlatData[float32](randomSigns("kernel", []int{3, 3, 4, 4}))
	g.Initializer = []*protos.TensorProto{floatTensor("kernel", kernel, 3, 3, 4, 4)}
	return g
}

func TestAWrongGradientIsRefused(t *testing.T) {
	_, err := mustOpen(t, save(t, convolving(true))).Computation()
	testkit.OK(t, err)

	// GoMLX's own gradient of the same kernel is shifted by a pixel.
	_, err = attack.New(mustOpen(t, save(t, convolving(false))))
	testkit.Fails(t, err, "mine cannot be attacked", "differs from finite differences", "even kernel")

	// Half of this model's slope is in steps, which a gradient does not see.
	steps := graphOf(
		number("levels", 1e5), number("two", 2),
		newNode("Mul", "scaled", "images", "levels"),
		newNode("Floor", "whole", "scaled"),
		newNode("Div", "rounded", "whole", "levels"),
		newNode("Add", "sum", "rounded", "images"),
		newNode("Div", "out", "sum", "two"),
	)
	_, err = mustOpen(t, save(t, steps)).Computation()
	testkit.Fails(t, err, "cannot be attacked", "gradient")
}

// A model that halves its input moves by half of any perturbation.
func TestAnAttackFindsTheKnownDamage(t *testing.T) {
	for _, rows := range []int64{0, 16} {
		halving := graphOf(
			number("half", 0.5), newNode("Mul", "halved", "images", "half"), newNode("Dropout", "out", "halved"))
		halving.Input[0] = shaped("images", rows, 3, testH, testW)
		attacker := testkit.Must(attack.New(mustOpen(t, save(t, halving))))
		for _, found := range testkit.Must(attacker.Worst(t.Context(), firstImages(engine.BatchSize), nil, 0.1)) {
			testkit.Near(t, "the damage", found.Damage, 0.05, 1e-3)
		}
	}
}

// For any geometry, ⟨Cx, y⟩ = ⟨x, Cᵀy⟩, and the gradient of ⟨Cx, y⟩ is Cᵀy.
func TestTransposedIsTheAdjointOfTheConvolution(t *testing.T) {
	rng := seed.Rand(0, "geometries")
	for range 40 {
		c := convolution{groups: 1 + rng.IntN(2)}
		kernelDims := []int{c.groups * (1 + rng.IntN(3)), 1 + rng.IntN(3)}
		imageDims := []int{2, c.groups * kernelDims[1]}
		for range 2 {
			kernelDims = append(kernelDims, 1+rng.IntN(5))
			imageDims = append(imageDims, 9+rng.IntN(4))
			c.strides = append(c.strides, 1+rng.IntN(4))
			c.dilations = append(c.dilations, 1+rng.IntN(2))
			c.padding = append(c.padding, [2]int{rng.IntN(4), rng.IntN(4)})
		}
		f := engine.NewFunction(backend.Go, nil, func(_ *model.Scope, in []*graph.Node) *graph.Node {
			x := in[0]
			c.kernel = in[1]
			transpose := func(y *graph.Node) *graph.Node { return c.transposed(y, imageDims[2:]) }
			forward := withGradient(x, c.apply(x), transpose)
			y := graph.ConstTensor(x.Graph(), randomSigns("y", forward.Shape().Dimensions))
			product := graph.ReduceAllSum(graph.Mul(forward, y))
			back := graph.ReduceAllSum(graph.Mul(x, autodiff.Gradient(product, x)[0]))
			return graph.Reshape(graph.Stack([]*graph.Node{product, back}, 0), 1, 2)
		})
		x := make([]float32, imageDims[0]*imageDims[1]*imageDims[2]*imageDims[3])
		for i := range x {
			x[i] = float32(rng.IntN(100)) // whole numbers, so both sums are exact
		}
		images := tensors.FromFlatDataAndDimensions(x, imageDims...)
		products, err := f.Rows(t.Context(), 1, images, randomSigns("kernel", kernelDims))
		testkit.OK(t, err)
		if math.Abs(slices.Max(products[0])-slices.Min(products[0])) > 0.5 {
			t.Errorf("kernel %v on %v, strides %v, dilations %v, padding %v: the products are %v",
				kernelDims, imageDims, c.strides, c.dilations, c.padding, products[0])
		}
	}
}

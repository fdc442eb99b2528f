package onnx

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/npy"
	"cfrlab/internal/testkit"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
)

// recordedDo sets the cause to 7 in its own units, as the script that wrote testdata does.
var recordedDo = dataset.Do{"cause": 0.5}

const recordedImages = 3

// recorded returns PyTorch's output for a file of testdata, and its gradient of the sum of that output's squares.
func recorded(t *testing.T, path string) (output, gradient []float32) {
	stem, _, _ := strings.Cut(path, ".")
	array := testkit.Must(npy.Open(t.Context(), stem+".npy"))
	defer array.Close()
	both := testkit.Must(npy.All[float32](array))
	return both[:len(both)/2], both[len(both)/2:]
}

func generate(t *testing.T, m *Model, batch *tensors.Tensor, n int, dos ...dataset.Do) (all [][]float32) {
	t.Helper()
	testkit.OK(t, m.Generate(t.Context(), batch, n, dos, func(_ int, drawn *tensors.Tensor) error {
		if !drawn.Shape().EqualDimensions(batch.Shape()) {
			t.Errorf("drew %v for %v", drawn.Shape(), batch.Shape())
		}
		all = append(all, tensors.MustCopyFlatData[float32](drawn)[:n*imageSize])
		return nil
	}))
	return all
}

func pack(n, rows int) *tensors.Tensor { return engine.Pack(firstImages(n), rows, testW, testH) }

func gradientOf(t *testing.T, m *Model) []float32 {
	t.Helper()
	c, err := m.Computation()
	testkit.OK(t, err)
	set, value, err := c.DoInputs(recordedImages, recordedDo)
	testkit.OK(t, err)
	f := engine.NewFunction(c.Backend, c.Weights, func(s *model.Scope, in []*graph.Node) *graph.Node {
		images := engine.Unit(in[0])
		drawn := c.Build(s, images, causal.Do{Set: in[1], Value: in[2]})
		return autodiff.Gradient(graph.ReduceAllSum(graph.Square(drawn)), images)[0]
	})
	gradient, err := f.Call(t.Context(), pack(recordedImages, recordedImages), set, value)
	testkit.OK(t, err)
	return tensors.MustCopyFlatData[float32](gradient)
}

func TestOutputsAndGradientsArePyTorchs(t *testing.T) {
	paths := testkit.Must(filepath.Glob("testdata/*.onnx"))
	if len(paths) == 0 {
		t.Fatal("testdata has no models")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { compareWithPyTorch(t, path, backend.Go) })
	}
}

// XLA takes seconds to compile each model, so it gets only one.
func TestXLAAgreesWithPyTorch(t *testing.T) {
	testkit.Fetched(t, backend.CPU.Install(t.Context()))
	compareWithPyTorch(t, "testdata/strided.dynamo.onnx", backend.CPU)
}

func compareWithPyTorch(t *testing.T, path string, on backend.Name) {
	m, err := Open(t.Context(), File{Path: path, Data: data, Backend: on})
	testkit.OK(t, err)
	output, gradient := recorded(t, path)
	drawn := generate(t, m, pack(recordedImages, recordedImages), recordedImages, nil, recordedDo)
	testkit.Near(t, "the output's error", largestGap(drawn[1], output), 0, 1e-5)
	if !differ(drawn[0], drawn[1]) {
		t.Error("the intervention changed nothing")
	}
	relative := largestGap(gradientOf(t, m), gradient) / float64(slices.Max(gradient))
	testkit.Near(t, "the gradient's relative error", relative, 0, 1e-4)
}

func TestAnImageGetsTheSameBitsInAnyBatch(t *testing.T) {
	for _, name := range []string{"strided.dynamo", "strided.dynamo-1-row", "strided.script-2-rows"} {
		m := mustOpen(t, "testdata/"+name+".onnx")
		const n = 47
		whole := generate(t, m, pack(n, engine.BatchSize), n, recordedDo)[0]
		for _, i := range []int{0, 11, n - 1} {
			alone := generate(t, m, engine.Pack(firstImages(n)[i:i+1], 1, testW, testH), 1, recordedDo)[0]
			if !slices.Equal(alone, whole[i*imageSize:][:imageSize]) {
				t.Errorf("%s: image %d differs when it is alone", name, i)
			}
		}
		var floats []float32
		for _, level := range tensors.MustCopyFlatData[uint8](pack(n, engine.BatchSize)) {
			floats = append(floats, float32(level)/255)
		}
		batch := tensors.FromFlatDataAndDimensions(floats, engine.BatchSize, testH, testW, 3)
		testkit.Near(t, name+" on floats", largestGap(generate(t, m, batch, n, recordedDo)[0], whole), 0, 1e-5)
	}
}

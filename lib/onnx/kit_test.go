package onnx

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"

	"cfrlab/internal/testkit"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

func TestMain(m *testing.M) { testkit.ScratchStore(m) }

const (
	testW, testH = 12, 8
	imageSize    = 3 * testW * testH
)

// tiny is a data set whose first three images are those of bench/peers/onnx_fixtures.py.
type tiny struct{ causeScale float64 }

var data = tiny{causeScale: 4}

func (s tiny) Info() dataset.Info {
	return dataset.Info{Name: "tiny", Key: "tiny", W: testW, H: testH, Variables: []dataset.Variable{
		{Name: "cause", Centre: 5, Scale: s.causeScale},
		{Name: "effect", Centre: -20, Scale: 10},
	}}
}

func (tiny) Len() int { return 60 }

func (tiny) Item(i int) dataset.Item {
	return dataset.Item{Name: strconv.Itoa(i), Test: true, Labels: []float64{5, -20}}
}

func (tiny) Image(i int) (*picture.Image, error) {
	image := picture.New(testW, testH)
	for k := range image.Pix {
		position := i*imageSize + k
		image.Pix[k] = uint8(position * position % 251)
	}
	return image, nil
}

func firstImages(n int) []*picture.Image {
	images := make([]*picture.Image, n)
	for i := range images {
		images[i] = testkit.Must(data.Image(i))
	}
	return images
}

func open(t *testing.T, path string) (*Model, error) {
	return Open(t.Context(), File{Path: path, Data: data, Backend: backend.Go})
}

func mustOpen(t *testing.T, path string) *Model {
	t.Helper()
	m, err := open(t, path)
	testkit.OK(t, err)
	return m
}

// largestGap is the largest difference of two lists, or NaN if they hold one.
func largestGap(a, b []float32) float64 {
	gap := 0.0
	for i := range b {
		gap = max(gap, math.Abs(float64(a[i]-b[i])))
	}
	return gap
}

// shaped declares a float32 value. An axis of length 0 is left open.
func shaped(name string, dims ...int64) *protos.ValueInfoProto {
	value := declare(name, len(dims))
	for axis, dim := range value.Type.GetTensorType().Shape.Dim {
		if dims[axis] > 0 {
			dim.Value = &protos.TensorShapeProto_Dimension_DimValue{DimValue: dims[axis]}
		}
	}
	return value
}

func typed(value *protos.ValueInfoProto, kind protos.TensorProto_DataType) *protos.ValueInfoProto {
	value.Type.GetTensorType().ElemType = int32(kind)
	return value
}

// with sets an attribute of a node.
func with(n node, name string, value any) node {
	a := &protos.AttributeProto{Name: name}
	switch value := value.(type) {
	case int:
		a.Type, a.I = protos.AttributeProto_INT, int64(value)
	case []int64:
		a.Type, a.Ints = protos.AttributeProto_INTS, value
	case float32:
		a.Type, a.F = protos.AttributeProto_FLOAT, value
	case string:
		a.Type, a.S = protos.AttributeProto_STRING, []byte(value)
	}
	n.Attribute = append(n.Attribute, a)
	return n
}

func number(name string, value float32) node {
	return with(newNode("Constant", name), "value_float", value)
}

func list(name string, values ...int64) node {
	return with(newNode("Constant", name), "value_ints", values)
}

func floatTensor(name string, values []float32, dims ...int64) *protos.TensorProto {
	return &protos.TensorProto{Name: name, DataType: int32(protos.TensorProto_FLOAT), FloatData: values, Dims: dims}
}

// graphOf declares the inputs of the contract. The nodes must compute "out".
func graphOf(nodes ...node) *protos.GraphProto {
	return &protos.GraphProto{
		Input: []*protos.ValueInfoProto{
			shaped("images", 0, 3, testH, testW), shaped("set", 0, 2), shaped("value", 0, 2),
		},
		Output: []*protos.ValueInfoProto{shaped("out", 0, 3, testH, testW)},
		Node:   nodes,
	}
}

// brightening adds (set·value)₀ / 100 + (set·value)₁ / 1000 to every pixel.
func brightening(images, set, value string) *protos.GraphProto {
	g := graphOf(
		with(newNode("Cast", "mask", set), "to", int(protos.TensorProto_FLOAT)),
		newNode("Mul", "masked", "mask", value),
		newNode("MatMul", "sum", "masked", "shares"),
		list("shape", -1, 1, 1, 1),
		newNode("Reshape", "shift", "sum", "shape"),
		newNode("Add", "out", images, "shift"),
	)
	g.Initializer = []*protos.TensorProto{floatTensor("shares", []float32{0.01, 0.001}, 2, 1)}
	for i, name := range []string{images, set, value} {
		g.Input[i].Name = name
	}
	return g
}

func encode(g *protos.GraphProto) []byte {
	return testkit.Must(proto.Marshal(&protos.ModelProto{
		Graph: g, OpsetImport: []*protos.OperatorSetIdProto{{Version: 18}},
	}))
}

func save(t *testing.T, g *protos.GraphProto) string {
	return testkit.File(t, "mine.onnx", string(encode(g)))
}

// copyFixture copies files of testdata to a new folder, and returns the path of the first.
func copyFixture(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for _, name := range files {
		content := testkit.Must(os.ReadFile(filepath.Join("testdata", name)))
		testkit.OK(t, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
	return filepath.Join(dir, files[0])
}

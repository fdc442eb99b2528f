package inception

import (
	"reflect"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/lib/backend"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
)

func rings(w, h int) *picture.Image {
	m := picture.New(w, h)
	for i := range m.Pix {
		x, y, c := i/3%w, i/3/w, i%3
		m.Pix[i] = uint8((x*x*(c+1) + 3*y*y + 7*x*y) / 16)
	}
	return m
}

// The expected values are pytorch-fid 0.3.0's on the default weights: the sums of eight runs of 256 features.
func TestAgainstPyTorch(t *testing.T) {
	source, err := Find(t.Context(), "")
	if err != nil {
		t.Skipf("the weights cannot be fetched: %v", err)
	}
	weights, variant, err := source.Load()
	if err != nil || variant != Torchvision {
		t.Fatal(variant, err)
	}
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		for _, c := range []struct {
			variant Variant
			images  *tensors.Tensor
			want    []float64
		}{
			{Torchvision, neural.Pack([]*picture.Image{rings(96, 64)}, 1, 96, 64), []float64{101.97439, 83.97792, 85.60091, 85.79231, 87.18032, 80.99208, 93.11541, 97.58124}},
			{Torchvision, neural.Interpolated(rings(640, 333), Side, Side), []float64{92.80177, 64.67228, 75.39312, 87.38926, 56.28406, 55.4767, 51.35122, 89.554}},
			{FID, neural.Pack([]*picture.Image{rings(640, 333)}, 1, 640, 333), []float64{103.9557, 65.25373, 76.5579, 87.56438, 58.69711, 57.96965, 55.50338, 121.81739}},
		} {
			f := neural.NewFunction(on, weights, func(s *model.Scope, in []*graph.Node) *graph.Node { return c.variant.Build(s, neural.Unit(in[0])) })
			features := testkit.Must(f.Rows(t.Context(), 1, c.images))[0]
			for k, want := range c.want {
				testkit.Near(t, string(c.variant), floats.Sum(features[256*k:][:256]), want, 1e-4*want)
			}
		}
	})
}

// These are the layers that fine-tuning passes through.
func TestGradients(t *testing.T) {
	for _, v := range []Variant{Torchvision, FID} {
		gradient.Check(t, func(s *model.Scope, x []*graph.Node) *graph.Node {
			forked := branch{chain: []conv{same("a", 4, 3, 3)}, fork: []conv{same("b", 3, 1, 3), same("c", 3, 3, 1)}}
			return graph.Concatenate(append(v.branch(s, "", forked, x[0]), v.branch(s, "", pooled(lastMean, 2), x[0])...), 1)
		}, []int{2, 3, 4, 4})
	}
}

// Each file is torch.save of the transpose of arange(6).reshape(2, 3), beside an integer.
func TestBothFormatsOfPyTorch(t *testing.T) {
	want := map[string]neural.Array{"a": {Dims: []int{3, 2}, Values: []float32{0, 3, 1, 4, 2, 5}}}
	for _, path := range []string{"testdata/zip.pth", "testdata/legacy.pth"} {
		if got := testkit.Must(readState(path)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s holds %v", path, got)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for path, phrase := range map[string]string{
		"testdata/zip.pth":                    "it has no Conv2d_1a_3x3.conv.weight",
		testkit.File(t, "w.pth", "some text"): "not a readable",
		testkit.File(t, "w.safetensors", "\xff\xff\x00\x00\x00\x00\x00\x00{"): "not a readable",
	} {
		_, _, err := testkit.Must(Find(t.Context(), path)).Load()
		testkit.Fails(t, err, phrase)
	}
	_, err := Find(t.Context(), "models/absent.pth")
	testkit.Fails(t, err, "no such file")
}

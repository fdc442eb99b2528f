package inception

import (
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/internal/testkit/pattern"
	"cfrlab/lib/backend"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
)

func ringsBatch(w, h int) *tensors.Tensor {
	return engine.Pack([]*picture.Image{pattern.Rings(w, h)}, 1, w, h)
}

// The expected values are pytorch-fid 0.3.0's on the default weights: the sums of eight runs of 256 features.
func TestAgainstPyTorch(t *testing.T) {
	source, err := Find(t.Context(), Default)
	testkit.Fetched(t, err)
	weights, variant, err := source.Load()
	if err != nil || variant != Torchvision {
		t.Fatal(variant, err)
	}
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		for _, c := range []struct {
			variant Variant
			images  *tensors.Tensor
			want    []float64
		}{{
			variant: Torchvision,
			images:  ringsBatch(96, 64),
			want:    []float64{101.97439, 83.97792, 85.60091, 85.79231, 87.18032, 80.99208, 93.11541, 97.58124},
		}, {
			variant: Torchvision,
			images:  neural.Interpolated(pattern.Rings(640, 333), Side, Side),
			want:    []float64{92.80177, 64.67228, 75.39312, 87.38926, 56.28406, 55.4767, 51.35122, 89.554},
		}, {
			variant: FID,
			images:  ringsBatch(640, 333),
			want:    []float64{103.9557, 65.25373, 76.5579, 87.56438, 58.69711, 57.96965, 55.50338, 121.81739},
		}} {
			network := engine.NewFunction(on, weights, func(s *model.Scope, inputs []*graph.Node) *graph.Node {
				return c.variant.Build(s, engine.Unit(inputs[0]))
			})
			features := testkit.Must(network.Rows(t.Context(), 1, c.images))[0]
			for k, want := range c.want {
				testkit.Near(t, string(c.variant), floats.Sum(features[256*k:][:256]), want, 1e-4*want)
			}
		}
	})
}

// These are the layers that fine-tuning passes through.
func TestGradients(t *testing.T) {
	forked := branch{
		chain: []conv{same(4, 3, 3).named("a")},
		fork:  []conv{same(3, 1, 3).named("b"), same(3, 3, 1).named("c")},
	}
	for _, v := range []Variant{Torchvision, FID} {
		gradient.Check(t, func(s *model.Scope, inputs []*graph.Node) *graph.Node {
			outputs := v.branch(s, "block.", forked, inputs[0])
			outputs = append(outputs, v.branch(s, "block.", pooled(lastPool, 2), inputs[0])...)
			return graph.Concatenate(outputs, channelAxis)
		}, []int{2, 3, 4, 4})
	}
}

func TestAnotherNetworksWeightsAreRefused(t *testing.T) {
	_, _, err := testkit.Must(Find(t.Context(), "../../internal/pretrained/testdata/zip.pth")).Load()
	testkit.Fails(t, err, "does not hold InceptionV3", "it has no Conv2d_1a_3x3.conv.weight")
}

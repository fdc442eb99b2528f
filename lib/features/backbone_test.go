package features

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/engine"
	"cfrlab/internal/hub"
	"cfrlab/internal/resnet"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/internal/testkit/pattern"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/inception"
	"cfrlab/lib/picture"
)

// sizedSet is a data set of which only the size of the images is known.
type sizedSet struct {
	dataset.Set
	w, h int
}

func (s sizedSet) Info() dataset.Info { return dataset.Info{W: s.w, H: s.h} }

// recorded is what PyTorch gives for pattern.Rings(w, h): the features' norm, and Σⱼ sin(k·j)·fⱼ for k = 1 to 4.
// An error in any feature moves those sums. They are from transformers 5.27.1 and timm 1.1.0, by bench/peers/fid.py.
type recorded struct {
	w, h int
	norm float64
	sums []float64
}

func (r recorded) check(t *testing.T, features []float64) {
	t.Helper()
	what := fmt.Sprintf("%d×%d", r.w, r.h)
	testkit.Near(t, what, floats.Norm(features, 2), r.norm, 1e-4*r.norm)
	for k, want := range r.sums {
		sum := 0.0
		for j, value := range features {
			sum += math.Sin(float64((k+1)*(j+1))) * value
		}
		testkit.Near(t, what, sum, want, 1e-4*r.norm)
	}
}

func TestBackbonesAgainstPyTorch(t *testing.T) {
	cases := []struct {
		name string
		set  dataset.Set
		want []recorded
	}{
		{name: "dinov2", want: []recorded{
			{w: 96, h: 64, norm: 49.393387, sums: []float64{60.544285, 50.022946, -45.560610, -0.066898}},
			{w: 640, h: 333, norm: 48.273027, sums: []float64{34.112098, 13.772116, -43.146488, -40.296445}},
		}},
		{name: "resnet18", want: []recorded{
			{w: 96, h: 64, norm: 6.353526, sums: []float64{-4.969370, -0.888607, -1.199803, -0.526268}},
			{w: 640, h: 333, norm: 6.996577, sums: []float64{-2.270468, 0.261286, -0.868372, -0.912183}},
		}},
		{name: "resnet18", set: sizedSet{w: 61, h: 50}, want: []recorded{
			{w: 61, h: 50, norm: 22.339214, sums: []float64{0.469958, -11.837394, -4.213009, -14.254043}},
		}},
		{name: "resnet18-early", set: sizedSet{w: 61, h: 50}, want: []recorded{ // from the same layers in NumPy
			{w: 61, h: 50, norm: 33.241945, sums: []float64{-26.354070, -13.082591, 28.213744, -8.472419}},
		}},
	}
	gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
		for _, c := range cases {
			extractor, err := Choice{Name: c.name}.Open(t.Context(), c.set, on)
			testkit.Fetched(t, err)
			for _, want := range c.want {
				image := pattern.Rings(want.w, want.h)
				alone := testkit.Must(Of(t.Context(), extractor, []*picture.Image{image}))[0]
				want.check(t, alone)

				// A study passes a batch, in which the image has other neighbours.
				batch := engine.Pack([]*picture.Image{picture.White(1, 1), image}, 3, want.w, want.h)
				inBatch := testkit.Must(extractor.Extract(t.Context(), batch, 2))
				if !slices.Equal(inBatch[1], alone) {
					t.Errorf("%s gives an image other features in a batch", c.name)
				}
			}
			weights := testkit.Must(Choice{Name: c.name}.FetchWeights(t.Context()))
			if UserDefined(extractor) || WeightsOf(extractor) != weights {
				t.Errorf("%s is not described as built in, with its weights %s", c.name, WeightsOf(extractor))
			}
		}
	})
}

func TestChoicesThatCannotBeOpened(t *testing.T) {
	source, err := resnet.Catalog.Find(t.Context(), resnet.Catalog.Default.Repository)
	testkit.Fetched(t, err)
	for phrase, choice := range map[string]Choice{
		"does not hold DINOv2":  {Name: "dinov2", Weights: source.Path},
		"is a web page":         {Name: "resnet18", Weights: testkit.File(t, "page.pth", "<!DOCTYPE html><p>")},
		"trained on a data set": {Name: "tuned"},
		"have none":             {Name: "tuned", Weights: source.Path},
		"dinov2, resnet18":      {Name: "clip"},
	} {
		_, err := choice.Open(t.Context(), nil, backend.Go)
		testkit.Fails(t, err, phrase)
	}
}

// serveAsPyTorchFID makes the name pytorch-fid stand for a file on a local server.
func serveAsPyTorchFID(t *testing.T, path, checksum string) {
	release := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, path)
	}))
	published := inception.Catalog.Named[inception.PyTorchFID]
	t.Cleanup(release.Close)
	t.Cleanup(func() { inception.Catalog.Named[inception.PyTorchFID] = published })
	inception.Catalog.Named[inception.PyTorchFID] = hub.Checkpoint{URL: release.URL + "/w.pth", SHA256: checksum}
	t.Setenv("TORCH_HOME", t.TempDir())
	t.Setenv("CFRLAB_HOME", t.TempDir())
}

func TestAnotherProgramsInceptionStatisticsChooseItsWeights(t *testing.T) {
	source, err := inception.Find(t.Context(), inception.Default)
	testkit.Fetched(t, err)
	workspace(t)
	writeImages(t, "a", 0, 2)
	const d = inception.Features
	saveArchive(t, "stats.npz",
		numberMember("mu", make([]float32, d), d), numberMember("sigma", make([]float32, d*d), d, d))
	evaluation := Evaluation{Backend: backend.Go}

	serveAsPyTorchFID(t, source.Path, "0123")
	_, err = evaluation.Compare(t.Context(), "a", "stats.npz")
	testkit.Fails(t, err, "checksum", "taken to be pytorch-fid's", "--weights "+inception.Default)

	serveAsPyTorchFID(t, source.Path, source.SHA256)
	got := testkit.Must(evaluation.Compare(t.Context(), "a", "stats.npz"))
	if !strings.HasPrefix(got.Weights, "pytorch-fid sha256:") {
		t.Errorf("the weights are %s", got.Weights)
	}
	evaluation.Extractor.Weights = source.Path
	named := testkit.Must(evaluation.Compare(t.Context(), "a", "stats.npz"))
	testkit.Holds(t, named.String(), "weights: "+filepath.Base(source.Path), "stats.npz does not record its weights")
}

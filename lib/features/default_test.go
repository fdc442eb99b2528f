package features

import (
	"slices"
	"testing"

	"cfrlab/datasets/portraits"
	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/pattern"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

func TestTheDefaultFeaturesTellMeanFacesFromRealOnes(t *testing.T) {
	const n = 60
	set := portraits.Default()
	extractor, err := DefaultFor(set.Info()).Open(t.Context(), set, "")
	testkit.Fetched(t, err)
	training := testkit.Must(dataset.Images(t.Context(), set, dataset.Select(set, dataset.Train, n)))
	heldOut := testkit.Must(dataset.Sample(t.Context(), set, n))
	var means []*picture.Image
	for k := range n {
		const perMean = 8
		means = append(means, picture.Mean(slices.Concat(training, training)[k:k+perMean]))
	}
	ofReal := testkit.Must(Distance(t.Context(), extractor, training, heldOut))
	if ofMeans := testkit.Must(Distance(t.Context(), extractor, training, means)); ofMeans < 3*ofReal {
		t.Errorf("mean faces lie at %v from the training images, and real ones at %v", ofMeans, ofReal)
	}
	if name := DefaultFor(dataset.Info{}).Name; name != "tuned" {
		t.Errorf("a set with no free latents is measured on %s", name)
	}
}

func TestOfflineTheDefaultFeaturesSayWhatToDo(t *testing.T) {
	t.Setenv("CFRLAB_HOME", t.TempDir())
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")
	choice := DefaultFor(dataset.Info{Free: 1})
	_, err := choice.Open(t.Context(), nil, backend.Go)
	testkit.Fails(t, err, "HF_HUB_OFFLINE", "--features tuned")
	_, err = choice.FetchWeights(t.Context())
	testkit.Fails(t, err, "--features tuned")
}

// BenchmarkEarlyResNet times the default features of photographs, on batches as a study passes them.
func BenchmarkEarlyResNet(b *testing.B) {
	const w, h = 84, 96
	extractor, err := Choice{Name: earlyResNetName}.Open(b.Context(), sizedSet{w: w, h: h}, "")
	testkit.Fetched(b, err)
	images := slices.Repeat([]*picture.Image{pattern.Rings(w, h)}, engine.BatchSize)
	batch := engine.Pack(images, len(images), w, h)
	testkit.Must(extractor.Extract(b.Context(), batch, len(images)))
	for b.Loop() {
		testkit.Must(extractor.Extract(b.Context(), batch, len(images)))
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*len(images)), "ms/image")
}

package features

import (
	"slices"
	"testing"

	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/pattern"
	"cfrlab/lib/picture"
)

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

package features

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/pattern"
	"cfrlab/internal/vector"
	"cfrlab/lib/backend"
	"cfrlab/lib/picture"
)

// The float32 network is the oracle: package inception holds it to PyTorch.
func TestInceptionIn16BitsRoundsALittleAndIsKeptApart(t *testing.T) {
	rounded, err := Choice{Name: "inception-int16"}.Open(t.Context(), nil, backend.Go)
	if !vector.FastPairs {
		testkit.Fails(t, err, "AVX-512 VNNI", "use the features inception")
		return
	}
	testkit.Fetched(t, err)
	exact := testkit.Must(Choice{Name: "inception"}.Open(t.Context(), nil, backend.Go))
	if rounded.Key() == exact.Key() {
		t.Error("the two precisions would share their stored features")
	}
	images := []*picture.Image{pattern.Rings(96, 64), picture.New(96, 64)}
	want := testkit.Must(Of(t.Context(), exact, images))
	for i, got := range testkit.Must(Of(t.Context(), rounded, images)) {
		gap := floats.Distance(got, want[i], 2) / floats.Norm(want[i], 2)
		if !(1e-5 < gap && gap < 0.01) {
			t.Errorf("the features of image %d moved by %.1e of their length", i, gap)
		}
	}
}

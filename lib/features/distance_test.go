package features_test

import (
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/features"
	"cfrlab/lib/picture"
)

func TestDistanceInOneDimension(t *testing.T) {
	red := testkit.Must(features.New("red", 1, 1, func(m *picture.Image) []float64 {
		return []float64{float64(m.Pix[0])}
	}))
	images := func(levels ...byte) (all []*picture.Image) {
		for _, level := range levels {
			all = append(all, &picture.Image{W: 1, H: 1, Pix: []byte{level, 0, 0}})
		}
		return all
	}
	// The means are 2 and 5, and the deviations 1 and 2.
	distance := testkit.Must(features.Distance(t.Context(), red, images(1, 2, 3), images(3, 5, 7)))
	testkit.Near(t, "distance", distance, 3*3+1*1, 1e-9)
}

package dataset_test

import (
	"maps"
	"testing"

	"cfrlab/datasets/pendulum"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
)

func TestTheSweptVariableWinsOverTheBase(t *testing.T) {
	dos := dataset.Sweep(dataset.Do{"Angle": 9, "light": 0.5}, "angle", -1, 1, 3)
	for k, angle := range []float64{-1, 0, 1} {
		if !maps.Equal(dos[k], dataset.Do{"angle": angle, "light": 0.5}) {
			t.Errorf("step %d is %v", k, dos[k])
		}
	}
}

func TestTheTruthIsRefusedForAValueInRawUnits(t *testing.T) {
	data := testkit.Must(pendulum.New(0))
	// The angle runs from −40 to 43 with a scale of 44, so up to (43 + 83) / 44 = 2.86 is allowed.
	testkit.Must(dataset.Truth(t.Context(), data, []int{0}, dataset.Do{"angle": 2.85}))
	_, err := dataset.Truth(t.Context(), data, []int{0}, dataset.Do{"angle": 2.87})
	testkit.Fails(t, err, "far outside")
	_, err = dataset.Truth(t.Context(), data, []int{0}, dataset.Do{"angle": 20})
	testkit.Fails(t, err, "-40 to 43 in raw units", "write 0.455")
}

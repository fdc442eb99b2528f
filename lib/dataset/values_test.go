package dataset_test

import (
	"bytes"
	"testing"

	"cfrlab/datasets/pendulum"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
)

func TestValuesGoByName(t *testing.T) {
	const i = 5000
	data := pendulum.Published()
	seen := dataset.ValuesOf(data, i)
	moved := testkit.Must(dataset.TrueValues(data, i, dataset.Values{"Light": 70}))
	length, position := pendulum.Shadow(seen["angle"], 70)
	want := dataset.Values{"angle": seen["angle"], "light": 70, "shadow_length": length, "shadow_position": position}
	for name, value := range want {
		testkit.Near(t, name, moved[name], value, 1e-9)
	}

	do := testkit.Must(dataset.FromRaw(data, dataset.Do{"light": 70}))
	truth := testkit.Must(dataset.Truth(t.Context(), data, []int{i}, do))[0]
	if drawn := testkit.Must(dataset.Draw(data, i, moved)); !bytes.Equal(drawn.Pix, truth.Pix) {
		t.Error("the counterfactual's labels do not draw the counterfactual")
	}
	light := testkit.Must(dataset.LabelsOf(data, []int{i}, "light"))[0]
	testkit.Near(t, "light", data.Info().Variables[pendulum.Light].Raw(light), seen["light"], 1e-9)
	testkit.Holds(t, dataset.Values{"b": 1.0 / 3, "a": 2}.String(), "a = 2, b = 0.3333")
}

func TestValuesRefuseAnUnknownName(t *testing.T) {
	data := pendulum.Default()
	_, err := dataset.TrueValues(data, 0, dataset.Values{"sun": 70})
	testkit.Fails(t, err, "sun")
	_, err = dataset.Draw(data, 0, dataset.Values{"sun": 70})
	testkit.Fails(t, err, "sun")
	_, err = dataset.LabelsOf(data, []int{0}, "sun")
	testkit.Fails(t, err, "sun")
}

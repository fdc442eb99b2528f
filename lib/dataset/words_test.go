package dataset_test

import (
	"slices"
	"testing"

	"cfrlab/lib/dataset"
)

func TestInterventionsAreWrittenInWords(t *testing.T) {
	pose := dataset.Category("pose", "left", "right", "up")
	eyes := dataset.Variable{Name: "eyes", Scale: 1, Binary: true, Words: []string{"open", "shut"}}
	info := dataset.Info{Variables: []dataset.Variable{{Name: "angle", Scale: 1}, pose, eyes}}
	for want, do := range map[string]dataset.Do{
		"do()":                       nil,
		"do(Pose = up, angle = 1)":   {"Pose": 2, "angle": 1},
		"do(eyes = open, other = 2)": {"eyes": -1, "other": 2},
		"do(eyes = 0.8)":             {"eyes": 0.8},
	} {
		if got := do.InWords(info); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	var got []string
	for _, do := range dataset.SweepValues(dataset.Do{"angle": 0.5, "POSE": 1}, pose) {
		got = append(got, do.InWords(info))
	}
	want := []string{"do(angle = 0.5, pose = left)", "do(angle = 0.5, pose = right)", "do(angle = 0.5, pose = up)"}
	if !slices.Equal(got, want) {
		t.Errorf("the sweep is %q", got)
	}
}

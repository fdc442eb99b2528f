package footprint

import (
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/xlaplugin"
)

func TestAStudyFitsIfBothItsTrainingAndItsGridDo(t *testing.T) {
	const gibibyte = 1 << 30
	part := func(stage Stage, inputs, working int64) Part {
		program := xlaplugin.Memory{Inputs: inputs * gibibyte, Working: working * gibibyte}
		return Part{Stage: stage, Programs: []xlaplugin.Memory{program}}
	}
	r := Report{Card: t4, Parts: []Part{part(Training, 3, 9), part(Training, 3, 8), part(Inference, 4, 5)}}
	testkit.Holds(t, r.Table().String(), "The study fits: it needs 12288 MiB at most, and may use 13586.")

	// Both models' weights stay on the card, beside the larger of the working memories: 4 + 5 + 5.
	r.Parts = append(r.Parts, part(Inference, 5, 2))
	testkit.Holds(t, r.Table().String(), "does NOT fit: it needs 14336 MiB")
}

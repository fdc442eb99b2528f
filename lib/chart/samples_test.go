package chart

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"cfrlab/datasets/pendulum"
	"cfrlab/internal/testkit"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// recorder is a model that returns white images, and notes the interventions that it was given.
type recorder struct {
	dos []string
	err error
}

func (r *recorder) Counterfactual(_ context.Context, in []*picture.Image, dos ...dataset.Do) ([]*picture.Image, error) {
	r.dos = append(r.dos, Labels(dos...)...)
	return slices.Repeat([]*picture.Image{picture.White(96, 96)}, len(in)), r.err
}

func sameChart(t *testing.T, got ImageSheet, want *Chart) {
	t.Helper()
	testkit.OK(t, got.Err())
	if got.SVG() != want.SVG() {
		t.Errorf("%v is not the same as %v", got, want)
	}
}

func TestSheetsEqualThoseMadeByHand(t *testing.T) {
	ctx := t.Context()
	data := testkit.Must(pendulum.New(0))
	do := dataset.Do{"light": 0}
	items := dataset.Select(data, dataset.Test, 6)
	six := testkit.Must(dataset.Images(ctx, data, items))
	truth := testkit.Must(dataset.Truth(ctx, data, items, do))
	white := slices.Repeat([]*picture.Image{picture.White(96, 96)}, 6)
	input := Row{Label: "input", Images: six}

	sameChart(t, Samples(ctx, data).Titled("Pendulum"), Images("Pendulum", nil, Row{Images: six}))
	sameChart(t, TrueCounterfactuals(ctx, data, do), Images("True counterfactuals", nil,
		Row{Label: "as it is", Images: six}, Row{Label: "do(light = 0)", Images: truth}))
	sameChart(t, Counterfactuals(ctx, new(recorder), data, do), Images("Counterfactuals", nil,
		input, Row{Label: "do(light = 0)", Images: white}))
	sameChart(t, BesideTruth(ctx, new(recorder), data, do), Images("do(light = 0)", nil,
		input, Row{Label: "model", Images: white}, Row{Label: "truth", Images: truth}))

	first := testkit.Must(dataset.Sample(ctx, data, 1))
	var faded []*picture.Image
	for severity := 1; severity <= 5; severity++ {
		faded = append(faded, testkit.Must(corrupt.Images(ctx, first, "contrast", severity))...)
	}
	sameChart(t, Severities(ctx, data, "contrast"),
		Images("Severity", Labels(1, 2, 3, 4, 5), Row{Label: "contrast", Images: faded}))
	sameChart(t, AtSeverity(ctx, 3, data, "contrast"),
		Images("At severity 3", []string{"contrast"}, Row{Images: faded[2:3]}))
	same(t, "colour of light", VariableColour(data, "light"), Colour(1))
}

func TestSweepMovesEachVariable(t *testing.T) {
	model := new(recorder)
	live := parseLive(t, Sweep(t.Context(), model, testkit.Must(pendulum.New(0))).Chart)
	sameList(t, "columns", live.Option.XAxis[0].Data, []string{"-0.8", "-0.4", "0", "0.4", "0.8"})
	same(t, "second row", live.Option.YAxis[0].Data[1], "do(light)")
	same(t, "interventions", len(model.dos), 4*5)
	same(t, "second row, last column", model.dos[9], "do(light = 0.8)")
}

func TestASheetKeepsItsFirstError(t *testing.T) {
	data := testkit.Must(pendulum.New(0))
	broken := &recorder{err: errors.New("out of memory")}
	sheet := BesideTruth(t.Context(), broken, data, dataset.Do{"nothing": 0})
	testkit.Fails(t, sheet.Row("more", []*picture.Image{picture.New(1, 1)}).Titled("mine").Err(), "mine", "memory")
	testkit.Fails(t, Severities(t.Context(), data, "smog").Err(), `unknown corruption "smog"`)
}

// withPose is Pendulum, as if its light were a category.
type withPose struct{ dataset.Set }

func (p withPose) Info() dataset.Info {
	info := p.Set.Info()
	info.Variables = []dataset.Variable{info.Variables[0], dataset.Category("pose", "left", "right", "up")}
	return info
}

// asked is a model that returns its inputs, and notes what it was asked.
type asked []dataset.Do

func (a *asked) Counterfactual(_ context.Context, in []*picture.Image, dos ...dataset.Do) ([]*picture.Image, error) {
	*a = append(*a, dos...)
	return in, nil
}

func TestSheetsNameTheValuesOfACategory(t *testing.T) {
	data := withPose{Set: testkit.Must(pendulum.New(0))}
	model := new(asked)
	testkit.Holds(t, Sweep(t.Context(), model, data, "Pose").SVG(), ">left<", ">up<")
	same(t, "the interventions", fmt.Sprint(*model), "[do(pose = 0) do(pose = 1) do(pose = 2)]")
	testkit.Holds(t, Sweep(t.Context(), model, data).Caption, "pose is not set to c, but to left, right, up")
	testkit.Holds(t, Counterfactuals(t.Context(), model, data, dataset.Do{"pose": 1}).SVG(), "do(pose = right)")
}

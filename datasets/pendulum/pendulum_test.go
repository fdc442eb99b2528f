package pendulum_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"cfrlab/datasets/pendulum"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

var published, noisy = testkit.Must(pendulum.New(0)), testkit.Must(pendulum.New(pendulum.DefaultNoise))

func TestAgainstTheAuthorsGenerator(t *testing.T) {
	dir := testkit.Reference(t, "pendulum")
	rows := testkit.Records(filepath.Join(dir, "labels.csv"))
	if len(rows) == 0 {
		t.Fatal("no reference images")
	}
	for _, row := range rows {
		i := int(row.Number("index"))
		item := published.Item(i)
		for v, column := range []string{"i", "j", "shadow_length", "shadow_position"} {
			testkit.Near(t, column, item.Labels[v], row.Number(column), 1e-12)
		}
		if item.Test != (row["split"] == "test") {
			t.Errorf("%s is in the wrong split", item.Name)
		}
		theirs := testkit.Must(picture.Read(filepath.Join(dir, row["file"])))
		difference := picture.MeanDifference(testkit.Must(published.Image(i)), theirs)
		t.Logf("%s: %.3f levels", item.Name, difference)
		testkit.Near(t, item.Name, difference, 0, 0.15)
	}
}

func TestSplits(t *testing.T) {
	train := dataset.Select(noisy, dataset.Train, 0)
	validation := dataset.Select(noisy, dataset.Validation, 0)
	test := dataset.Select(noisy, dataset.Test, 0)
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(train, validation, test))))
	if len(all) != 7308 || len(test) != 1826 || len(train)+len(validation) != 5482 {
		t.Errorf("%d train, %d validation and %d test images make %d", len(train), len(validation), len(test), len(all))
	}
	testkit.Near(t, "validation images", float64(len(validation)), 548, 70)
}

func TestShadowsHaveTheirOwnNoise(t *testing.T) {
	var length, position []float64
	for i := range noisy.Len() {
		with, without := noisy.Item(i).Labels, published.Item(i).Labels
		length = append(length, with[pendulum.ShadowLength]-without[pendulum.ShadowLength])
		position = append(position, with[pendulum.ShadowPosition]-without[pendulum.ShadowPosition])
	}
	testkit.Near(t, "length's deviation", stat.StdDev(length, nil), 0.7, 0.02)
	testkit.Near(t, "position's deviation", stat.StdDev(position, nil), 1, 0.03)
	testkit.Near(t, "their correlation", stat.Correlation(length, position, nil), 0, 0.04)
}

func TestCounterfactualsKeepTheNoise(t *testing.T) {
	for i := 0; i < noisy.Len(); i += 97 {
		factual := noisy.Item(i).Labels
		noise := factual[pendulum.ShadowPosition] - published.Item(i).Labels[pendulum.ShadowPosition]
		// Under a light straight above, the shadow runs from below the pivot to below the ball's rim.
		above := noisy.Counterfactual(i, map[int]float64{pendulum.Light: 100})
		middle := 10 + 9.5*math.Sin(factual[pendulum.Angle]*math.Pi/200)/2
		testkit.Near(t, "position", above[pendulum.ShadowPosition], middle+noise, 1e-12)

		want := slices.Clone(factual)
		want[pendulum.ShadowLength] = 7
		if got := noisy.Counterfactual(i, map[int]float64{pendulum.ShadowLength: 7}); !slices.Equal(got, want) {
			t.Errorf("do(shadow_length) gives %v, want %v", got, want)
		}
	}
}

func TestTheSunHasItsArea(t *testing.T) {
	// The canvas ends at row 12, which cuts the ellipse 1.2 pixels above its centre.
	rx, ry := 3*3.72+2.0/3, 3*3.36+2.0/3
	s := 1.2 / ry
	want := rx * ry * (math.Pi/2 + math.Asin(s) + s*math.Sqrt(1-s*s))
	area, m := 0.0, published.Render(0, []float64{0, 100, 3, 10})
	for i := range 30 * m.W {
		area += 1 - float64(m.Pix[3*i+2])/255
	}
	testkit.Near(t, "area", area, want, 0.2)
}

func TestAnyLabelsCanBeDrawn(t *testing.T) {
	for _, v := range []float64{0, 200, -1e9, 1e300} {
		if m := published.Render(0, []float64{v, v, v, v}); len(m.Pix) != 3*96*96 || m.Pix[0] != 255 {
			t.Errorf("labels of %v spoil the canvas", v)
		}
	}
}

func BenchmarkRender(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		testkit.Must(noisy.Image(i * 89 % noisy.Len()))
	}
}

package flow

import (
	"math"
	"path/filepath"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

var published = testkit.Must(New(0))

func TestAgainstTheAuthorsGenerator(t *testing.T) {
	dir := testkit.Reference(t, "flow")
	rows := testkit.Records(filepath.Join(dir, "labels.csv"))
	if len(rows) == 0 {
		t.Fatal("no reference images")
	}
	for _, row := range rows {
		item := published.Item(int(row.Number("index")))
		labels := []float64{row.Number("r"), row.Number("water_height"), 10 * row.Number("flow"), row.Number("hole")}
		for v, want := range labels {
			testkit.Near(t, "a label", item.Labels[v], want, 1e-12)
		}
		if item.Test != (row["split"] == "test") {
			t.Errorf("%s is in the wrong split", item.Name)
		}
		theirs := testkit.Must(picture.Read(filepath.Join(dir, row["file"])))
		difference := picture.MeanDifference(draw(item.Labels, row.Number("epsilon")), theirs)
		t.Logf("%s: %.3f levels", item.Name, difference)
		testkit.Near(t, item.Name, difference, 0, 0.15)
	}
}

func TestNoImageIsLost(t *testing.T) {
	names := map[string]bool{}
	for i := range published.Len() {
		names[published.Item(i).Name] = true
	}
	if test := dataset.Select(published, dataset.Test, 0); len(names) != 8100 || len(test) != 1620 {
		t.Errorf("%d names and %d test images", len(names), len(test))
	}
}

func TestTheBallReachesTheJetThroughTheWaterAlone(t *testing.T) {
	// Image 0 has a filling of 1 and its hole at 2; a ball of radius 1 makes the height 2.
	raised := published.Counterfactual(0, map[int]float64{BallSize: 30})
	testkit.Near(t, "flow", raised[Flow], 10*math.Sqrt(2*0.98*2*1.5), 1e-12)
	held := map[int]float64{BallSize: 30, WaterHeight: published.Item(0).Labels[WaterHeight]}
	testkit.Near(t, "with the water held", published.Counterfactual(0, held)[Flow], published.Item(0).Labels[Flow], 0)
	for _, v := range []float64{0, -1e6, 1e6} {
		labels := published.Counterfactual(0, map[int]float64{BallSize: v, Hole: v})
		if m := published.Render(0, labels); m.Pix[0] != 255 {
			t.Errorf("labels of %v spoil the canvas", v)
		}
	}
}

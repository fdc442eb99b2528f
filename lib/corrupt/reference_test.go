package corrupt_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/testkit"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/picture"
)

func TestAgainstThePeer(t *testing.T) {
	dir := testkit.Reference(t, "corruptions")
	rows := testkit.Records(filepath.Join(dir, "stats.csv"))
	if len(rows) != 3*19*5 {
		t.Fatalf("%d reference rows", len(rows))
	}
	for _, row := range rows {
		name, severity := row["corruption"], int(row.Number("severity"))
		t.Run(fmt.Sprint(row["input"], "/", name, "/", severity), func(t *testing.T) {
			t.Parallel()
			input := testkit.Must(picture.Read(filepath.Join(dir, row["input"]+".png")))
			kind := testkit.Must(corrupt.Named(name))[0]
			run := func(seed int) *picture.Image {
				return testkit.Must(kind.Apply(t.Context(), input, severity, int64(seed), "x"))
			}
			if row["seeds"] != "1" {
				compareStatistics(t, row, input, run)
				return
			}
			want := testkit.Must(picture.Read(filepath.Join(dir, "expected", row["input"], name+"-"+strconv.Itoa(severity)+".png")))
			if name == "jpeg_compression" {
				testkit.Near(t, "mean difference", picture.MeanDifference(run(0), want), 0, 0.25)
				return
			}
			worst := 0.0
			for i, p := range run(0).Pix {
				worst = max(worst, math.Abs(float64(p)-float64(want.Pix[i])))
			}
			testkit.Near(t, "worst difference", worst, 0, 1)
		})
	}
}

func compareStatistics(t *testing.T, row testkit.Record, input *picture.Image, run func(seed int) *picture.Image) {
	const runs = 128
	measures := map[string][]float64{}
	for seed := range runs {
		out := run(seed)
		gradient := 0.0
		for i, p := range out.Pix {
			if i%(3*out.W) >= 3 {
				gradient += math.Abs(float64(p) - float64(out.Pix[i-3]))
			}
		}
		measures["mad"] = append(measures["mad"], picture.MeanDifference(out, input))
		measures["pixel"] = append(measures["pixel"], picture.MeanDifference(out, picture.New(out.W, out.H)))
		measures["hgrad"] = append(measures["hgrad"], gradient/float64(3*out.H*(out.W-1)))
	}
	for name, values := range measures {
		mean, deviation := stat.MeanStdDev(values, nil)
		want := row.Number(name + "_sd")
		// The peer's float error costs flat areas a level, where it blurs and truncates.
		slack := 0.05
		if c := row["corruption"]; name != "hgrad" && (c == "glass_blur" || c == "motion_blur" || c == "elastic_transform") {
			slack = 1
		}
		testkit.Near(t, name, mean, row.Number(name+"_mean"), 4.5*want*math.Sqrt(1.0/runs+1/row.Number("seeds"))+slack)
		testkit.Near(t, name+"'s deviation", deviation, want, 0.5*want+slack/2)
	}
}

package corrupt_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/testkit"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/picture"
)

func TestAgainstImagecorruptions(t *testing.T) {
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
			file := fmt.Sprintf("%s-%d.png", name, severity)
			want := testkit.Must(picture.Read(filepath.Join(dir, "expected", row["input"], file)))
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
		measures["mad"] = append(measures["mad"], picture.MeanDifference(out, input))
		measures["pixel"] = append(measures["pixel"], meanLevel(out))
		measures["hgrad"] = append(measures["hgrad"], meanStep(out, 0, 1))
	}
	for name, values := range measures {
		mean, deviation := stat.MeanStdDev(values, nil)
		wantDeviation := row.Number(name + "_sd")
		// Where the package blurs and then truncates, its rounding error makes flat areas a level darker.
		slack := 0.05
		blurs := slices.Contains([]string{"glass_blur", "motion_blur", "elastic_transform"}, row["corruption"])
		if blurs && name != "hgrad" {
			slack = 1
		}
		standardError := wantDeviation * math.Sqrt(1.0/runs+1/row.Number("seeds"))
		testkit.Near(t, name, mean, row.Number(name+"_mean"), 4.5*standardError+slack)
		testkit.Near(t, name+"'s deviation", deviation, wantDeviation, 0.5*wantDeviation+slack/2)
	}
}

//go:build paper

package main

import (
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/faces"
)

func TestPaperModelsRunBothCelebAStudies(t *testing.T) {
	workspace(t)
	faces.Write(t, "celeba", 15, true)
	const small = " --profile paper --steps 3 --batch 2 --kind fog --severity 5"
	succeed(t, smileStudy+small)
	succeed(t, beardStudy+small)
	for dir, cells := range map[string]int{"smile": 15, "beard": 17} {
		s := summary(t, dir)
		if s.C != 0.8 || s.N != 3 || s.Features != "inception-tuned" || s.Size != [2]int{128, 128} {
			t.Errorf("%s has the setting %+v", dir, s.Setting)
		}
		rows := testkit.Records(dir + "/results.csv")
		if len(rows) != cells {
			t.Errorf("%s has %d rows, want %d", dir, len(rows), cells)
		}
		for _, row := range rows {
			if !(row.Number("distance") >= 0) {
				t.Error(row)
			}
		}
	}
}

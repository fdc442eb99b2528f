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
		s, rows := summary(t, dir), testkit.Records(dir+"/results.csv")
		if s.C != 0.8 || s.N != 3 || s.Features != "inception-tuned" || s.Size != [2]int{128, 128} || len(rows) != cells {
			t.Errorf("%s has %d rows in %+v", dir, len(rows), s.Setting)
		}
		for _, row := range rows {
			if !(row.Number("distance") >= 0) {
				t.Error(row)
			}
		}
	}
}

package report_test

import (
	"encoding/json"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/report"
	"cfrlab/lib/results"
)

func TestBothFormatsOfMarginsOpenAndAreDrawn(t *testing.T) {
	for path, phrases := range map[string][]string{
		"../../findings/margins.json":   {"Margin against λ₁", "they hold at every image"},
		"testdata/margins-format2.json": {"certified by sampling", "99.9% confidence", "Claim C7 is not tested"},
	} {
		var s results.MarginSurvey
		testkit.OK(t, json.Unmarshal([]byte(read(path)), &s))
		if s.Smoothing != nil {
			testkit.Near(t, "the certificate", s.Interventions[0].Sampled.Median, 2.2051862, 1e-6)
		}
		dir := t.TempDir()
		testkit.Fetched(t, report.WriteMargins(t.Context(), &s, dir))
		page := read(dir, report.MarginPage)
		for _, phrase := range phrases {
			if !strings.Contains(page, phrase) {
				t.Errorf("the page of %s lacks %q", path, phrase)
			}
		}
	}
}

package claims_test

import (
	"testing"

	"cfrlab/findings"
	"cfrlab/internal/testkit"
	"cfrlab/lib/claims"
	"cfrlab/lib/results"
)

// Files keep no influences, so the intervals over images cannot be worked out again. The ratios can.
func TestTheFindingsAreJudgedAsTheyWereStored(t *testing.T) {
	for _, name := range findings.Names() {
		s := testkit.Must(findings.Open(t.Context(), name))
		stored := s.Summary().Claims
		testkit.Fails(t, claims.Judge(s), "influence.safetensors")
		for i := range s.Rows {
			s.Rows[i].Influence = make([]float32, s.N)
		}
		fresh := judged(t, s)
		for _, want := range stored {
			got := fresh[want.ID]
			// Narrower intervals can only settle a claim that was inconclusive.
			if want.Verdict != inconclusive && got.Verdict != want.Verdict || len(got.Parts) != len(want.Parts) {
				t.Errorf("%s, %s: %+v, want %+v", name, want.ID, got.Judgement, want.Judgement)
				continue
			}
			for k, part := range want.Parts {
				checkRatios(t, got.Parts[k], part)
			}
		}
	}
}

func checkRatios(t *testing.T, got, want results.Part) {
	if got.Name != want.Name || len(got.Comparisons) != len(want.Comparisons) {
		t.Fatalf("the part %q differs from the stored %q", got.Name, want.Name)
	}
	for k, comparison := range want.Comparisons {
		what := want.Name + ": " + comparison.First + " / " + comparison.Second
		testkit.Near(t, what, got.Comparisons[k].Raw.Ratio/comparison.Raw.Ratio, 1, 1e-12)
		testkit.Near(t, what+", scaled", got.Comparisons[k].Scaled.Ratio/comparison.Scaled.Ratio, 1, 1e-12)
	}
}

func TestC7IsJudgedAsItWasStored(t *testing.T) {
	stored := testkit.Must(findings.Margins()).Lambda1
	fresh := claims.JudgeLambda1(stored.Reports)
	if got, want := fresh.Table().String(), stored.Table().String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
